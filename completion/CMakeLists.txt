add_library(percycle_completion INTERFACE)
add_library(percycle::completion ALIAS percycle_completion)
set_target_properties(percycle_completion PROPERTIES EXPORT_NAME completion)
target_include_directories(percycle_completion INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(percycle_completion INTERFACE cxx_std_20)
target_link_libraries(percycle_completion INTERFACE Threads::Threads)

# A program exports the library's per-process state, so that the plugins it loads share it.
include(CheckLinkerFlag)
set(export_process_state "LINKER:--export-dynamic-symbol=*8percycle6detail7process*")
check_linker_flag(CXX "${export_process_state}" PERCYCLE_CAN_EXPORT_BY_PATTERN)
if(PERCYCLE_CAN_EXPORT_BY_PATTERN)
  target_link_options(percycle_completion INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${export_process_state}>")
endif()
