// What the completion tests share.
#pragma once

#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "percycle/completion/failure.hpp"

namespace support {

/// Calls of operator new so far, and bytes not yet deleted, on all threads. See allocations.cpp.
std::size_t allocations();
std::ptrdiff_t live_bytes();

/// The allocations of `work` once a first run has warmed the pool.
template <class Work>
std::size_t steady_allocations(Work work) {
  work();
  const std::size_t before = allocations();
  for (int i = 0; i < 100; ++i) work();
  return allocations() - before;
}

inline std::exception_ptr boom(const char* what = "boom") {
  return std::make_exception_ptr(std::runtime_error(what));
}

inline const std::error_code reset = std::make_error_code(std::errc::connection_reset);

template <class Work>
std::string what_is_thrown(Work work) {
  try {
    work();
  } catch (const std::exception& exception) {
    return exception.what();
  }
  return "nothing";
}

template <class Work>
std::optional<percycle::errc> misuse_of(Work work) {
  try {
    work();
  } catch (const percycle::misuse_error& error) {
    return error.code();
  }
  return std::nullopt;
}

/// Counts its instances, so that a leak or a second destruction shows.
struct counted {
  explicit counted(int number = 0) : value(number) { ++alive; }
  counted(const counted& other) : value(other.value) { ++alive; }
  ~counted() { --alive; }
  int value;
  static inline std::atomic<int> alive = 0;
};

/// Counts the failures that nobody read, while it exists.
class unread_failures {
 public:
  unread_failures() {
    count_ = 0;
    previous_ = percycle::set_unread_failure_handler([](const percycle::failure&) { ++count_; });
  }
  ~unread_failures() { percycle::set_unread_failure_handler(previous_); }
  int count() const { return count_; }

 private:
  static inline std::atomic<int> count_ = 0;
  percycle::unread_failure_handler previous_;
};

template <class Work>
void on_small_stack(Work work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, std::size_t{256} * 1024), 0);
  const auto start = [](void* argument) -> void* {
    (*static_cast<Work*>(argument))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

/// Runs each racer on its own thread over the indices below `count`. They meet every few indices, so that
/// they stay close enough to collide.
template <class... Racer>
void race(int count, Racer... racers) {
  std::atomic<int> arrivals = 0;
  const auto run = [&](auto& racer) {
    constexpr int stride = 16;
    for (int i = 0; i < count; ++i) {
      if (i % stride == 0) {
        ++arrivals;
        while (arrivals < (i / stride + 1) * static_cast<int>(sizeof...(Racer))) std::this_thread::yield();
      }
      racer(i);
    }
  };
  const std::jthread threads[] = {std::jthread([&run, racer = &racers] { run(*racer); })...};
}

}  // namespace support
