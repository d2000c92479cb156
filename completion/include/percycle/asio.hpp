// The bridges between tasks and Asio's operations. Define PERCYCLE_BOOST_ASIO for Boost.Asio.
#pragma once

#include <utility>  // Asio 1.22 uses std::exchange without it

#ifdef PERCYCLE_BOOST_ASIO
#include <boost/asio/async_result.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#else
#include <asio/async_result.hpp>
#include <asio/basic_waitable_timer.hpp>
#include <asio/cancellation_signal.hpp>
#include <asio/dispatch.hpp>
#include <asio/error.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>
#endif

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>
#include <tuple>
#include <type_traits>

#include "percycle/completion/asio.hpp"
#include "percycle/completion/cancel_token.hpp"
#include "percycle/completion/scheduling.hpp"
#include "percycle/completion/when.hpp"

namespace percycle {

namespace detail {

#ifdef PERCYCLE_BOOST_ASIO
namespace net = boost::asio;
using net_error = boost::system::error_code;
#else
namespace net = ::asio;
using net_error = net::error_code;
#endif

/// The value of a task, for what an operation gives after its error.
template <class... Values>
struct operation_value {
  using type = std::tuple<Values...>;
};
template <class Value>
struct operation_value<Value> {
  using type = Value;
};
template <>
struct operation_value<> {
  using type = void;
};

template <class First>
concept operation_error = std::same_as<First, net_error> || std::same_as<First, std::exception_ptr>;

template <class... Args>
struct operation_result : operation_value<Args...> {};
template <operation_error First, class... Values>
struct operation_result<First, Values...> : operation_value<Values...> {};

/// Signals are used again, because each keeps the memory of its last slot, which Asio takes from the heap.
class reusable_signal : public net::cancellation_signal {
 public:
  struct recycler {
    void operator()(reusable_signal* used) const noexcept {
      used->slot().emplace<ignore>();
      const std::lock_guard lock(lock_);
      used->next_ = std::exchange(free_, used);
    }
  };

  static std::unique_ptr<reusable_signal, recycler> rent() {
    std::unique_lock lock(lock_);
    if (free_ != nullptr) return {std::exchange(free_, free_->next_), {}};
    lock.unlock();
    return {new reusable_signal, {}};
  }

 private:
  struct ignore {
    void operator()(net::cancellation_type /*kind*/) const noexcept {}
  };

  reusable_signal* next_ = nullptr;
  static inline constinit spin_lock lock_;
  static inline constinit reusable_signal* free_ = nullptr;
};

/// The task of an operation.
template <class T>
class operation : public task_node<T> {
 public:
  net::cancellation_slot slot() const noexcept { return {}; }
  /// Whether a stop had been requested.
  bool close() noexcept { return false; }
};

/// A stop request cancels it, on the executor of its socket or timer.
template <class T, class Executor>
class stoppable_operation final : public task_node<T>, stop_listener, job {
 public:
  explicit stoppable_operation(Executor home)
      : task_node<T>(producer::can_give_up::yes), home_(std::move(home)) {}

  using stop_listener::listen;
  net::cancellation_slot slot() const noexcept { return signal_->slot(); }

  bool close() noexcept {
    closed_.store(true, std::memory_order_relaxed);  // the executor orders it before a late cancellation
    const bool stopped = stop_requested();
    stop_listening();
    return stopped;
  }

 private:
  job* on_stop(haste /*how*/, job* rest) noexcept override {
    unlink();
    this->retain();
    return before(rest);
  }

  /// Whoever no longer waits may destroy the socket or timer, which a cancellation would touch.
  job* give_up(job* rest) noexcept override {
    closed_.store(true, std::memory_order_relaxed);
    return rest;
  }

  job* step(job* rest) noexcept override {
    if (!std::exchange(dispatched_, true)) {
      attempt([this] { net::dispatch(Executor(home_), job_handler(*this)); }, report_unread);
      return rest;
    }
    if (!closed_.load(std::memory_order_relaxed)) signal_->emit(net::cancellation_type::terminal);
    return step_refused(rest);
  }

  job* step_refused(job* rest) noexcept override {
    this->release();
    return rest;
  }

  Executor home_;
  std::unique_ptr<reusable_signal, reusable_signal::recycler> signal_ = reusable_signal::rent();
  std::atomic<bool> closed_ = false;
  bool dispatched_ = false;
};

/// Completes an operation's task. If Asio destroys it without a call, the task is refused.
template <class Operation>
class operation_handler {
 public:
  using allocator_type = pool_allocator<std::byte>;
  using cancellation_slot_type = net::cancellation_slot;

  explicit operation_handler(Operation* pending) noexcept
      : operation_(pending, refuser()), slot_(pending->slot()) {}
  allocator_type get_allocator() const noexcept { return {}; }
  cancellation_slot_type get_cancellation_slot() const noexcept { return slot_; }

  template <class... Args>
  void operator()(Args&&... args) noexcept {
    Operation* const finished = operation_.release();
    write(*finished, finished->close(), std::forward<Args>(args)...);
    run_nested(finished->publish(nullptr));
  }

  void cancel() noexcept { end(operation_.release(), failure::canceled()); }

 private:
  struct refuser {
    void operator()(Operation* dropped) const noexcept {
      round.refuse([&] { end(dropped, errc::refused); });
    }
    refusal_round round;
  };

