// The owner of tasks that nobody awaits, such as those of an entity or a connection.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

#include "percycle/completion/detail/work.hpp"

namespace percycle {

/// Starts tasks, stops them and joins them. Any thread may call its methods. Declare it after the members
/// that its tasks use, so that it goes first.
class scope {
 public:
  /// The scope also stops when `outer` does.
  explicit scope(const cancel_token& outer) : stopper_(outer) {}
  scope() : scope(cancel_token()) {}

  /// Stops the tasks, and ends their waits on loops here and now, so it belongs on the thread of those loops.
  /// A task that waits for anything else must have been joined, or the program ends with a message.
  ~scope() {
    const detail::scoped_value closing(detail::process::this_thread.closes_a_scope, true);
    detail::wind_down([this, rounds = 0]() mutable {
      stopper_.request_stop(detail::haste::now);
      detail::run_put_off();
      return size() > 0 && ++rounds < 2 * detail::rounds_to_clean_up;
    });
    if (size() > 0) detail::abort_with(make_error_code(errc::not_joined).message().c_str());
  }

  const cancel_token& token() const noexcept { return stopper_.token(); }

  /// Owns a task, or the one that `work(token())` returns. Its failure goes to the handler of unread
  /// failures.
  template <class Work>
    requires detail::stoppable<std::decay_t<Work>>
  void spawn(Work&& work) {
    detail::require_startable(work);
    own(detail::make_pooled<std::decay_t<Work>>(std::forward<Work>(work)), membership(*this)).detach();
  }

  /// Requests stop through the token, for good.
  void request_stop() const noexcept { stopper_.request_stop(); }

  /// Completes once no task is left, on the thread that ends the last one.
  task<> join() {
    auto* const added = new joiner;
    std::unique_lock lock(lock_);
    if (size_ > 0) {
      joiners_.push(*added);
    } else {
      lock.unlock();
      job::run_all(added);
    }
    return task<>(added);
  }

  /// How many tasks have not ended.
  std::size_t size() const noexcept {
    const std::lock_guard lock(lock_);
    return size_;
  }

 private:
  struct joiner final : job, detail::task_node<void> {
    job* step(job* rest) noexcept override { return finish(rest, std::in_place); }
  };

  /// Counts one task. A joiner may destroy the scope as soon as the lock is free.
  class membership {
   public:
    explicit membership(scope& of) noexcept : scope_(&of) {
      const std::lock_guard lock(of.lock_);
      ++of.size_;
    }
    membership(membership&& other) noexcept : scope_(std::exchange(other.scope_, nullptr)) {}
    ~membership() {
      if (scope_ == nullptr) return;
      std::unique_lock lock(scope_->lock_);
      job* const joiners = --scope_->size_ == 0 ? scope_->joiners_.take_all() : nullptr;
      lock.unlock();
      detail::run_nested(joiners);
    }

   private:
    scope* scope_;
  };

  /// The work and its result are gone before the task stops counting.
  template <class Work>
  task<> own(std::unique_ptr<Work> given, membership given_member) {
    const membership member = std::move(given_member);
    const std::unique_ptr<Work> work = std::move(given);
    const auto finished = co_await start(work->value).when_ready();
  }

  template <class Work>
  auto start(Work& work) const {
    if constexpr (detail::joinable<Work>) {
      return detail::take_task(work);
    } else {
      return detail::start(work, token());
    }
  }

  detail::stopper stopper_;
  mutable detail::spin_lock lock_;
  std::size_t size_ = 0;
  detail::job_queue joiners_;
};

}  // namespace percycle
