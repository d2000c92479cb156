add_executable(harness_test bisection_test.cpp engine_test.cpp gate_rules_test.cpp results_file_test.cpp statistics_test.cpp
  terminal_test.cpp)
target_link_libraries(harness_test PRIVATE percycle_cli GTest::gtest_main)
target_compile_options(harness_test PRIVATE -O0)
add_test(NAME harness.units COMMAND harness_test)

# Built as a user would by hand, not through percycle_add_scenario.
add_custom_target(fixtures)
function(add_fixture name kind source)
  if(kind STREQUAL "PROGRAM")
    add_executable(${name} fixtures/${source})
  else()
    add_library(${name} MODULE fixtures/${source})
  endif()
  target_link_libraries(${name} PRIVATE percycle::scenario ${ARGN})
  target_compile_options(${name} PRIVATE -g)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fixtures
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fixtures)
  add_dependencies(fixtures ${name})
endfunction()

add_fixture(counts PLUGIN counts.cpp)
add_fixture(faults PLUGIN faults.cpp)
add_fixture(habits PROGRAM habits.cpp ${CMAKE_DL_LIBS})
add_fixture(tcmalloc_calls PLUGIN tcmalloc_calls.cpp -l:libtcmalloc_minimal.so.4)
add_fixture(mimalloc_calls PLUGIN mimalloc_calls.cpp mimalloc)
add_fixture(own_new PLUGIN own_new.cpp)
add_fixture(own_new_program PROGRAM own_new.cpp)
add_fixture(suite PLUGIN suite.cpp)
add_fixture(suite_program PROGRAM suite.cpp)
add_fixture(suite_hooked PROGRAM suite.cpp percycle::hooks)
add_fixture(old PLUGIN versions.cpp)
add_fixture(new PLUGIN versions.cpp)
target_compile_definitions(new PRIVATE NEW_VERSION)

find_package(Python3 REQUIRED)
foreach(topic IN ITEMS install counting engine exchange faults gate history page profile project reports suites
                       toolchains walkthrough)
  add_test(NAME harness.${topic} COMMAND Python3::Interpreter -B -m unittest test_${topic}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(harness.${topic} PROPERTIES ENVIRONMENT PERCYCLE_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
endforeach()
set_tests_properties(harness.install PROPERTIES COST 1000)
