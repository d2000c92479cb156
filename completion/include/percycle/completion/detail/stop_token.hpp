// <stop_token>, also where the standard library hides it.
#pragma once

#include <stop_token>

// libc++ 18 and 19 have all of it in their headers, and leave it out without -fexperimental-library. Those
// headers may have been read already, to no effect, so they are read again.
#ifdef _LIBCPP_HAS_NO_EXPERIMENTAL_STOP_TOKEN
#pragma push_macro("_LIBCPP_HAS_NO_EXPERIMENTAL_STOP_TOKEN")
#undef _LIBCPP_HAS_NO_EXPERIMENTAL_STOP_TOKEN
#undef _LIBCPP___STOP_TOKEN_STOP_CALLBACK_H
#undef _LIBCPP___STOP_TOKEN_STOP_SOURCE_H
#undef _LIBCPP___STOP_TOKEN_STOP_TOKEN_H
#include <__stop_token/stop_callback.h>
#include <__stop_token/stop_source.h>
#include <__stop_token/stop_token.h>
#pragma pop_macro("_LIBCPP_HAS_NO_EXPERIMENTAL_STOP_TOKEN")
#endif
