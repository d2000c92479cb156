// Which loops and pools exist. Coroutines and futures refer to them by address and may outlive them, so
// whoever sends work looks the address up first, under a lock that is never destroyed.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "percycle/completion/detail/spin_lock.hpp"

namespace percycle::detail {

class registered;

struct alignas(64) registry_bucket {
  spin_lock lock;
  registered* first = nullptr;
};

namespace process {
PERCYCLE_EXPORT inline constinit std::array<registry_bucket, 256> registry;
}  // namespace process

/// The base of a loop or a pool. Its static functions do not read the object, which may be gone.
class registered {
 public:
  /// A pool may come to lie where a loop was.
  enum class kind { loop, pool };

  PERCYCLE_INLINE static spin_lock& lock_of(const registered* address) noexcept {
    return bucket_of(address).lock;
  }

  /// The caller holds the address's lock, and the object stays until that is released.
  PERCYCLE_INLINE static bool exists(const registered* address, kind wanted) noexcept {
    const registered* each = bucket_of(address).first;
    while (each != nullptr && each != address) each = each->next_;
    return each != nullptr && each->kind_ == wanted;
  }

  registered(const registered&) = delete;

 protected:
  explicit registered(kind what) noexcept : kind_(what) {}
  ~registered() = default;

  void enter_registry() noexcept {
    const std::lock_guard lock(lock_of(this));
    next_ = bucket_of(this).first;
    bucket_of(this).first = this;
  }

  void leave_registry() noexcept {
    const std::lock_guard lock(lock_of(this));
    registered** link = &bucket_of(this).first;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
  }

 private:
  PERCYCLE_INLINE static registry_bucket& bucket_of(const registered* address) noexcept {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return process::registry[(reinterpret_cast<std::uintptr_t>(address) * golden_ratio) >> 56];
  }

  registered* next_ = nullptr;
  kind kind_;
};

}  // namespace percycle::detail
