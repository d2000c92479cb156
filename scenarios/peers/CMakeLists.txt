# Other libraries' futures and schedulers, for scripts/peers. The target `peers` builds those that are installed.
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

find_package(TBB CONFIG QUIET)
if(TBB_FOUND)
  add_peer(tbb TBB::tbb)
else()
  message(NOTICE "Skipping oneTBB: it was not found (libtbb-dev).")
endif()

find_path(ASIO_INCLUDE_DIR asio/post.hpp)
if(ASIO_INCLUDE_DIR)
  add_library(asio_peer INTERFACE)
  target_include_directories(asio_peer SYSTEM INTERFACE ${ASIO_INCLUDE_DIR})
  # Asio 1.22 does not know that clang has coroutines.
  target_compile_definitions(asio_peer INTERFACE ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)
  add_peer(asio asio_peer percycle::completion)
else()
  message(NOTICE "Skipping Asio: it was not found (libasio-dev).")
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
