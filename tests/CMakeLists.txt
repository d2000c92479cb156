find_package(GTest REQUIRED)

add_subdirectory(completion)
if(PERCYCLE_HARNESS)
  add_subdirectory(harness)
endif()
