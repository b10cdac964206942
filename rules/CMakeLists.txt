add_library(vramfit_rules
  allocation_too_large.cpp device_overcommit.cpp incomplete_analysis.cpp phrases.cpp rules.cpp)
target_sources(vramfit_rules PRIVATE
  leak.cpp
  lifetimes.cpp
  managed_oversubscription.cpp
  mismatched_free.cpp
  over_budget.cpp
  piles.cpp
  pinned_overcommit.cpp
  rounding_waste.cpp
  size_mismatch.cpp
  size_overflow.cpp
  size_uninitialized.cpp
  unbounded_growth.cpp)
target_link_libraries(vramfit_rules PUBLIC vramfit_target)
