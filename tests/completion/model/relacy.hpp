// Relacy, without the macros by which it would rewrite the code under test.
#pragma once

// These name the POSIX calls that Relacy redefines, so they come before it.
#include <condition_variable>
#include <stop_token>
#include <thread>

#pragma push_macro("errno")
#include <relacy/relacy.hpp>
#pragma pop_macro("errno")

#undef new
#undef delete
#undef malloc
#undef calloc
#undef realloc
#undef free
#undef memory_order_relaxed
#undef memory_order_consume
#undef memory_order_acquire
#undef memory_order_release
#undef memory_order_acq_rel
#undef memory_order_seq_cst
