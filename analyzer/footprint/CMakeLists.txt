add_library(vramfit_footprint
  expr.cpp
  expr_conditions.cpp
  expr_operations.cpp
  expr_range.cpp
  expr_rewrite.cpp
  expr_text.cpp
  facts.cpp
  polynomial.cpp
  range.cpp
  witness.cpp)
target_link_libraries(vramfit_footprint PUBLIC fmt::fmt)
