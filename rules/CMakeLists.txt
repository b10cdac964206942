add_library(vramfit_rules
  breaches.cpp constant_memory_limit.cpp heap_exhaustion.cpp heap_limit_clamped.cpp
  heap_limit_too_late.cpp heap_pointer_on_host.cpp local_memory_reservation.cpp
  shared_memory_limit.cpp
  allocation_too_large.cpp device_overcommit.cpp incomplete_analysis.cpp phrases.cpp rules.cpp)
target_sources(vramfit_rules PRIVATE
  address_space_limit.cpp
  cpu_bloat.cpp
  fingerprint.cpp
  host_overcommit.cpp
  idle_at_peak.cpp
  leak.cpp
  lifetimes.cpp
  managed_oversubscription.cpp
  mismatched_free.cpp
  opencl_findings.cpp
  over_budget.cpp
  peak_regression.cpp
  piles.cpp
  pinned_overcommit.cpp
  rounding_waste.cpp
  size_mismatch.cpp
  size_overflow.cpp
  size_uninitialized.cpp
  unbounded_growth.cpp
  unused_allocation.cpp)
target_link_libraries(vramfit_rules PUBLIC vramfit_bloat vramfit_target)
