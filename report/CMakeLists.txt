add_library(vramfit_report formula_text.cpp json.cpp labels.cpp rule_text.cpp text.cpp)
target_link_libraries(vramfit_report PUBLIC vramfit_formulas vramfit_rules PRIVATE nlohmann_json::nlohmann_json)
target_sources(vramfit_report PRIVATE json_values.cpp markdown_text.cpp text_layout.cpp)

target_sources(vramfit_report PRIVATE
  annotations.cpp
  change_json.cpp
  change_rows.cpp
  change_text.cpp
  github.cpp
  gitlab.cpp
  outline.cpp
  review_markdown.cpp
  sarif.cpp)
set_source_files_properties(sarif.cpp PROPERTIES
  COMPILE_DEFINITIONS VRAMFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(vramfit_report PRIVATE vramfit_plan)
