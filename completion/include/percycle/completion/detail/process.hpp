// What exists once in a process lives in namespace detail::process and is exported, so that shared objects
// agree on it even under -fvisibility=hidden. None of it is ever destroyed: threads may outlive main.
#pragma once

#define PERCYCLE_EXPORT [[gnu::visibility("default")]]

namespace percycle::detail {

template <class T>
union immortal {
  constexpr immortal() : object() {}
  ~immortal() {}
  T object;
};

}  // namespace percycle::detail
