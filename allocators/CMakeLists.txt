add_library(percycle_allocators INTERFACE)
target_include_directories(percycle_allocators INTERFACE include)

add_library(percycle_counter SHARED
  backend_routes.cpp c_routes.cpp counter.cpp heaptrack_feed.cpp ledger.cpp loader_watch.cpp new_routes.cpp
  self_test.cpp)
target_link_libraries(percycle_counter PRIVATE percycle_allocators ${CMAKE_DL_LIBS})
# The compiler must neither merge nor drop allocation calls, and a thread_local must not allocate.
target_compile_options(percycle_counter PRIVATE -fno-builtin -ftls-model=initial-exec -fsized-deallocation)
# Both need their tail calls, in a debug build too.
set_source_files_properties(loader_watch.cpp mimalloc_repairs.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-plt")
set_target_properties(percycle_counter PROPERTIES CXX_VISIBILITY_PRESET hidden EXPORT_NAME counting_allocator)

add_library(percycle_mimalloc_repairs MODULE mimalloc_repairs.cpp)
