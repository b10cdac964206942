#include "analyzer/frontend/repair/repair.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/repair/scopes.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/strings.h"

namespace vramfit {
namespace {

namespace tok = clang::tok;
using llvm::StringRef;
using Lines = std::vector<std::string>;

/// Ends each line that a repair added.
constexpr StringRef own_line_tag = " // vramfit repair";

/// Changes to one file. Removed text turns into spaces, so offsets hold until the end.
struct FileEdit {
  std::string text;
  std::map<unsigned, std::string, std::greater<>> insertions;

  void blank(size_t begin, size_t end) {
    for (size_t i = begin; i < std::min(end, text.size()); ++i) {
      if (text[i] != '\n' && text[i] != '\r') text[i] = ' ';
    }
  }
};

std::string as_literal(StringRef text) {
  std::string result = "\"";
  llvm::raw_string_ostream(result).write_escaped(text) << '"';
  return result;
}

bool can_skip_body(const clang::FunctionDecl& function) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  return is_device_only(function) && !function.isConstexpr() &&
         !function.getDeclaredReturnType()->getContainedDeducedType() &&
         !(method && method->getParent()->isLambda());
}

struct Drop {
  SourceRegion region;
  const CompileError* error = nullptr;
  size_t token = 0;
};

class Repairer {
 public:
  Repairer(clang::ASTContext& context, const Transcript& transcript, Repairs& repairs)
      : context_(context),
        sources_(context.getSourceManager()),
        transcript_(transcript),
        repairs_(repairs),
        syntax_(transcript.tokens),
        scopes_(context, transcript.tokens, syntax_) {}

  bool run() {
    if (!syntax_.has_balanced_braces()) return false;
    const auto skipped_before = repairs_.skipped_bodies;
    std::vector<Drop> drops;
    // Clang names an instantiation for its first error only, so blame a whole header last.
    const bool blames_headers =
        llvm::all_of(transcript_.errors, [](const auto& error) { return error.is_at_include; });
    for (const CompileError& error : transcript_.errors) {
      if (error.is_at_include && !blames_headers) continue;
      if (error.place.isInvalid() || remove_directive(error)) continue;
      const std::optional<size_t> token = scopes_.token_at(error.place);
      if (!token || skip_device_body(*token, error, skipped_before) ||
          forget_address(*token, error) || keep_signature(*token, error))
        continue;
      if (const auto region = region_to_drop(*token)) drops.push_back({*region, &error, *token});
    }
    // The outermost of nested regions wins, and within one region the first error.
    llvm::sort(drops, [](const Drop& a, const Drop& b) {
      return std::tie(a.region.begin, b.region.end, a.error) <
             std::tie(b.region.begin, a.region.end, b.error);
    });
    size_t done = 0;
    for (const Drop& drop : drops) {
      if (drop.region.begin < done) continue;
      done = drop.region.end;
      apply(drop);
    }
    for (auto& [path, edit] : edits_) {
      for (const auto& [offset, text] : edit.insertions) edit.text.insert(offset, text);
      repairs_.texts[path] = std::move(edit.text);
    }
    return !edits_.empty() || repairs_.skipped_bodies != skipped_before;
  }

 private:
  FileEdit& edit_of(clang::FileID file) {
    const auto [entry, is_new] =
        edits_.try_emplace(sources_.getFileEntryRefForID(file)->getName().str());
    if (is_new) entry->second.text = sources_.getBufferData(file);
    return entry->second;
  }

  /// A repair leads to further errors, which say little without the one that started it.
  [[nodiscard]] std::string reason(const CompileError& error) const {
    const std::string text = explain(error, transcript_, sources_);
    const bool follows = repairs_.rounds > 0 && transcript_.missing_headers.empty();
    return follows ? fmt::format("{}; the first error is {}", text, repairs_.first_error) : text;
  }

  [[nodiscard]] std::string cause(const CompileError& error, std::string_view subject) const {
    std::string what = fmt::format("{} that did not compile ({})", subject, reason(error));
    const std::vector<std::string> headers = headers_missed_by(error, transcript_, sources_);
    if (!headers.empty()) repairs_.missing_headers[what] = headers.back();
    return what;
  }

  void note_device_error(const clang::NamedDecl& function, const CompileError& error) {
    const Location where = location_of(error.place, sources_);
    repairs_.device_errors.push_back(
        {function.getNameAsString(),
         fmt::format("{}:{}: {}", where.file, where.line, reason(error))});
  }

  void omit(const CompileError& error, std::string_view subject, bool chooses_code = false) {
    repairs_.omissions.push_back(
        {location_of(error.place, sources_), cause(error, subject), chooses_code});
  }

