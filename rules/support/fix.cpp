#include "rules/support/fix.h"

#include <algorithm>

namespace vramfit {

std::vector<LineChange> line_changes(const std::vector<TextEdit>& edits) {
  std::vector<LineChange> changes;
  for (auto edit = edits.begin(); edit != edits.end();) {
    LineChange change{{edit->where.file, edit->where.line, 1}, edit->line, {""}};
    const std::string& line = change.before;
    std::string text;
    std::size_t done = 0;
    for (; edit != edits.end() && edit->where.line == change.where.line &&
           edit->where.file == change.where.file;
         ++edit) {
      // A stored result may hold any numbers.
      const std::size_t start = std::clamp<std::size_t>(edit->where.column - 1, done, line.size());
      text += line.substr(done, start - done) + edit->text;
      done = std::min(start + edit->length, line.size());
    }
    for (const char letter : text + line.substr(done)) {
      if (letter == '\n') {
        change.after.emplace_back();
      } else {
        change.after.back() += letter;
      }
    }
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace vramfit
