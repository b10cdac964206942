#include <fmt/format.h>

#include <algorithm>

#include "analyzer/support/strings.h"
#include "driver/pipeline/fixes/drafts.h"

namespace vramfit::pipeline {
namespace {

using Index = SourceText::Index;

bool names_release(std::string_view function) {
  const std::string name = lower_case(function);
  return std::ranges::any_of(
      std::array{"free", "destroy", "release", "delete"},
      [&](const char* word) { return name.find(word) != std::string::npos; });
}

bool is_variable(const SourceText& source, Index index, std::string_view name) {
  return source[index] == name && !source.is_any(index - 1, {".", "->", "::"});
}

bool mentions(const SourceText& source, Index first, Index last, std::string_view name) {
  for (Index i = first; i <= last; ++i) {
    if (is_variable(source, i, name)) return true;
  }
  return false;
}

bool has_word(const SourceText& source, Index first, Index end,
              std::initializer_list<std::string_view> words) {
  for (Index i = first; i < end; i = std::max(i, source.partner(i)) + 1) {
    if (source.is_any(i, words)) return true;
  }
  return false;
}

/// The `(` or `[` around a token of a statement, or -1.
Index bracket_around(const SourceText& source, Index index) {
  for (Index i = index - 1; i >= source.statement_start(index); --i) {
    if (source.partner(i) > index) return i;
  }
  return -1;
}

/// Releases a local pointer wherever the block that it is used in is left.
class ScopeRelease {
 public:
  ScopeRelease(const SourceText& source, Index request, Index block, const Remedy& remedy)
      : source_(source),
        request_(request),
        block_(block),
        end_(source.partner(block)),
        remedy_(remedy),
        release_(fmt::format("{}({});", remedy.call, remedy.buffer)) {}

  /// Empty where a release could come too early or twice.
  std::vector<TextEdit> run() && {
    if (end_ <= block_ || source_.has_condition(request_, end_)) return {};
    const Index start = after_request();
    for (Index i = start; i < end_; ++i) {
      if (source_[i] == "goto") return {};
      if (is_variable(source_, i, remedy_.buffer)) note_mention(i);
      if (source_.is_any(i, {"return", "throw", "continue", "break"}) && leaves(i) &&
          !release_before(i))
        return {};
    }
    // Without a sign of what becomes of it on the other paths, a callee may keep it.
    if (remedy_.is_always ? is_handed_on_ : settled_.empty() && !is_handed_on_) return {};
    if (remedy_.is_always && !is_settled(end_ - 1) && !has_left_) release_at_end();
    return std::move(edits_);
  }

 private:
  /// Past the statement of the request, and the test of whether it failed.
  [[nodiscard]] Index after_request() const {
    const auto past = [&](Index index) {
      const Index end = source_.statement_end(index);
      return (source_[end] == "{" ? source_.partner(end) : end) + 1;
    };
    const Index next = past(request_);
    if (source_[next] != "if") return next;
    const Index start = source_.statement_start(request_);
    const Index condition_end = source_.partner(next + 1);
    bool tests_it = mentions(source_, next, condition_end, remedy_.buffer);
    for (Index i = next; i < condition_end; ++i)
      tests_it = tests_it || source_.is_any(i, {"cudaGetLastError", "cudaPeekAtLastError"});
    for (Index i = start; i < next; ++i) {
      tests_it =
          tests_it || (source_[i + 1] == "=" && mentions(source_, next, condition_end, source_[i]));
    }
    return tests_it ? past(next) : next;
  }

  /// A lambda, an initialiser or the body of a macro is no plain block.
  [[nodiscard]] bool is_plain(Index brace) const {
    const Index start = source_.statement_start(brace);
    return start == brace || source_.is_any(start, {"if", "else", "for", "while", "do", "switch",
                                                    "case", "default", "try", "catch"});
  }

  void note_mention(Index index) {
    Index bracket = bracket_around(source_, index);
    const auto is_launch = [&] {
      return source_[bracket - 1] == ">" && source_[bracket - 2] == ">>";
    };
    while (bracket >= 0 && !source_.is_word(bracket - 1) && !is_launch())
      bracket = bracket_around(source_, bracket);
    const std::string_view callee = bracket >= 0 ? source_[bracket - 1] : "";
    const bool is_kept = std::ranges::any_of(
        std::array{"push", "emplace", "insert", "swap", "reset", "make_", "move"},
        [&](const char* word) { return callee.starts_with(word); });
    bool is_handed = is_kept || source_.is_any(index + 1, {"=", "+=", "-=", "++", "--"}) ||
                     source_[index - 1] == "&" || (callee.empty() && source_[index + 1] != "[") ||
                     callee == "return";
    // A call with a result to fill in may give another pointer to it.
    for (Index i = bracket; bracket >= 0 && i < source_.partner(bracket); ++i) {
      is_handed = is_handed || (source_[i + 1] == "&" && source_.is_any(i, {"(", ",", ")"}) &&
                                callee.find("Get") != std::string_view::npos);
    }
    for (Index brace = source_.block_of(index); brace > block_; brace = source_.block_of(brace))
      is_handed = is_handed || !is_plain(brace);
    is_handed_on_ = is_handed_on_ || is_handed;
    if (names_release(callee)) settled_.push_back(source_.block_of(index));
  }

