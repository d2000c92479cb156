// Runs jobs on an executor of Asio or Boost.Asio. Include Asio's post.hpp yourself.
#pragma once

#include <memory>
#include <utility>

#include "percycle/completion/executor.hpp"

namespace percycle {

template <class AsioExecutor>
class asio_executor {
 public:
  explicit asio_executor(AsioExecutor target) : target_(std::move(target)) {}

  /// A job that Asio destroys without running, as it does when its context goes, is refused.
  void execute(job& work) const noexcept {
    try {
      post(target_, [owned = std::unique_ptr<job, refuser>(&work)]() mutable { owned.release()->run(); });
    } catch (...) {  // NOLINT(bugprone-empty-catch): the handler has been destroyed, which refused the job
    }
  }

 private:
  struct refuser {
    void operator()(job* work) const noexcept { work->refuse(); }
  };

  AsioExecutor target_;
};

}  // namespace percycle
