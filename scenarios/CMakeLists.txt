# Each configuration brings its own optimisation flags.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_CXX_FLAGS_${build_type} "")

# A plugin reaches a thread_local through a call. This gives the scenarios the direct access of a program.
add_compile_options(-ftls-model=initial-exec)

foreach(question IN ITEMS sync cycle continuation failure throw threads compose payload scheduling pool)
  percycle_add_scenario(${question} SOURCES ${question}.cpp LIBRARIES percycle::completion)
endforeach()
# Unoptimised, one of these cycles takes up to a second, and says nothing that the others do not.
if(NOT PERCYCLE_CONFIGS OR "release" IN_LIST PERCYCLE_CONFIGS)
  percycle_add_scenario(workloads SOURCES workloads.cpp LIBRARIES percycle::completion CONFIGS release)
endif()

option(PERCYCLE_PEERS "Build scenarios for the other libraries' futures that are installed" OFF)
if(PERCYCLE_PEERS)
  add_subdirectory(peers)
endif()
