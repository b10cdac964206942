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

set(full_report charts.cpp explanation_json.cpp full_html.cpp full_markdown.cpp full_text.cpp
                html_text.cpp page.cpp page_bloat.cpp)
target_sources(vramfit_report PRIVATE ${full_report})
vramfit_embed(vramfit_report report_style report.css)
# A report has a bounded number of rows, so optimising would only slow the build.
set_source_files_properties(${full_report} PROPERTIES COMPILE_OPTIONS -O0)
