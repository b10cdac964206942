#include "driver/changes/blame/size_cause.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/project/sources/words.h"

namespace vramfit::changes {
namespace {

using project::Word;

constexpr std::size_t most_statements = 200;

int nesting(const Word& word) { return (word.text == "(" ? 1 : 0) - (word.text == ")" ? 1 : 0); }

}  // namespace

SizeCauses::SizeCauses(project::SourceMap& map, const Edits& edits, const ChangeReach& reach)
    : map_(map), reach_(reach) {
  for (const Edit& edit : edits.all()) {
    if (edit.kind == Edit::Kind::Changed || edit.kind == Edit::Kind::Added)
      edits_[{map.id_of(edits.path_of(edit)), edit.at.line + 1}] = &edit;
  }
}

/// The words of the line, and of those that continue it.
SizeCauses::Statement SizeCauses::statement_at(const project::FileLine& place) {
  const std::span<const Word> rest = map_.listing(place.file).code_in({place.line, UINT32_MAX});
  std::size_t size = 0;
  for (int depth = 0; size < rest.size(); depth += nesting(rest[size++])) {
    const bool is_over =
        size > 0 && depth <= 0 && rest[size].line > rest[size - 1].line &&
        project::has_any(llvm::StringRef(rest[size - 1].text), {";", ",", "{", "}", ")"});
    if (is_over) break;
  }
  return {place.file, rest.first(size)};
}

std::vector<SizeCauses::Statement> SizeCauses::assignments_before(const Statement& use,
                                                                  const Reached* function,
                                                                  std::string_view name) {
  std::vector<Statement> found;
  const unsigned line = use.words.front().line;
  if (function == nullptr) return found;
  const std::span<const Word> code =
      map_.listing(use.file).code_in({function->definition->lines.first, line - 1});
  for (std::size_t i = code.size(); i-- > 1;) {
    if (code[i - 1].text != name) continue;
    const llvm::StringRef sign = code[i].text;
    // A call of a function is no declaration of it.
    const bool declares = (sign == "(" || sign == "{") && i >= 2 &&
                          (project::is_name(code[i - 2].text) || code[i - 2].text == ">");
    if (project::is_assignment(sign) || declares)
      found.push_back(statement_at({use.file, code[i].line}));
  }
  return found;
}

const Edit* SizeCauses::edit_in(const Statement& statement) const {
  if (statement.words.empty()) return nullptr;
  const auto found = edits_.lower_bound({statement.file, statement.words.front().line});
  return found != edits_.end() &&
                 found->first <= std::pair(statement.file, statement.words.back().line)
             ? found->second
             : nullptr;
}

const Edit* SizeCauses::in_calls(std::span<const project::FileLine> calls) {
  for (const project::FileLine& call : calls) {
    if (const Edit* edit = edit_in(statement_at(call))) return edit;
  }
  return nullptr;
}

const Edit* SizeCauses::behind(std::span<const project::FileLine> calls) {
  if (const Edit* edit = in_calls(calls)) return edit;
  std::vector<Statement> open;
  for (const project::FileLine& call : calls) open.push_back(statement_at(call));
  std::set<const Word*> seen;
  std::set<std::pair<const Reached*, std::string_view>> followed;
  for (std::size_t i = 0; i < std::min(open.size(), most_statements); ++i) {
    const Statement statement = open[i];
    if (statement.words.empty() || !seen.insert(statement.words.data()).second) continue;
    if (const Edit* edit = edit_in(statement)) return edit;
    const Reached* function = reach_.at({statement.file, statement.words.front().line});
    for (const Word& word : statement.words) {
      if (!project::is_name(word.text) || !followed.emplace(function, word.text).second) continue;
      llvm::append_range(open, assignments_before(statement, function, word.text));
      // A function on the way is among the calls, and is looked at there.
      const Reached* used = reach_.named(word.text);
      if (used != nullptr &&
          (used->definition->kind != project::Definition::Kind::Function ||
           used->definition->gives_number) &&
          llvm::none_of(calls, [&](const auto& call) { return reach_.at(call) == used; }))
        return used->cause;
    }
  }
  return nullptr;
}

}  // namespace vramfit::changes
