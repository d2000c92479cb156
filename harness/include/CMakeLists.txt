# percycle::region is a header alone, so it is there without the harness and its dependencies.
add_library(percycle_region INTERFACE)
add_library(percycle::region ALIAS percycle_region)
set_target_properties(percycle_region PROPERTIES EXPORT_NAME region)
target_include_directories(percycle_region INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
install(TARGETS percycle_region EXPORT percycle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY percycle TYPE INCLUDE)
if(NOT PERCYCLE_HARNESS AND NOT PERCYCLE_SCENARIOS)
  return()
endif()

find_package(benchmark 1.7.1 REQUIRED)
get_target_property(library_type benchmark::benchmark TYPE)
if(NOT library_type STREQUAL "SHARED_LIBRARY")
  message(FATAL_ERROR "Percycle needs the shared Google Benchmark library (Debian: libbenchmark-dev)")
endif()

# By path: a plugin must link the very library that the harness does, whichever its project would find.
get_target_property(library benchmark::benchmark LOCATION)
get_target_property(headers benchmark::benchmark INTERFACE_INCLUDE_DIRECTORIES)
add_library(percycle_scenario INTERFACE)
add_library(percycle::scenario ALIAS percycle_scenario)
set_target_properties(percycle_scenario PROPERTIES EXPORT_NAME scenario)
target_include_directories(percycle_scenario INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
# The generator expression lets the export name a Google Benchmark that lies under the source folder.
target_include_directories(percycle_scenario SYSTEM INTERFACE "$<1:${headers}>")
target_link_libraries(percycle_scenario INTERFACE ${library} Threads::Threads ${CMAKE_DL_LIBS})

install(TARGETS percycle_scenario EXPORT percycle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
