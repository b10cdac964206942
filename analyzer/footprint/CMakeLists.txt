add_library(vramfit_footprint range.cpp expr.cpp expr_operations.cpp expr_rewrite.cpp expr_text.cpp)
target_link_libraries(vramfit_footprint PUBLIC fmt::fmt)
