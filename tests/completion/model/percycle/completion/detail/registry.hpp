// The races use no loop and no pool by its address. The registry's locks are left out, because a checked
// atomic cannot be a global.
#pragma once

#include <cstdlib>

#include "percycle/completion/detail/spin_lock.hpp"

namespace percycle::detail {

class registered {
 public:
  enum class kind { loop, pool };

  static spin_lock& lock_of(const registered* /*address*/) noexcept { std::abort(); }
  static bool exists(const registered* /*address*/, kind /*wanted*/) noexcept { std::abort(); }

 protected:
  explicit registered(kind /*what*/) noexcept {}
  void enter_registry() noexcept { std::abort(); }
  void leave_registry() noexcept { std::abort(); }
};

}  // namespace percycle::detail
