# Other libraries' futures, for scripts/peers. The target `peers` builds those that are installed.
add_custom_target(peers)

function(add_peer name)
  percycle_add_scenario(${name} SOURCES ${name}.cpp LIBRARIES ${ARGN}
    CONFIGS release DIRECTORY "${CMAKE_BINARY_DIR}/peers")
  add_dependencies(peers ${name}.plugins)
endfunction()

find_package(Boost CONFIG QUIET COMPONENTS thread)
if(Boost_FOUND)
  add_peer(boost Boost::thread)
else()
  message(NOTICE "Skipping Boost: Boost.Thread was not found (libboost-thread-dev).")
endif()

# Not find_package, which would mix the fmt and Boost of folly's prefix with the system's.
find_path(FOLLY_INCLUDE_DIR folly/futures/Future.h HINTS "$ENV{FOLLY_PREFIX}/include")
find_library(FOLLY_LIBRARY folly HINTS "$ENV{FOLLY_PREFIX}/lib")
find_library(FOLLY_GLOG_LIBRARY glog HINTS "$ENV{FOLLY_PREFIX}/lib")
find_library(FOLLY_FMT_LIBRARY fmt HINTS "$ENV{FOLLY_PREFIX}/lib")
if(FOLLY_INCLUDE_DIR AND FOLLY_LIBRARY AND FOLLY_GLOG_LIBRARY AND FOLLY_FMT_LIBRARY)
  add_library(folly_peer INTERFACE)
  target_include_directories(folly_peer SYSTEM INTERFACE ${FOLLY_INCLUDE_DIR})
  target_compile_definitions(folly_peer INTERFACE GLOG_USE_GLOG_EXPORT)
  target_link_libraries(folly_peer INTERFACE ${FOLLY_LIBRARY} ${FOLLY_GLOG_LIBRARY} ${FOLLY_FMT_LIBRARY})
  add_peer(folly folly_peer)
else()
  message(NOTICE "Skipping folly: it was not found. Set FOLLY_PREFIX to where it is installed.")
endif()
