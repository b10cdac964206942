#pragma once

#include <map>
#include <string>
#include <vector>

#include "driver/changes/git/source_lines.h"
#include "report/result/report.h"

namespace vramfit::changes {

/// The `NOLINT` comments of the files that findings lie in.
class Comments {
 public:
  /// Whether a comment on the finding's line, on the line before or around it names its rule.
  bool excuse(const Finding& finding);

 private:
  std::map<std::string, std::vector<SourceLine>> files_;
};

/// Moves the findings for which `chosen` holds, given their index, to `result.suppressed`.
void suppress(Result& result, SuppressedFinding::By by,
              const std::function<bool(std::size_t)>& chosen);

}  // namespace vramfit::changes
