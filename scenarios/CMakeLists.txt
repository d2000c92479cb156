# Each configuration brings its own optimisation flags.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_CXX_FLAGS_${build_type} "")

foreach(question IN ITEMS)
  percycle_add_scenario(${question} SOURCES ${question}.cpp LIBRARIES percycle::completion)
endforeach()
