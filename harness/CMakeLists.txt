find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(probe)

add_library(percycle_core STATIC
  process/child.cpp process/system.cpp
  suite/allocator.cpp suite/binary.cpp suite/catalog.cpp suite/elf_file.cpp suite/patterns.cpp suite/worker.cpp
  statistics/sequential_test.cpp statistics/statistics.cpp
  measure/calibration.cpp measure/cell.cpp measure/counting.cpp measure/heaptrack_records.cpp
  measure/instructions.cpp measure/progress.cpp measure/passes.cpp measure/stacks.cpp measure/timing.cpp
  gate/compare.cpp gate/gate.cpp gate/paired_timing.cpp gate/placement.cpp gate/suspects.cpp gate/thresholds.cpp)
target_include_directories(percycle_core PUBLIC . PRIVATE include)
target_link_libraries(percycle_core PUBLIC percycle_allocators percycle_reports PRIVATE percycle_wire Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(percycle_core
  PUBLIC PERCYCLE_VERSION="${PROJECT_VERSION}"
  PRIVATE PERCYCLE_ARCHITECTURE="${CMAKE_SYSTEM_PROCESSOR}" $<$<BOOL:${PERCYCLE_VALGRIND_INCLUDE}>:PERCYCLE_HAS_CALLGRIND>)

add_executable(percycle_harness
  cli/doctor_command.cpp cli/gate_command.cpp cli/main.cpp cli/options.cpp cli/output.cpp cli/profile_command.cpp
  cli/run_commands.cpp)
add_executable(percycle::harness ALIAS percycle_harness)
target_link_libraries(percycle_harness PRIVATE percycle_core CLI11::CLI11)
set_target_properties(percycle_harness PROPERTIES
  OUTPUT_NAME harness EXPORT_NAME harness INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")
add_dependencies(percycle_harness percycle_probe)

install(TARGETS percycle_harness EXPORT percycle DESTINATION ${PERCYCLE_HOME})
file(RELATIVE_PATH home_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${PERCYCLE_HOME})
foreach(name IN ITEMS harness percycle)
  file(CREATE_LINK ${home_from_bin}/harness ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} TYPE BIN)
endforeach()
