# What runs inside a worker process. It uses no library that a plugin might bring in another version.
find_path(PERCYCLE_VALGRIND_INCLUDE valgrind/callgrind.h)

add_library(percycle_wire STATIC wire.cpp)
target_link_libraries(percycle_wire PUBLIC percycle_allocators PRIVATE nlohmann_json::nlohmann_json)
# The model's plain data, without its library.
target_include_directories(percycle_wire PUBLIC $<TARGET_PROPERTY:percycle_model,INTERFACE_INCLUDE_DIRECTORIES>)
percycle_expose(percycle_wire ${CMAKE_CURRENT_SOURCE_DIR})

add_library(percycle_agent MODULE activity.cpp agent.cpp claims.cpp code_pages.cpp forking.cpp heap.cpp
  session.cpp tail.cpp threads.cpp window.cpp)
target_include_directories(percycle_agent PRIVATE ../include)
target_link_libraries(percycle_agent PRIVATE percycle_wire Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(percycle_agent PRIVATE LINKER:--exclude-libs,ALL)
if(PERCYCLE_VALGRIND_INCLUDE)
  # Only this folder, since a compiler with a sysroot of its own must not see the rest of /usr/include.
  file(CREATE_LINK ${PERCYCLE_VALGRIND_INCLUDE}/valgrind ${CMAKE_CURRENT_BINARY_DIR}/valgrind SYMBOLIC)
  target_include_directories(percycle_agent SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(percycle_agent PRIVATE PERCYCLE_HAS_CALLGRIND)
endif()
add_library(percycle_sampler MODULE sampler.cpp)
target_link_libraries(percycle_sampler PRIVATE percycle_allocators ${CMAKE_DL_LIBS})
# A signal handler must not make a thread_local allocate.
target_compile_options(percycle_sampler PRIVATE -ftls-model=initial-exec)
add_library(percycle_regions MODULE code_pages.cpp region_journal.cpp regions.cpp session.cpp)
target_include_directories(percycle_regions PRIVATE ../include $<TARGET_PROPERTY:percycle_wire,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(percycle_regions PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(percycle_regions PRIVATE -ftls-model=initial-exec)
set_target_properties(percycle_wire percycle_agent percycle_regions percycle_sampler PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

add_library(percycle_preloaded_hooks MODULE google_benchmark.cpp)
add_executable(percycle_plugin_host plugin_host.cpp)
add_library(percycle_known_answer MODULE known_answer.cpp)
foreach(target IN ITEMS percycle_preloaded_hooks percycle_plugin_host percycle_known_answer)
  target_link_libraries(${target} PRIVATE percycle::scenario ${CMAKE_DL_LIBS})
endforeach()

set(probe_targets percycle_agent percycle_counter percycle_known_answer percycle_mimalloc_repairs
  percycle_plugin_host percycle_preloaded_hooks percycle_regions percycle_sampler)
add_custom_target(percycle_probe)
add_dependencies(percycle_probe ${probe_targets})
install(TARGETS ${probe_targets} DESTINATION ${PERCYCLE_HOME}/probe)
set_target_properties(${probe_targets} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/probe>" RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/probe>")

# The same hooks, compiled inside a user's program against whichever Google Benchmark that links.
add_library(percycle_hooks INTERFACE)
add_library(percycle::hooks ALIAS percycle_hooks)
set_target_properties(percycle_hooks PROPERTIES EXPORT_NAME hooks)
target_sources(percycle_hooks INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/google_benchmark.cpp>
  $<INSTALL_INTERFACE:${PERCYCLE_HOME}/probe/google_benchmark.cpp>)
target_include_directories(percycle_hooks INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>)
target_compile_definitions(percycle_hooks INTERFACE PERCYCLE_LINKED_HOOKS)
target_compile_features(percycle_hooks INTERFACE cxx_std_17)
target_link_libraries(percycle_hooks INTERFACE ${CMAKE_DL_LIBS})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS google_benchmark.cpp)
file(READ google_benchmark.cpp hooks)
string(REGEX MATCHALL "_ZN9benchmark[A-Za-z0-9_]+" hooks "${hooks}")
list(TRANSFORM hooks PREPEND "LINKER:--wrap=")
target_link_options(percycle_hooks INTERFACE ${hooks})
install(TARGETS percycle_hooks EXPORT percycle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# --project compiles them into the user's programs too, and looks for them beside the rest of the probe.
set(project_files google_benchmark.cpp seam.hpp ../project/project.cmake)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/probe)
foreach(file IN LISTS project_files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/probe/ COPYONLY)
endforeach()
configure_file(../include/percycle/region.hpp ${PROJECT_BINARY_DIR}/probe/include/percycle/region.hpp COPYONLY)
install(FILES ../include/percycle/region.hpp DESTINATION ${PERCYCLE_HOME}/probe/include/percycle)
install(FILES ${project_files} DESTINATION ${PERCYCLE_HOME}/probe)
