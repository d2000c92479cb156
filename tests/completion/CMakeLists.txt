# Unoptimised unless said, which compiles fastest and leaves no tail call to hide a deep stack.
add_compile_options(-O0 -UNDEBUG)

function(add_completion_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS;LAUNCHER")
  add_executable(completion_${name} ${arg_SOURCES})
  target_link_libraries(completion_${name} PRIVATE percycle::completion GTest::gtest_main)
  target_compile_options(completion_${name} PRIVATE ${arg_FLAGS})
  target_link_options(completion_${name} PRIVATE ${arg_FLAGS})
  add_test(NAME completion.${name} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:completion_${name}> --gtest_brief=1)
  set_tests_properties(completion.${name} PROPERTIES TIMEOUT 300)
endfunction()

include(guide_examples.cmake)
set(guide_test ${CMAKE_CURRENT_BINARY_DIR}/guide_test.cpp)
extract_guide_examples(${guide_test} ${PROJECT_SOURCE_DIR}/docs/completion.md
  ${PROJECT_SOURCE_DIR}/docs/completion-loops.md)

find_path(ASIO_INCLUDE_DIR asio/post.hpp REQUIRED)
# Asio 1.22 does not know that clang has coroutines.
add_compile_definitions(ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)

add_library(completion_plugin MODULE plugin.cpp)
target_link_libraries(completion_plugin PRIVATE percycle::completion)
set_target_properties(completion_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

foreach(level IN ITEMS O0 O2)
  add_completion_test(unit_${level} FLAGS -${level} SOURCES allocations.cpp source_test.cpp task_test.cpp
    future_test.cpp loop_test.cpp pool_test.cpp scope_test.cpp leftovers_test.cpp asio_test.cpp plugin_test.cpp
    ${guide_test})
  target_include_directories(completion_unit_${level} SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
  add_dependencies(completion_unit_${level} completion_plugin)
  target_compile_definitions(completion_unit_${level} PRIVATE COMPLETION_PLUGIN="$<TARGET_FILE:completion_plugin>")
  target_link_libraries(completion_unit_${level} PRIVATE ${CMAKE_DL_LIBS})
  add_completion_test(no_exceptions_${level} FLAGS -${level} -fno-exceptions -Wshadow SOURCES no_exceptions_test.cpp)
endforeach()

set(stress source_stress.cpp future_stress.cpp scheduling_stress.cpp)
# TSan cannot live with the wide address randomisation of Ubuntu 24.04. A container may forbid turning it off.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused ERROR_QUIET)
if(NOT refused)
  set(fixed_addresses setarch -R)
endif()
add_completion_test(tsan SOURCES ${stress} FLAGS -g1 -fsanitize=thread LAUNCHER ${fixed_addresses})
add_completion_test(asan SOURCES ${stress} graph_test.cpp
  FLAGS -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)

# The shipped headers, with model/ ahead of them on the include path to replace the atomic, the threads and the pool.
find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED)
add_executable(completion_model model/main.cpp)
target_include_directories(completion_model BEFORE PRIVATE model)
target_include_directories(completion_model SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_link_libraries(completion_model PRIVATE percycle::completion)
# Relacy switches fibers with longjmp, which the fortified one forbids, and replaces operator new.
target_compile_options(completion_model PRIVATE -O1 -U_FORTIFY_SOURCE -Wno-mismatched-new-delete)
add_test(NAME completion.model COMMAND completion_model)
add_test(NAME completion.model_weakened COMMAND completion_model --weaken)
