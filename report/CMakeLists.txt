add_library(vramfit_report formula_text.cpp json.cpp labels.cpp rule_text.cpp text.cpp)
target_link_libraries(vramfit_report PUBLIC vramfit_formulas vramfit_rules PRIVATE nlohmann_json::nlohmann_json)
target_sources(vramfit_report PRIVATE json_values.cpp markdown_text.cpp text_layout.cpp)
