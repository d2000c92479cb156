find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(PERCYCLE_LIBDW dw)
if(NOT PERCYCLE_LIBDW)
  message(FATAL_ERROR "Percycle needs libdw to name the functions of a time profile (Debian and Ubuntu: libdw-dev)")
endif()

add_subdirectory(probe)

# Each layer may use only those that it names.
percycle_add_layer(analysis USES model
  SOURCES calls.cpp compare.cpp compare_times.cpp compare_totals.cpp complexity.cpp conclusions.cpp counts.cpp
          explanations.cpp pairing.cpp sequential_test.cpp statistics.cpp tails.cpp thresholds.cpp timing.cpp)
percycle_add_layer(plan USES analysis PRIVATE Threads::Threads
  SOURCES bisection.cpp counting.cpp plan.cpp procedures.cpp recording.cpp tail.cpp timing.cpp)
percycle_add_layer(process USES model PRIVATE ${CMAKE_DL_LIBS} SOURCES child.cpp resources.cpp signals.cpp system.cpp)
percycle_add_layer(suite USES process PRIVATE percycle_wire SOURCES allocator.cpp binary.cpp catalog.cpp counterparts.cpp
          elf_file.cpp)
percycle_add_layer(project USES suite SOURCES builders.cpp cache.cpp git.cpp project.cpp sources.cpp)
percycle_add_layer(symbols USES model PRIVATE ${PERCYCLE_LIBDW} SOURCES frames.cpp symbols.cpp)
percycle_add_layer(run USES suite symbols wire PRIVATE Threads::Threads
  SOURCES callgrind.cpp heaptrack.cpp heaptrack_records.cpp hosts.cpp lease.cpp process_launcher.cpp region_reader.cpp
          region_runs.cpp sampling.cpp scheduler.cpp worker.cpp)
percycle_add_layer(cli USES plan project run renderers PRIVATE CLI11::CLI11
  SOURCES accept.cpp doctor_command.cpp driver.cpp gate.cpp gate_command.cpp history_command.cpp measurement.cpp
          options.cpp output.cpp profile_command.cpp progress.cpp run_commands.cpp)

# These mostly wait for other programs. Optimising them would only make the first build slow.
foreach(layer IN ITEMS process suite project cli)
  target_compile_options(percycle_${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
set_source_files_properties(cli/options.cpp PROPERTIES COMPILE_OPTIONS -O0)

foreach(layer IN ITEMS analysis suite)
  target_include_directories(percycle_${layer} PUBLIC include)
endforeach()
set_target_properties(percycle_model percycle_documents percycle_symbols PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_subdirectory(unit_tests)

target_compile_definitions(percycle_process
  PUBLIC PERCYCLE_VERSION="${PROJECT_VERSION}" PERCYCLE_ARCHITECTURE="${CMAKE_SYSTEM_PROCESSOR}")
target_compile_definitions(percycle_run PRIVATE $<$<BOOL:${PERCYCLE_VALGRIND_INCLUDE}>:PERCYCLE_HAS_CALLGRIND>)

add_executable(percycle_harness cli/main.cpp)
add_executable(percycle::harness ALIAS percycle_harness)
target_link_libraries(percycle_harness PRIVATE percycle_cli)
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
