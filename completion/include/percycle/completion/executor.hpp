// What runs jobs.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>

#include "percycle/completion/job.hpp"

namespace percycle {

/// `execute` accepts the job, or throws and leaves it untouched.
template <class E>
concept executor = requires(E& candidate, job& work) { candidate.execute(work); };

namespace detail {

/// An executor that stops when it has nothing to do, as Asio's contexts do, counts the work that is to come.
class expected_work {
 public:
  struct releaser {
    void operator()(expected_work* work) const noexcept { work->release(); }
  };

 protected:
  ~expected_work() = default;
  virtual void release() noexcept = 0;
};
using work_guard = std::unique_ptr<expected_work, expected_work::releaser>;

template <class E>
concept expects_work = requires(E& target) {
  { target.expect_work() } -> std::same_as<work_guard>;
};

}  // namespace detail

/// Refers to any executor. One of your own must outlive the work that is sent to it.
class executor_ref {
 public:
  executor_ref() = default;
  template <executor E>
    requires(!std::same_as<std::remove_const_t<E>, executor_ref>)
  executor_ref(E& target) noexcept
      : target_(const_cast<std::remove_const_t<E>*>(std::addressof(target))), calls_(&calls_of<E>) {}

  explicit operator bool() const noexcept { return target_ != nullptr; }
  void execute(job& work) const { calls_->execute(target_, work); }

  PERCYCLE_INLINE detail::work_guard expect_work() const noexcept {
    return target_ != nullptr && calls_->expect_work != nullptr ? calls_->expect_work(target_) : nullptr;
  }

 private:
  struct calls {
    void (*execute)(void*, job&);
    detail::work_guard (*expect_work)(void*) = nullptr;
  };

  template <class E>
  static constexpr calls calls_of = [] {
    calls made{[](void* self, job& work) { static_cast<E*>(self)->execute(work); }};
    if constexpr (detail::expects_work<E>) {
      made.expect_work = [](void* self) { return static_cast<E*>(self)->expect_work(); };
    }
    return made;
  }();

  void* target_ = nullptr;
  const calls* calls_ = nullptr;
};

}  // namespace percycle
