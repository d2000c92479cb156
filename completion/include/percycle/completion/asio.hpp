// Runs jobs on an executor of Asio or Boost.Asio. Include Asio's post.hpp yourself.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/spin_lock.hpp"
#include "percycle/completion/detail/trampoline.hpp"
#include "percycle/completion/executor.hpp"
#include "percycle/completion/memory.hpp"

namespace percycle {

namespace detail {

/// A job as a handler. Asio takes the memory for it from the pool. If Asio destroys it without running it, as
/// it does when its context goes, the job is refused.
class job_handler {
 public:
  using allocator_type = pool_allocator<std::byte>;

  explicit job_handler(job& work) noexcept : work_(&work, refuser()) {}
  allocator_type get_allocator() const noexcept { return {}; }
  void operator()() noexcept { work_.release()->run(); }

 private:
  struct refuser {
    void operator()(job* work) const noexcept {
      round.refuse([&] { work->refuse(); });
    }
    refusal_round round;
  };
  std::unique_ptr<job, refuser> work_;
};

/// Stands between us and one context, and outlives it. While work is expected, it keeps `run()` going.
template <class AsioExecutor>
class asio_context_link final : expected_work,
                                public std::enable_shared_from_this<asio_context_link<AsioExecutor>> {
 public:
  work_guard expect_work(const AsioExecutor& target) noexcept {
    const std::lock_guard lock(lock_);
    if (expected_++ == 0) {
      alive_ = this->shared_from_this();
      if (!gone_) guard_.emplace(make_work_guard(target));
    }
    return work_guard(this);
  }

  void execute(const AsioExecutor& target, job& work) noexcept {
    job_handler handler(work);  // refuses the job, unless it has been posted
    ++posting_;
    if (!gone_) attempt([&] { post(target, std::move(handler)); }, report_unread);
    --posting_;
  }

  void context_goes() noexcept {
    gone_ = true;
    for (int attempt = 0; posting_ > 0; ++attempt) back_off(attempt);
    const std::lock_guard lock(lock_);
    guard_.reset();
  }

 private:
  void release() noexcept override {
    std::shared_ptr<asio_context_link> last;
    const std::lock_guard lock(lock_);
    if (--expected_ > 0) return;
    guard_.reset();
    last = std::move(alive_);
  }

  spin_lock lock_;
  std::size_t expected_ = 0;
  std::shared_ptr<asio_context_link> alive_;
  std::optional<decltype(make_work_guard(std::declval<const AsioExecutor&>()))> guard_;
  std::atomic<bool> gone_ = false;
  std::atomic<int> posting_ = 0;
};

/// A service is how a context tells of its end. Asio's names are reached through the executor, so that this
/// header serves Boost.Asio too and includes neither.
template <class AsioExecutor,
          class Own = std::remove_reference_t<decltype(std::declval<const AsioExecutor&>().context())>,
          class Context = std::remove_reference_t<decltype(std::declval<typename Own::service&>().context())>>
struct asio_service final : Context::service {
  explicit asio_service(Context& owner) : Context::service(owner) {}
  void shutdown() override { link->context_goes(); }

  static auto link_of(const AsioExecutor& target) {
    return use_service<asio_service>(static_cast<Context&>(target.context())).link;
  }

  static inline typename Context::id id;
  std::shared_ptr<asio_context_link<AsioExecutor>> link = std::make_shared<asio_context_link<AsioExecutor>>();
};

}  // namespace detail

/// The context's `run()` does not return while a coroutine that has switched to this executor has not ended,
/// or a dependent that is to run on it has not. Once the context is gone, jobs are refused.
template <class AsioExecutor>
class asio_executor {
 public:
  explicit asio_executor(AsioExecutor target)
      : target_(std::move(target)), link_(detail::asio_service<AsioExecutor>::link_of(target_)) {}

  void execute(job& work) const noexcept {
    // The job may destroy this executor while `post` has yet to return.
    const asio_executor kept = *this;
    kept.link_->execute(kept.target_, work);
  }

  detail::work_guard expect_work() const noexcept { return link_->expect_work(target_); }

  bool running_in_this_thread() const noexcept
    requires requires(const AsioExecutor& target) { target.running_in_this_thread(); }
  {
    return target_.running_in_this_thread();
  }

 private:
  AsioExecutor target_;
  std::shared_ptr<detail::asio_context_link<AsioExecutor>> link_;
};

}  // namespace percycle
