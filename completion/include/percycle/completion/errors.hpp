// The library's error codes and exceptions.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>
#include <type_traits>

#include "percycle/completion/detail/inline.hpp"
#include "percycle/completion/detail/process.hpp"

namespace percycle {

enum class errc {
  // Failures, which arrive as outcomes.
  broken_promise = 1,
  timed_out,
  refused,
  // Misuse, which is thrown at the caller as misuse_error.
  second_waiter,
  second_read,
  not_ready,
  moved_from,
  no_inputs,
  blocked_timer_thread,
  not_joined,
};

namespace detail {
struct PERCYCLE_EXPORT completion_category final : std::error_category {
  const char* name() const noexcept override { return "percycle"; }
  std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::broken_promise:
        return "the producer was dropped before it gave a result";
      case errc::timed_out:
        return "no result came in time";
      case errc::refused:
        return "the executor did not run the work";
      case errc::second_waiter:
        return "the task has already been waited for, read or moved";
      case errc::second_read:
        return "the result has already been read or promised to a waiter";
      case errc::not_ready:
        return "there is no result yet";
      case errc::moved_from:
        return "the future has been moved from";
      case errc::no_inputs:
        return "there is no first of no inputs";
      case errc::blocked_timer_thread:
        return "the shared timer thread must not block; co_await the result, or switch to a pool first";
      case errc::not_joined:
        return "a scope was destroyed while a task of its own was running, or was waiting for something but "
               "a loop with the scope's token; request_stop() and join() it first";
    }
    return "unknown error";
  }
};

namespace process {
PERCYCLE_EXPORT inline constinit immortal<completion_category> category;
}
}  // namespace detail

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), detail::process::category.object};
}

/// Thrown by a read of a canceled result. Work that throws it ends as canceled.
struct PERCYCLE_EXPORT canceled_error : std::exception {
  const char* what() const noexcept override { return "the operation was canceled"; }
};

/// A bug in the caller. The operation that throws it has changed nothing.
class PERCYCLE_EXPORT misuse_error : public std::logic_error {
 public:
  explicit misuse_error(errc code) : logic_error(make_error_code(code).message()), code_(code) {}
  errc code() const noexcept { return code_; }

 private:
  errc code_;
};

namespace detail {
/// What a read of an error code throws. It turns back into that code, which a user's own system_error does
/// not.
struct PERCYCLE_EXPORT thrown_error final : std::system_error {
  using system_error::system_error;
};

[[noreturn, gnu::cold]] inline void abort_with(const char* message) noexcept {
  std::fprintf(stderr, "percycle: %s\n", message);
  std::abort();
}

/// Without exceptions, this ends the program with the message.
template <class Exception, class... Args>
[[noreturn]] PERCYCLE_INLINE inline void raise(Args... args) {
#ifdef __cpp_exceptions
  throw Exception(args...);
#else
  abort_with(Exception(args...).what());
#endif
}

[[noreturn, gnu::cold, gnu::noinline]] inline void misuse(errc code) { raise<misuse_error>(code); }
}  // namespace detail

}  // namespace percycle

template <>
struct std::is_error_code_enum<percycle::errc> : std::true_type {};
