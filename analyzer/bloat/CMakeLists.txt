add_library(vramfit_bloat
  comparison.cpp
  edits.cpp
  holdings.cpp
  idle.cpp
  pairing.cpp
  savings.cpp
  schedule.cpp
  sizing_steps.cpp
  timeline.cpp)
target_link_libraries(vramfit_bloat PUBLIC vramfit_target)
# The time goes into the estimates that it asks for.
target_compile_options(vramfit_bloat PRIVATE -O1)