  /// Whether a release or a new owner may have come on the way to `index`.
  [[nodiscard]] bool is_settled(Index index) const {
    return is_handed_on_ || std::ranges::any_of(settled_, [&](Index block) {
             return block < index && index <= source_.partner(block);
           });
  }

  [[nodiscard]] bool leaves(Index exit) const {
    const auto is_caught = [&](Index end) {
      const Index start = source_.statement_start(end);
      if (source_[exit] == "return") return false;
      if (source_[exit] == "throw") return has_word(source_, start, end, {"try"});
      return has_word(source_, start, end, {"for", "while", "do"}) ||
             (source_[exit] == "break" && has_word(source_, start, end, {"switch"}));
    };
    if (is_caught(exit)) return false;
    for (Index brace = source_.block_of(exit); brace > block_; brace = source_.block_of(brace)) {
      if (!is_plain(brace) || is_caught(brace)) return false;
    }
    return true;
  }

  /// False where the statement itself still needs the buffer.
  bool release_before(Index exit) {
    const Index end = source_.statement_end(exit);
    const bool is_alone = source_.statement_start(exit) == exit;
    has_left_ = has_left_ || (is_alone && source_.block_of(exit) == block_);
    if (is_settled(exit)) return true;
    if (mentions(source_, exit, end, remedy_.buffer)) return !remedy_.is_always;
    if (source_[end] != ";") return false;
    if (!is_alone) {
      edits_.push_back(source_.insert_before(exit, "{ " + release_ + " "));
      edits_.push_back(source_.insert_after(end, " }"));
    } else if (source_.starts_line(exit)) {
      edits_.push_back(source_.add_line_before(exit, source_.indent(exit) + release_));
    } else {
      edits_.push_back(source_.insert_before(exit, release_ + " "));
    }
    return true;
  }

  void release_at_end() {
    edits_.push_back(source_.starts_line(end_)
                         ? source_.add_line_before(end_, source_.indent(block_ + 1) + release_)
                         : source_.insert_before(end_, release_ + " "));
  }

