add_library(vramfit_rules
  allocation_too_large.cpp device_overcommit.cpp incomplete_analysis.cpp phrases.cpp rules.cpp)
target_link_libraries(vramfit_rules PUBLIC vramfit_target)
