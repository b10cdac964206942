add_library(vramfit_formulas explore.cpp initial_values.cpp simplify.cpp survey.cpp)
target_link_libraries(vramfit_formulas PUBLIC vramfit_target)
