add_library(vramfit_plan one_run.cpp plan_json.cpp planner.cpp sequence.cpp site_requests.cpp)
target_link_libraries(vramfit_plan PUBLIC vramfit_target nlohmann_json::nlohmann_json)