  /// For `#error`, a condition that cannot be evaluated, and a library header that is broken.
  bool remove_directive(const CompileError& error) {
    const auto [file, offset] = sources_.getDecomposedExpansionLoc(error.place);
    const StringRef text = sources_.getBufferData(file);
    const auto continues = [&](size_t end) {
      return text.take_front(end).rtrim('\r').ends_with("\\");
    };
    size_t begin = text.rfind('\n', offset);
    while (begin != StringRef::npos && continues(begin)) begin = text.rfind('\n', begin);
    size_t end = text.find('\n', offset);
    while (end != StringRef::npos && continues(end)) end = text.find('\n', end + 1);
    StringRef line = StringRef(without_bom(text.slice(begin + 1, end))).ltrim(" \t");
    if (!line.consume_front("#")) return false;
    const size_t hash = line.data() - text.data() - 1;
    const StringRef directive = line.ltrim().take_while(llvm::isAlpha);
    if (directive == "pragma" && line.contains("omp ") && scopes_.token_at(error.place) &&
        !scopes_.bodies_around(*scopes_.token_at(error.place)).empty()) {
      return false;
    }
    FileEdit& edit = edit_of(file);
    if (edit.text[hash] != '#') return true;
    edit.blank(hash, end);
    if (directive.starts_with("if")) edit.insertions[hash] = "#if 0";
    if (directive.starts_with("elif")) edit.insertions[hash] = "#elif 0";
    if (directive != "pragma") {
      omit(error, fmt::format("an `#{}` line", directive.str()), directive.contains("if"));
    } else if (line.contains("acc") || line.contains("target") || line.contains("requires")) {
      // It may have put data on the GPU, or taken it off.
      omit(error, "a directive", line.contains("exit"));
    }
    return true;
  }

