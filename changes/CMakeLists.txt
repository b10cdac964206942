add_library(vramfit_changes
  baseline.cpp
  blame.cpp
  cause_search.cpp
  compare.cpp
  edits.cpp
  formula_value.cpp
  git.cpp
  growth.cpp
  line_diff.cpp
  matching.cpp
  renames.cpp
  revision.cpp
  source_lines.cpp
  stored_json.cpp
  stored_results.cpp
  suppression.cpp)
target_link_libraries(vramfit_changes
  PUBLIC vramfit_project vramfit_report
  PRIVATE nlohmann_json::nlohmann_json)
