# A layer's headers are reached through a link in a folder of its own. So "FOLDER/file.hpp" compiles only in the
# targets that use that layer, and the architecture cannot erode unnoticed.
function(percycle_expose target path)
  get_filename_component(folder ${path} NAME)
  set(headers ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${path} ${headers}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${headers})
endfunction()

# percycle_add_layer(FOLDER SOURCES ... [USES layers...] [PRIVATE libraries...]) makes percycle_FOLDER.
function(percycle_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATE")
  list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
  list(TRANSFORM arg_USES PREPEND percycle_)
  add_library(percycle_${folder} STATIC ${arg_SOURCES})
  percycle_expose(percycle_${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  target_link_libraries(percycle_${folder} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  # Its files instantiate the same templates, so compiling them together halves the first build.
  set_target_properties(percycle_${folder} PROPERTIES UNITY_BUILD ${PERCYCLE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()