  static void end(Operation* pending, failure failed) noexcept {
    pending->close();
    run_nested(pending->finish(nullptr, std::move(failed)));
  }

  template <class... Values>
  static void write(Operation& to, bool /*stopped*/, Values&&... values) noexcept {
    to.write(std::in_place, std::forward<Values>(values)...);
  }

  template <class Error, class... Values>
    requires operation_error<std::decay_t<Error>>
  static void write(Operation& to, bool stopped, Error&& error, Values&&... values) noexcept {
    if (!error) return to.write(std::in_place, std::forward<Values>(values)...);
    if constexpr (std::same_as<std::decay_t<Error>, net_error>) {
      to.write(stopped && error == net::error::operation_aborted ? failure::canceled()
                                                                 : std::error_code(error));
    } else {
      to.write(failure(error));
    }
  }

  std::unique_ptr<Operation, refuser> operation_;
  net::cancellation_slot slot_;
};

struct use_stoppable_task {
  cancel_token stop;
};

/// A handler that waits for a task. It is parked in a timer that never expires, so that Asio keeps `run()`
/// going for it, and destroys it with its context.
template <class T, class Handler>
class parked_handler {
  using executor = net::associated_executor_t<Handler>;

 public:
  explicit parked_handler(Handler handler)
      : timer_(net::get_associated_executor(handler), std::chrono::steady_clock::time_point::max()),
        handler_(std::move(handler)) {}

  template <class Task>
  static void wait_for(Task input, Handler handler) {
    const auto parked =
        std::allocate_shared<parked_handler>(pool_allocator<parked_handler>(), std::move(handler));
    parked->timer_.async_wait(caller{parked});
    deliver(std::move(input), parked, asio_executor(parked->timer_.get_executor())).detach();
  }

 private:
  struct caller {
    using allocator_type = pool_allocator<std::byte>;
    allocator_type get_allocator() const noexcept { return {}; }

    void operator()(net_error /*canceled*/) const {
      outcome<T>& given = *parked->given_;
      const std::exception_ptr thrown = given.has_value() ? nullptr : given.failure()->exception();
      if constexpr (std::is_void_v<T>) {
        std::move(parked->handler_)(thrown);
      } else {
        std::move(parked->handler_)(thrown, thrown ? T() : std::move(given).value());
      }
    }

    std::shared_ptr<parked_handler> parked;
  };

  template <class Task>
  static task<> deliver(Task input, std::weak_ptr<parked_handler> waiter, asio_executor<executor> home) {
    input = co_await input.when_ready();
    co_await switch_to(home).or_return();
    if (const auto parked = waiter.lock()) {
      parked->given_.emplace(input.take_outcome());
      parked->timer_.cancel();
    }
  }

  net::basic_waitable_timer<std::chrono::steady_clock, net::wait_traits<std::chrono::steady_clock>, executor>
      timer_;
  Handler handler_;
  std::optional<outcome<T>> given_;
};

template <class T>
struct signature_for {
  using type = void(std::exception_ptr, T);
};
template <>
struct signature_for<void> {
  using type = void(std::exception_ptr);
};

}  // namespace detail

/// The completion token that makes an operation return a task. With `use_task(stop)`, a stop request cancels
/// the operation.
inline constexpr struct use_task_t {
  detail::use_stoppable_task operator()(cancel_token stop) const noexcept { return {std::move(stop)}; }
} use_task;

/// A task or a future as an operation of Asio's, whose handler is that of co_spawn.
template <detail::joinable Input, class Token>
auto async_get(Input input, Token&& token) {
  detail::require_unconsumed(input);
  using T = typename Input::value_type;
  const auto initiate = []<class Handler>(Handler handler, detail::task_of<Input> awaited) {
    detail::parked_handler<T, Handler>::wait_for(std::move(awaited), std::move(handler));
  };
  return detail::net::async_initiate<Token, typename detail::signature_for<T>::type>(
      initiate, token, detail::take_task(input));
}

}  // namespace percycle

template <class... Args>
class percycle::detail::net::async_result<percycle::use_task_t, void(Args...)> {
  using value = typename percycle::detail::operation_result<std::decay_t<Args>...>::type;

 public:
  using return_type = percycle::task<value>;

  template <class Initiation, class... Given>
  static return_type initiate(Initiation&& start, percycle::use_task_t /*token*/, Given&&... given) {
    auto* const node = new percycle::detail::operation<value>;
    return_type result(node);
    std::forward<Initiation>(start)(percycle::detail::operation_handler(node), std::forward<Given>(given)...);
    return result;
  }
};

template <class... Args>
class percycle::detail::net::async_result<percycle::detail::use_stoppable_task, void(Args...)> {
  using value = typename percycle::detail::operation_result<std::decay_t<Args>...>::type;

 public:
  using return_type = percycle::task<value>;

  template <class Initiation, class... Given>
  static return_type initiate(Initiation&& start, const percycle::detail::use_stoppable_task& token,
                              Given&&... given) {
    static_assert(requires { start.get_executor(); }, "this operation names no executor to cancel it on");
    auto* const node =
        new percycle::detail::stoppable_operation<value, std::decay_t<decltype(start.get_executor())>>(
            start.get_executor());
    return_type result(node);
    percycle::detail::operation_handler handler(node);
    if (node->listen(state_of(token.stop))) {
      handler.cancel();
    } else {
      std::forward<Initiation>(start)(std::move(handler), std::forward<Given>(given)...);
    }
    return result;
  }
};
