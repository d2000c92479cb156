find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

foreach(file IN ITEMS report.css report.js)
  file(READ renderers/${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"file(@text@)file\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS renderers/${file})
endforeach()

percycle_add_layer(model USES allocators PRIVATE nlohmann_json::nlohmann_json
  SOURCES files.cpp google_benchmark_reader.cpp google_benchmark_writer.cpp json_text.cpp merge.cpp metrics.cpp names.cpp
          patterns.cpp results.cpp results_json.cpp)
target_link_libraries(percycle_model PUBLIC fmt::fmt)
percycle_add_layer(documents USES model
  SOURCES cells.cpp explanation_section.cpp family_charts.cpp flat_table.cpp history_document.cpp profile_sections.cpp
          ratios.cpp results_document.cpp row_details.cpp row_tables.cpp shared_notes.cpp tail_section.cpp text.cpp
          verdict_document.cpp verdict_text.cpp wording.cpp)
percycle_add_layer(renderers USES documents
  SOURCES chart.cpp csv.cpp flame_graph.cpp html.cpp junit.cpp markdown.cpp terminal.cpp terminal_text.cpp)
target_include_directories(percycle_renderers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
