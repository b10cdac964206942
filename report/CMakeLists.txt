add_library(vramfit_report json.cpp labels.cpp text.cpp)
target_link_libraries(vramfit_report PUBLIC vramfit_rules PRIVATE nlohmann_json::nlohmann_json)
