find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(READ renderers/report.css stylesheet)
file(CONFIGURE OUTPUT stylesheet.inc CONTENT "R\"css(@stylesheet@)css\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS renderers/report.css)

add_library(percycle_reports STATIC
  model/files.cpp model/google_benchmark_json.cpp model/json_text.cpp model/merge.cpp model/results.cpp
  model/results_json.cpp
  documents/flat_table.cpp documents/profile_sections.cpp documents/results_document.cpp documents/text.cpp
  documents/verdict_document.cpp
  renderers/csv.cpp renderers/flame_graph.cpp renderers/html.cpp renderers/junit.cpp renderers/markdown.cpp
  renderers/terminal.cpp)
target_include_directories(percycle_reports PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(percycle_reports PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
