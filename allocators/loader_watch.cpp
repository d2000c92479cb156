// A library that is loaded with RTLD_DEEPBIND, or into a namespace of its own, finds the C library's malloc
// before ours. That cannot be counted, so it is noted.
//
// The loader searches its caller's RUNPATH, and knows its caller by the return address: these are tail calls.
#include <dlfcn.h>

#include "routes.hpp"

namespace percycle::allocators {

extern "C" PERCYCLE_EXPORT void* dlopen(const char* file, int flags) noexcept {
  if ((flags & RTLD_DEEPBIND) != 0) ledger::note_bypass();
  return reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"))(file, flags);
}

extern "C" PERCYCLE_EXPORT void* dlmopen(Lmid_t space, const char* file, int flags) noexcept {
  if (space != LM_ID_BASE || (flags & RTLD_DEEPBIND) != 0) ledger::note_bypass();
  return reinterpret_cast<decltype(&dlmopen)>(dlsym(RTLD_NEXT, "dlmopen"))(space, file, flags);
}

}  // namespace percycle::allocators