  bool skip_device_body(size_t token, const CompileError& error,
                        const decltype(Repairs::skipped_bodies)& skipped_before) {
    const std::vector<FunctionBody> bodies = scopes_.bodies_around(token);
    for (const FunctionBody& body : llvm::reverse(bodies)) {
      std::pair key(location_of(body.function->getLocation(), sources_),
                    body.function->getNameAsString());
      if (can_skip_body(*body.function) && !skipped_before.contains(key)) {
        if (repairs_.skipped_bodies.insert(std::move(key)).second)
          note_device_error(*body.function, error);
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_own(size_t token) const {
    const Token& at = syntax_.at(token);
    return sources_.getBufferData(at.file).substr(at.begin).split('\n').first.ends_with(
        own_line_tag);
  }

  /// A mark may name a variable that a later round drops. Nothing can read that one any more.
  bool forget_address(size_t token, const CompileError& error) {
    if (!error.is_unknown_name || !is_own(token) ||
        syntax_.at(token - 2).name != "__builtin_addressof") {
      return false;
    }
    const Token& comma = syntax_.at(token - 3);
    edit_of(comma.file).blank(comma.begin, syntax_.at(token + 1).end);
    return true;
  }

  /// Makes a missing header's type in a signature an incomplete one, so that the function keeps the
  /// statements that do not use it. A parameter by value becomes a reference.
  bool keep_signature(size_t token, const CompileError& error) {
    const std::optional<size_t> parenthesis = syntax_.parent(token);
    if (!error.is_unknown_name || !context_.getLangOpts().CPlusPlus || is_own(token) ||
        transcript_.missing_headers.empty() || !scopes_.bodies_around(token).empty() ||
        !parenthesis || !syntax_.is(*parenthesis, tok::l_paren) ||
        !syntax_.is(token, tok::identifier) || syntax_.is(token - 1, tok::coloncolon))
      return false;
    SourceRegion type{token, token + 1};
    std::string name = syntax_.at(token).name.str();
    for (; syntax_.is(type.end, tok::coloncolon) && syntax_.is(type.end + 1, tok::identifier);
         type.end += 2)
      name += "_" + syntax_.at(type.end + 1).name.str();
    const size_t next = type.end + (syntax_.is(type.end, tok::kw_const) ? 1 : 0);
    const bool is_by_value = syntax_.is(next, tok::identifier) && next == type.end;
    if (!syntax_.has_own_text(type) ||
        !(is_by_value || syntax_.is(next, tok::star) || syntax_.is(next, tok::amp) ||
          syntax_.is(next, tok::greater)))
      return false;
    if (kept_.insert({syntax_.at(token).file, syntax_.at(token).begin}).second)
      replace(type, {fmt::format("struct {}_missing{}", name, is_by_value ? " const&" : "")});
    return true;
  }

  /// A variable that was kept may lose its type in a later round, and is then dropped as any other.
  [[nodiscard]] bool is_refused_mark(const Drop& drop) const {
    return is_own(drop.token) &&
           !(drop.error->is_unknown_name && !scopes_.declared_in(drop.region).empty());
  }

  [[nodiscard]] std::optional<SourceRegion> region_to_drop(size_t token) const {
    std::vector<SourceRegion> candidates;
    const std::vector<FunctionBody> bodies = scopes_.bodies_around(token);
    if (repairs_.drops_bodies && !bodies.empty() && !is_own(token)) {
      const size_t brace = bodies.back().brace;
      const SourceRegion body{brace + 1, syntax_.skip(brace) - 1, SourceRegion::Kind::Body};
      if (body.contains(token) && syntax_.has_own_text(body)) return body;
    }
    for (const FunctionBody& body : bodies) {
      llvm::append_range(candidates, syntax_.statements_around(body.brace, token));
    }
    llvm::append_range(candidates, syntax_.declarations_around(token, scopes_.type_braces()));
    for (const SourceRegion& region : candidates) {
      const bool is_whole = region.kind == SourceRegion::Kind::Statement ||
                            region.kind == SourceRegion::Kind::Declaration;
      if (syntax_.has_own_text(region) && !syntax_.may_hold_case_label(region) &&
          (is_whole || !is_own(token)))
        return region;
    }
    return std::nullopt;
  }

  /// Each new line takes the number and the column of the region's first token.
  void replace(const SourceRegion& region, const Lines& lines) {
    for (size_t i = region.begin; i < region.end; ++i) {
      const Token& token = syntax_.at(i);
      const bool is_directive = token.kind == tok::annot_pragma_openmp;
      edit_of(token.file)
          .blank(token.begin, syntax_.at(is_directive ? syntax_.skip(i) - 1 : i).end);
    }
    const Token& first = syntax_.at(region.begin);
    const Location where = location_of(first.place, sources_);
    const std::string go_back = fmt::format("\n#line {}\n{:{}}", where.line, "", where.column - 1);
    std::string text;
    for (const std::string& line : lines) text += go_back + line + own_line_tag.str();
    if (!lines.empty()) edit_of(first.file).insertions[first.begin] = text + go_back;
  }

  /// A jump is not followed, so the run may as well end there: that keeps the lower bound true.
  [[nodiscard]] bool may_jump(const SourceRegion& region) const {
    for (size_t i = region.begin; i < region.end; ++i) {
      const StringRef name = syntax_.at(i).name;
      if (llvm::is_contained({"break", "continue", "goto", "throw", "longjmp", "__vramfit_exit"},
                             name) ||
          (name == "return" && i != region.begin)) {
        return true;
      }
      if (!llvm::is_contained({"exit", "_exit", "_Exit", "quick_exit"}, name)) continue;
      const Token& status = syntax_.at(i + 2 + syntax_.is(i + 2, tok::minus));
      const bool fails = status.kind == tok::numeric_constant &&
                         *sources_.getCharacterData(sources_.getSpellingLoc(status.place)) != '0';
      if (!fails) return true;
    }
    return false;
  }

  /// Statements that mark the drop and leave `__vramfit_choice` unknown.
  [[nodiscard]] Lines mark(const Drop& drop, std::set<std::string> addresses) const {
    const auto bodies = scopes_.bodies_around(drop.region.begin);
    if (llvm::any_of(bodies, [](const auto& body) { return is_device_only(*body.function); })) {
      addresses.clear();
    }
    addresses.insert("&__vramfit_choice");
    Lines lines{"int __vramfit_choice; __vramfit_choice = 0;",
                fmt::format("{}({}, {});", dropped_code_function,
                            as_literal(cause(*drop.error, "code")), llvm::join(addresses, ", "))};
    if (may_jump(drop.region)) lines.emplace_back("if (__vramfit_choice) __vramfit_exit(0);");
    return lines;
  }

  void enclose(const SourceRegion& region, std::string before, Lines lines, std::string after) {
    lines.insert(lines.begin(), std::move(before));
    lines.push_back(std::move(after));
    replace(region, lines);
  }

  /// Keeps a scalar, with an unknown value. Any other name becomes an error to use, so that the
  /// next round drops its uses and none of them binds to an outer namesake.
  std::string redeclare(const clang::NamedDecl& decl, std::set<std::string>& addresses) const {
    if (!decl.getIdentifier() ||
        !isa<clang::VarDecl, clang::BindingDecl, clang::TypedefNameDecl, clang::FunctionDecl>(
            decl)) {
      return "";
    }
    const std::string name = decl.getNameAsString();
    const auto* variable = dyn_cast<clang::VarDecl>(&decl);
    const clang::QualType type = variable ? variable->getType() : clang::QualType();
    if (variable && !decl.isInvalidDecl() && !type->containsErrors() && type->isScalarType() &&
        !type->getContainedDeducedType()) {
      addresses.insert("__builtin_addressof(" + name + ")");
      std::string text;
      llvm::raw_string_ostream stream(text);
      type.getUnqualifiedType().print(stream, context_.getPrintingPolicy(), name);
      return text + "; ";
    }
    addresses.erase("__builtin_addressof(" + name + ")");
    return fmt::format(
        "struct __vramfit_broken {} __attribute__((unavailable(\"its declaration was "
        "dropped\"))); ",
        name);
  }

  /// Keeps the inner call of an undefined `CHECK(call(...))`.
  bool salvage(const Drop& drop) {
    const size_t begin = drop.region.begin;
    const SourceRegion call{begin + 2, syntax_.skip(begin + 3)};
    const size_t close = syntax_.skip(begin + 1);
    if (drop.token != begin || !drop.error->is_unknown_name ||
        !syntax_.is(begin + 1, tok::l_paren) || !syntax_.is(call.begin, tok::identifier) ||
        !syntax_.is(call.begin + 1, tok::l_paren) ||
        (call.end + 1 != close && !syntax_.is(call.end, tok::comma)) ||
        close + 1 < drop.region.end || !syntax_.has_own_text(call) ||
        !scopes_.returns_status(syntax_.at(call.begin).name)) {
      return false;
    }
    const Drop rest{{call.end, drop.region.end}, drop.error, drop.token};
    replace({begin, call.begin}, {"{"});
    enclose(rest.region, ";", mark(rest, scopes_.addresses_in(rest.region)), "}");
    return true;
  }

  void drop_statement(const Drop& drop) {
    if (is_refused_mark(drop) && is_own(drop.region.begin)) return replace(drop.region, {";"});
    if (salvage(drop)) return;
    std::set<std::string> addresses = scopes_.addresses_in(drop.region);
    std::string declarations;
    for (const clang::NamedDecl* decl : scopes_.declared_in(drop.region)) {
      declarations += redeclare(*decl, addresses);
    }
    const bool returns = syntax_.is(drop.region.begin, tok::kw_return);
    if (returns) addresses.insert("&" + notes::result_placeholder.str());
    enclose(drop.region, declarations + "{", mark(drop, addresses), returns ? "return; }" : "}");
  }

  void drop_body(const Drop& drop) {
    std::set<std::string> addresses = scopes_.addresses_in(drop.region);
    addresses.insert("&" + notes::result_placeholder.str());
    enclose(drop.region, "{", mark(drop, addresses), "return; }");
  }

  void drop_declaration(const Drop& drop) {
    const auto declared = scopes_.declared_in(drop.region);
    const auto device_code = llvm::find_if(declared, [](const clang::NamedDecl* decl) {
      return decl->getAsFunction() && is_device_only(*decl->getAsFunction());
    });
    if (device_code == declared.end()) {
      omit(*drop.error, "a declaration");
    } else {
      note_device_error(**device_code, *drop.error);
    }
    replace(drop.region, {});
  }

  void apply(const Drop& drop) {
    const auto bodies = scopes_.bodies_around(drop.token);
    // Where a mark itself is refused, all that it stood for is in doubt.
    if (is_refused_mark(drop) &&
        llvm::none_of(bodies, [](const auto& body) { return is_device_only(*body.function); })) {
      omit(*drop.error, "code");
    }
    const auto marked = [&] { return mark(drop, scopes_.addresses_in(drop.region)); };
    switch (drop.region.kind) {
      case SourceRegion::Kind::Statement:
        return drop_statement(drop);
      case SourceRegion::Kind::Body:
        return drop_body(drop);
      case SourceRegion::Kind::Condition:
        return enclose(drop.region, "({", marked(), "__vramfit_choice; })");
      case SourceRegion::Kind::LoopHead:
        return enclose(drop.region, "; ({", marked(), "__vramfit_choice; });");
      case SourceRegion::Kind::Handler:
        return enclose(drop.region, "(...) { {", marked(), "}");
      case SourceRegion::Kind::Declaration:
        return drop_declaration(drop);
    }
  }

  clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  const Transcript& transcript_;
  Repairs& repairs_;
  Syntax syntax_;
  Scopes scopes_;
  std::map<std::string, FileEdit> edits_;
  std::set<std::pair<clang::FileID, unsigned>> kept_;  ///< Where a type was replaced.
};

}  // namespace

bool repair(clang::ASTContext& context, const Transcript& transcript, Repairs& repairs) {
  return Repairer(context, transcript, repairs).run();
}

}  // namespace vramfit
