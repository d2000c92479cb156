// Every outcome but a value, and what happens to one that nobody reads.
#pragma once

#include <atomic>
#include <cstdio>
#include <exception>
#include <string>
#include <system_error>
#include <utility>

#include "percycle/completion/errors.hpp"

namespace percycle {

enum class status { pending, value, exception, error, canceled };

/// An exception, an error code or a cancellation. Only the first holds memory.
class failure {
 public:
  struct cancellation {};

  static failure canceled() noexcept { return cancellation(); }
  failure(cancellation /*tag*/) noexcept {}
  failure(std::error_code error) noexcept : code_(error.value()), category_(&error.category()) {}
  failure(errc error) noexcept : failure(make_error_code(error)) {}
  /// A null pointer becomes the error std::errc::invalid_argument.
  failure(std::exception_ptr exception) noexcept : exception_(std::move(exception)) {
    if (!exception_) *this = std::make_error_code(std::errc::invalid_argument);
  }

  /// The exception being handled. What a read threw for a cancellation or an error code is that again.
  static failure current() noexcept {
#ifdef __cpp_exceptions
    try {
      throw;
    } catch (const canceled_error&) {
      return canceled();
    } catch (const detail::thrown_error& thrown) {
      return thrown.code();
    } catch (...) {  // NOLINT(bugprone-empty-catch): it goes on below
    }
#endif
    return std::current_exception();
  }

  percycle::status status() const noexcept {
    if (exception_) return status::exception;
    return category_ != nullptr ? status::error : status::canceled;
  }

  /// Zero unless the status is `error`.
  std::error_code error() const noexcept {
    return category_ != nullptr ? std::error_code(code_, *category_) : std::error_code();
  }

  /// What `raise` would throw. For an error code or a cancellation, this is what allocates.
  std::exception_ptr exception() const {
    if (exception_) return exception_;
    if (category_ != nullptr) return std::make_exception_ptr(detail::thrown_error(error()));
    return std::make_exception_ptr(canceled_error());
  }

  // Inlined, because each frame between a throw and its catch costs hundreds of nanoseconds.
  [[noreturn]] PERCYCLE_INLINE void raise() const {
    if (exception_) std::rethrow_exception(exception_);
    if (category_ != nullptr) throw_error(code_, *category_);
    detail::raise<canceled_error>();
  }

 private:
  [[noreturn, gnu::noinline]] static void throw_error(int code, const std::error_category& category) {
    detail::raise<detail::thrown_error>(std::error_code(code, category));
  }

  std::exception_ptr exception_;
  int code_ = 0;  // between the pointers, or a move loads both at once and stalls on their separate stores
  const std::error_category* category_ = nullptr;
};

/// Called on the thread that drops the failure. It must not throw.
using unread_failure_handler = void (*)(const failure&);

namespace detail {
/// `work()`, or `recover(failure)` if that throws.
template <class Work, class Recover>
PERCYCLE_INLINE inline decltype(auto) attempt(Work&& work, [[maybe_unused]] Recover&& recover) {
#ifdef __cpp_exceptions
  try {
    return work();
  } catch (...) {
    return recover(failure::current());
  }
#else
  return work();
#endif
}

inline std::string describe(const failure& failed) {
  if (failed.status() == status::error) return failed.error().message();
#ifdef __cpp_exceptions
  try {
    failed.raise();
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): it goes on below
  }
#endif
  return "an exception of unknown type";
}

inline void print_unread(const failure& unread) {
  std::fprintf(stderr, "percycle: nobody read this failure: %s\n", describe(unread).c_str());
}

namespace process {
PERCYCLE_EXPORT inline constinit std::atomic<unread_failure_handler> unread_handler{print_unread};
}

/// A cancellation was asked for, a refusal comes from a shutdown, and a broken promise with no waiter let
/// nobody down: none of them is news.
inline bool is_news(const failure& failed) noexcept {
  if (failed.status() != status::error) return failed.status() == status::exception;
  return failed.error() != errc::broken_promise && failed.error() != errc::refused;
}

[[gnu::cold]] inline void report_unread(const failure& unread) noexcept {
  if (!is_news(unread)) return;
  // An exception_ptr may hold what a read threw for one of those.
#ifdef __cpp_exceptions
  if (unread.status() == status::exception && !attempt([&]() -> bool { unread.raise(); }, is_news)) return;
#endif
  process::unread_handler.load()(unread);
}
}  // namespace detail

/// Returns the previous handler. Null restores the default, which prints one line to stderr.
inline unread_failure_handler set_unread_failure_handler(unread_failure_handler handler) noexcept {
  return detail::process::unread_handler.exchange(handler != nullptr ? handler : detail::print_unread);
}

}  // namespace percycle
