include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/percycleTargets.cmake")
if(TARGET percycle::scenario)
  include("${CMAKE_CURRENT_LIST_DIR}/PercycleScenario.cmake")
endif()