  const SourceText& source_;
  Index request_;
  Index block_;
  Index end_;
  const Remedy& remedy_;
  std::string release_;
  std::vector<Index> settled_;  ///< The blocks in which it has been released so far.
  bool is_handed_on_ = false;
  bool has_left_ = false;
  std::vector<TextEdit> edits_;
};

/// The outermost block of statements around a token, or that it closes.
Index function_around(const SourceText& source, Index index) {
  Index body = -1;
  for (Index brace = source[index] == "}" ? source.partner(index) : source.block_of(index);
       source.opens_code(brace); brace = source.block_of(brace))
    body = brace;
  return body;
}

/// For a function that names the member and still misses it: `if (!p) cudaFree(p);`.
Drafts inverted_test(const SourceText& source, Index member, const Remedy& remedy) {
  const Index start = source.statement_start(member);
  const Index close = source.partner(start + 1);
  const std::string description = fmt::format("release `{}` where it is not null", remedy.buffer);
  if (source[start] != "if" || member > close) return {};
  if (source[start + 2] == "!" && member + 1 == close)
    return {{description, {source.replace(start + 2, start + 2, "")}}};
  if (source[member + 1] == "==" && source.is_any(member + 2, {"nullptr", "NULL", "0"}) &&
      member + 3 == close)
    return {{description, {source.replace(member + 1, member + 1, "!=")}}};
  return {};
}

/// The line that releases another member, written again for this one.
std::optional<TextEdit> mirrored_release(const SourceText& source, Index call,
                                         const Remedy& remedy) {
  const Index start = source.statement_start(call);
  const Index end = source.statement_end(call);
  const Index sibling = source.partner(call + 1) - 1;
  const Index block = source.block_of(call);
  if (!source.starts_line(start) || source.line(start) != source.line(end) || source[end] != ";" ||
      !source.starts_line(end + 1) || !source.is_word(sibling) || source[start] == "else" ||
      source[end + 1] == "else" || has_word(source, start, call, {"return", "="}))
    return std::nullopt;
  for (Index i = source.statement_start(block); i < block; ++i) {
    if (source[i] == source[sibling]) return std::nullopt;
  }
  std::vector<TextEdit> renamed;
  for (Index i = start; i < end; ++i) {
    if (i == call) renamed.push_back(source.replace(i, i, remedy.call));
    if (source[i] == source[sibling]) renamed.push_back(source.replace(i, i, remedy.buffer));
  }
  // What follows the statement on its line is a comment on the other member.
  TextEdit comment = source.insert_after(end, "");
  comment.length = comment.line.size();
  renamed.push_back(comment);
  return source.add_line_after(end, line_changes(renamed).front().after.front());
}

}  // namespace

std::optional<Index> declaration_of(const SourceText& source, std::string_view name, Index use) {
  for (Index i = use; source.opens_code(source.block_of(i)); --i) {
    if (source[i] == "}") i = source.partner(i);
    if (source[i] != name || !source.is_any(i + 1, {";", "=", ",", "{"}) ||
        bracket_around(source, i) >= 0)
      continue;
    Index before = i - 1;
    while (source.is_any(before, {"*", "const", "__restrict__"})) --before;
    const bool has_type = source.is_any(before, {",", ">"}) ||
                          (source.is_word(before) && !source.is_any(before, {"return", "else"}));
    if (!has_type) continue;
    const bool is_local = !has_word(source, source.statement_start(i), i,
                                    {"static", "extern", "thread_local", "return"});
    return is_local ? std::optional(i) : std::nullopt;
  }
  return std::nullopt;
}

Drafts scope_releases(const SourceText& source, Index request, const Remedy& remedy) {
  const auto declared = declaration_of(source, remedy.buffer, source.statement_end(request) - 1);
  if (!declared) return {};
  const Index scope = source.block_of(*declared);
  const Index block = source.block_of(request);
  const Index start = source.statement_start(request);
  const bool is_unconditional = !source.is_any(start, {"if", "else", "for", "while", "do"}) ||
                                (source[start] == "if" && request < source.partner(start + 1));
  const bool is_null_before =
      source[*declared + 1] == "=" && source.is_any(*declared + 2, {"nullptr", "NULL", "0"});
  const bool stays_in_block =
      block == scope ||
      (!mentions(source, *declared + 1, start - 1, remedy.buffer) &&
       !mentions(source, source.partner(block), source.partner(scope), remedy.buffer));
  if (!is_null_before && !(is_unconditional && stays_in_block)) return {};
  Fix fix{fmt::format("release `{}` with `{}`", remedy.buffer, remedy.call),
          ScopeRelease(source, request, is_unconditional && stays_in_block ? block : scope, remedy)
              .run()};
  return fix.edits.empty() ? Drafts() : Drafts{std::move(fix)};
}

Drafts member_releases(const SourceText& source, Index inside, const Remedy& remedy) {
  const Index body = function_around(source, inside);
  // One that is allocated on some paths only may hold anything on the others.
  if (body < 0 || !remedy.is_always) return {};
  const std::string description = fmt::format("release `{}` with `{}`", remedy.buffer, remedy.call);
  for (Index i = body; i < source.partner(body); ++i) {
    if (source[i] == remedy.buffer) return inverted_test(source, i, remedy);
  }
  for (Index i = source.partner(body); i > body; --i) {
    if (!source[i].starts_with("cudaFree") || source[i + 1] != "(") continue;
    if (const auto edit = mirrored_release(source, i, remedy)) return {{description, {*edit}}};
  }
  const Index end = source.partner(body);
  if (!has_word(source, source.statement_start(body), body, {"~"})) return {};
  const std::string release = fmt::format("{}({});", remedy.call, remedy.buffer);
  return {{description,
           {source.starts_line(end) && end > body + 1
                ? source.add_line_before(end, source.indent(body + 1) + release)
                : source.insert_before(end, release + " ")}}};
}

Drafts other_releases(const SourceText& source, Index call, const Remedy& remedy) {
  const std::string description = fmt::format("release `{}` with `{}`", remedy.buffer, remedy.call);
  for (Index i = call; source.line(i) == source.line(call); ++i) {
    const bool is_delete = source[i] == "delete";
    if (!is_delete && !source.is_any(i, {"free", "cudaFree", "cudaFreeHost", "cudaFreeArray"}))
      continue;
    const Index end = is_delete ? source.statement_end(i) : source.partner(i + 1);
    // A helper that releases whatever it is given is right for its other callers.
    bool names_buffer = false;
    for (Index each = i; each < end; ++each) names_buffer |= source[each] == remedy.buffer;
    if (!names_buffer || source.line(end) != source.line(i)) return {};
    if (!is_delete) {
      const Index first = source[i - 1] == "::" && source[i - 2] == "std" ? i - 2 : i;
      return {{description, {source.replace(first, i, remedy.call)}}};
    }
    const std::string operand = source.text(source[i + 1] == "[" ? i + 3 : i + 1, end - 1);
    return {
        {description, {source.replace(i, end - 1, fmt::format("{}({})", remedy.call, operand))}}};
  }
  return {};
}

}  // namespace vramfit::pipeline
