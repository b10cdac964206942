add_library(vramfit_target
  allocator.cpp bounds.cpp bytes.cpp estimate.cpp ledger.cpp live.cpp peak.cpp target.cpp
  device_heap.cpp device_limits.cpp grid.cpp host_limit.cpp opencl_limits.cpp
  verdict.cpp walker.cpp walker_control.cpp walker_loops.cpp walker_pools.cpp)
target_link_libraries(vramfit_target PUBLIC vramfit_footprint PRIVATE nlohmann_json::nlohmann_json)

file(GLOB device_files CONFIGURE_DEPENDS devices/*.json)
vramfit_embed(vramfit_target devices ${device_files})
vramfit_embed(vramfit_target capabilities capabilities.json)
