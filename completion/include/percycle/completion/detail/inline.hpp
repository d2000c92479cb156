// Marks the steps of a fast path, which g++ stops inlining once a file has grown. An unoptimised build gains
// nothing from it, and would get large stack frames.
#pragma once

#ifdef __OPTIMIZE__
#define PERCYCLE_INLINE [[gnu::always_inline]]
#else
#define PERCYCLE_INLINE
#endif
