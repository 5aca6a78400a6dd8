# The scheduler beside oneTBB and OpenMP. Only scripts/peers builds it.
find_package(TBB QUIET CONFIG)
if(TARGET TBB::tbb)
  add_executable(scheduler_peers EXCLUDE_FROM_ALL scheduler_peers.cpp)
  target_link_libraries(scheduler_peers PRIVATE numagauge_apps numagauge_early_mask TBB::tbb)
endif()
