# percycle_add_config and percycle_add_scenario. docs/your-benchmarks.md describes both.
include_guard(GLOBAL)

set(PERCYCLE_PLUGIN_DIR "${CMAKE_BINARY_DIR}/plugins" CACHE PATH "Where scenario plugins are built")
set(PERCYCLE_CONFIG_PREFIX "" CACHE STRING "Put before each configuration's name, such as clang-")

function(percycle_add_config name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FLAGS;LINK_FLAGS")
  if(arg_UNPARSED_ARGUMENTS OR NOT name MATCHES "^[A-Za-z0-9_-]+$" OR name MATCHES "^(all|custom)$")
    message(FATAL_ERROR "usage: percycle_add_config(<name> FLAGS ... [LINK_FLAGS ...]), "
                        "with a name of letters, digits, - and _ other than all and custom")
  endif()
  get_property(configs GLOBAL PROPERTY PERCYCLE_CONFIGS)
  if(NOT name IN_LIST configs)
    set_property(GLOBAL APPEND PROPERTY PERCYCLE_CONFIGS ${name})
  endif()
  set_property(GLOBAL PROPERTY PERCYCLE_FLAGS_${name} ${arg_FLAGS})
  set_property(GLOBAL PROPERTY PERCYCLE_LINK_FLAGS_${name} ${arg_LINK_FLAGS})
endfunction()

percycle_add_config(debug FLAGS -O0 -UNDEBUG)
percycle_add_config(release FLAGS -O2 -DNDEBUG)
percycle_add_config(lto FLAGS -O3 -DNDEBUG -flto LINK_FLAGS -O3 -flto)

# Compiles the configuration's name and the target's final flags into the plugin, where the harness reads them.
function(_percycle_stamp target config)
  set(build_type_flags "")
  foreach(type IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${type}" upper)
    string(REPLACE "," "$<COMMA>" type_flags "${CMAKE_CXX_FLAGS_${upper}}")
    string(APPEND build_type_flags "$<$<CONFIG:${type}>:${type_flags}>")
  endforeach()
  set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,EXCLUDE,^$>")
  set(flags "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions}, -D>> ${CMAKE_CXX_FLAGS} ${build_type_flags}")
  string(APPEND flags " $<JOIN:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>, >")
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/percycle-stamps/${target}-$<CONFIG>.cpp")
  file(GENERATE OUTPUT "${stamp}" CONDITION "$<COMPILE_LANGUAGE:CXX>" TARGET ${target} CONTENT
"__attribute__((used, retain, section(\".percycle\"))) static const char stamp[] =
    \"${config}\\n${CMAKE_CXX_COMPILER_ID} \" __VERSION__ \"\\n\" R\"flags(${flags})flags\";
")
  target_sources(${target} PRIVATE "${stamp}")
endfunction()

function(percycle_add_scenario name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BASELINE;DIRECTORY" "SOURCES;LIBRARIES;CONFIGS;GATE_OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: percycle_add_scenario(<name> SOURCES ... [LIBRARIES ...] [CONFIGS ...] "
                        "[DIRECTORY <dir>] [BASELINE <results.json> [GATE_OPTIONS ...]])")
  endif()
  get_property(known GLOBAL PROPERTY PERCYCLE_CONFIGS)
  if(NOT arg_CONFIGS)
    set(arg_CONFIGS ${known})
  endif()
  if(NOT arg_DIRECTORY)
    set(arg_DIRECTORY "${PERCYCLE_PLUGIN_DIR}")
  endif()

  add_custom_target(${name}.plugins)
  set(plugins "")
  foreach(config IN LISTS arg_CONFIGS)
    if(NOT config IN_LIST known)
      message(FATAL_ERROR "percycle_add_scenario(${name}): no configuration '${config}'; there are: ${known}")
    endif()
    get_property(flags GLOBAL PROPERTY PERCYCLE_FLAGS_${config})
    get_property(link_flags GLOBAL PROPERTY PERCYCLE_LINK_FLAGS_${config})
    set(target ${name}.${config})
    add_library(${target} MODULE ${arg_SOURCES})
    target_link_libraries(${target} PRIVATE percycle::scenario ${arg_LIBRARIES})
    # valgrind cannot read clang's DWARF 5. Aligned functions keep their speed when unrelated code moves
    # them. Without interposition, calls inside the plugin are inlined and bound as in a program.
    target_compile_options(${target} PRIVATE -gdwarf-4 -falign-functions=64 -fno-semantic-interposition ${flags})
    target_link_options(${target} PRIVATE -gdwarf-4 LINKER:-Bsymbolic-functions ${link_flags})
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
      LIBRARY_OUTPUT_DIRECTORY "$<1:${arg_DIRECTORY}/${PERCYCLE_CONFIG_PREFIX}${config}>")
    _percycle_stamp(${target} ${PERCYCLE_CONFIG_PREFIX}${config})
    add_dependencies(${name}.plugins ${target})
    list(APPEND plugins "--plugin=$<TARGET_FILE:${target}>")
  endforeach()

  if(arg_BASELINE)
    get_filename_component(baseline "${arg_BASELINE}" ABSOLUTE)
    set(gate percycle::harness gate "--baseline=${baseline}" ${plugins} ${arg_GATE_OPTIONS})
    add_test(NAME ${name}.gate COMMAND ${gate})
    set_tests_properties(${name}.gate PROPERTIES RUN_SERIAL TRUE)
    add_custom_target(${name}.accept COMMAND ${gate} --accept VERBATIM USES_TERMINAL)
    add_dependencies(${name}.accept ${name}.plugins)
  endif()
endfunction()
