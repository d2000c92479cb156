# Unoptimised, which compiles fastest and leaves no tail call to hide a deep stack.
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
extract_guide_examples(${PROJECT_SOURCE_DIR}/docs/completion.md ${guide_test})

add_completion_test(unit
  SOURCES allocations.cpp source_test.cpp task_test.cpp future_test.cpp plugin_test.cpp ${guide_test})
find_path(ASIO_INCLUDE_DIR asio/post.hpp REQUIRED)
target_include_directories(completion_unit SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})

add_library(completion_plugin MODULE plugin.cpp)
target_link_libraries(completion_plugin PRIVATE percycle::completion)
set_target_properties(completion_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
add_dependencies(completion_unit completion_plugin)
target_compile_definitions(completion_unit PRIVATE COMPLETION_PLUGIN="$<TARGET_FILE:completion_plugin>")
target_link_libraries(completion_unit PRIVATE ${CMAKE_DL_LIBS})

set(stress source_stress.cpp future_stress.cpp)
# TSan cannot live with the wide address randomisation of Ubuntu 24.04. A container may forbid turning it off.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused ERROR_QUIET)
if(NOT refused)
  set(fixed_addresses setarch -R)
endif()
add_completion_test(tsan SOURCES ${stress} FLAGS -g1 -fsanitize=thread LAUNCHER ${fixed_addresses})
add_completion_test(asan SOURCES ${stress} graph_test.cpp
  FLAGS -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)

# The shipped headers, with model/ ahead of them on the include path to replace the atomic and the pool.
find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED)
add_executable(completion_model model/main.cpp)
target_include_directories(completion_model BEFORE PRIVATE model)
target_include_directories(completion_model SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_link_libraries(completion_model PRIVATE percycle::completion)
# Relacy switches fibers with longjmp, which the fortified one forbids.
target_compile_options(completion_model PRIVATE -U_FORTIFY_SOURCE)
add_test(NAME completion.model COMMAND completion_model)
add_test(NAME completion.model_weakened COMMAND completion_model --weaken)
