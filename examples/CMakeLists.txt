# A project of yours. It uses an installed Percycle, or fetches it: -DPERCYCLE_GIT_URL=<where you cloned it from>.
cmake_minimum_required(VERSION 3.22)
project(percycle_examples LANGUAGES CXX)
enable_testing()

if(PERCYCLE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(percycle GIT_REPOSITORY ${PERCYCLE_GIT_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(percycle)
else()
  find_package(percycle REQUIRED)
endif()

# The completion library needs none of the harness's dependencies.
add_executable(answer answer.cpp)
target_link_libraries(answer PRIVATE percycle::completion)
add_test(NAME answer COMMAND answer)

# Programs with regions. They run by themselves, and the harness checks their budgets.
set(with_regions game)
find_path(ASIO_INCLUDE_DIR asio/post.hpp)
if(ASIO_INCLUDE_DIR)
  list(APPEND with_regions server)
  include_directories(SYSTEM ${ASIO_INCLUDE_DIR})
endif()
foreach(name IN LISTS with_regions)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE percycle::completion percycle::region)
  add_test(NAME ${name} COMMAND ${name})
  if(TARGET percycle::harness)
    add_test(NAME ${name}.budget COMMAND percycle::harness --counts-only --exec=$<TARGET_FILE:${name}>)
  endif()
endforeach()

find_package(GTest QUIET)
if(GTest_FOUND AND TARGET percycle::counter)
  add_executable(greeting_test greeting_test.cpp)
  target_link_libraries(greeting_test PRIVATE percycle::counter GTest::gtest_main)
  target_compile_options(greeting_test PRIVATE -g)
  add_test(NAME greeting_test COMMAND greeting_test)
endif()

if(TARGET percycle::harness)
  # Plugins in debug, release, lto and a configuration of our own; `ctest` gates them, and the target
  # greeting.accept writes the baseline.
  percycle_add_config(small FLAGS -Os -DNDEBUG)
  percycle_add_scenario(greeting SOURCES greeting.cpp BASELINE baseline.json)

  # A program for --exec. With a static Google Benchmark, percycle::hooks lets the harness see its loops.
  find_package(benchmark REQUIRED)
  add_executable(greeting_benchmarks greeting.cpp)
  target_link_libraries(greeting_benchmarks PRIVATE benchmark::benchmark percycle::hooks)
endif()
