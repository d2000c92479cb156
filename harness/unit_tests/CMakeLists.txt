# percycle::counter: the counting allocator, and what steers it from a unit test.
add_library(percycle_unit_tests SHARED count.cpp describe.cpp)
target_include_directories(percycle_unit_tests PRIVATE ../include)
target_link_libraries(percycle_unit_tests PRIVATE percycle_counter percycle_documents percycle_symbols ${CMAKE_DL_LIBS})
target_compile_options(percycle_unit_tests PRIVATE -ftls-model=initial-exec)
target_link_options(percycle_unit_tests PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(percycle_unit_tests PROPERTIES EXPORT_NAME counter_control CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN"
  INSTALL_RPATH_USE_LINK_PATH ON LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/probe>")

add_library(percycle_counter_for_tests INTERFACE)
add_library(percycle::counter ALIAS percycle_counter_for_tests)
set_target_properties(percycle_counter_for_tests PROPERTIES EXPORT_NAME counter)
target_link_libraries(percycle_counter_for_tests INTERFACE percycle_counter percycle_unit_tests percycle::region)
target_compile_features(percycle_counter_for_tests INTERFACE cxx_std_17)
# The counter has every allocator's functions, so the linker would drop the allocator that follows it.
target_link_options(percycle_counter_for_tests INTERFACE LINKER:--no-as-needed)
install(TARGETS percycle_counter_for_tests percycle_counter percycle_unit_tests EXPORT percycle
  LIBRARY DESTINATION ${PERCYCLE_HOME}/probe)
