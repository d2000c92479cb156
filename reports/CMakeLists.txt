find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(READ renderers/report.css stylesheet)
file(CONFIGURE OUTPUT stylesheet.inc CONTENT "R\"css(@stylesheet@)css\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS renderers/report.css)

percycle_add_layer(model USES allocators PRIVATE nlohmann_json::nlohmann_json
  SOURCES files.cpp google_benchmark_json.cpp json_text.cpp merge.cpp metrics.cpp patterns.cpp results.cpp results_json.cpp)
target_link_libraries(percycle_model PUBLIC fmt::fmt)
percycle_add_layer(documents USES model
  SOURCES explanation_section.cpp flat_table.cpp history_document.cpp profile_sections.cpp results_document.cpp
          shared_notes.cpp text.cpp verdict_document.cpp verdict_text.cpp wording.cpp)
percycle_add_layer(renderers USES documents
  SOURCES chart.cpp csv.cpp flame_graph.cpp html.cpp junit.cpp markdown.cpp terminal.cpp)
target_include_directories(percycle_renderers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
