#include "driver/project/programs/source_outline.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Demangle/Demangle.h>

#include <functional>

#include "analyzer/frontend/command/raw_tokens.h"
#include "analyzer/program/name_part.h"
#include "analyzer/support/signatures.h"
#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;

/// Whether the declaration, which a `;` ended, may be a variable that code initialises.
bool may_need_initialiser(Tokens statement) {
  if (statement.empty() ||
      has_any(statement.front(), {"typedef", "using", "template", "namespace", "static_assert"}) ||
      has_any(statement, {"constexpr", "__device__", "__constant__", "__global__"})) {
    return false;
  }
  if (has_any(statement.front(), {"struct", "class", "union", "enum"})) {
    return statement.size() > 2 && statement.back() != "{";
  }
  const Tokens value = statement.drop_until([](StringRef token) { return token == "="; });
  if (has_any(value, {"(", "new", "{"})) return true;
  const Tokens head =
      statement.take_until([](StringRef token) { return has_any(token, {"(", "=", "<"}); });
  return !has_any(head, {"extern", "void", "bool", "char", "short", "int", "long", "unsigned",
                         "float", "double", "size_t", "*"});
}

class Outliner {
 public:
  Outline read(llvm::ArrayRef<RawToken> tokens) && {
    while (!tokens.empty()) {
      const auto rest = tokens.drop_front().take_until(std::mem_fn(&RawToken::starts_line));
      if (tokens.front().starts_directive()) {
        read_directive(rest);
      } else {
        for (const RawToken& token : tokens.take_front(1 + rest.size())) read_code(token.text);
      }
      tokens = tokens.drop_front(1 + rest.size());
    }
    if (depth_ > 0 || scopes_ != 0 || parentheses_ != 0) trust_no_brace();
    end_statement();
    for (const auto* names : {&outline_.outer, &outline_.inner}) {
      outline_.names_gpu_api |= llvm::any_of(names->keys(), is_gpu_api_name);
    }
    return std::move(outline_);
  }

 private:
  void read_directive(llvm::ArrayRef<RawToken> tokens) {
    const StringRef kind = tokens.empty() ? "" : tokens.front().text;
    if (kind.starts_with("if")) ++conditions_;
    if (kind == "endif") --conditions_;
    for (const auto& [token, starts_line] : tokens) {
      if (kind == "include") outline_.names_gpu_api |= is_gpu_api_name(token.ltrim('"'));
      if (kind == "include" || !is_name(token)) continue;
      outline_.inner.insert(token);
      if (kind != "define") continue;
      outline_.outer.insert(token);
      outline_.in_macros.insert(token);
    }
  }

  /// An operator counts as its characters, since `>=` may end a type and start its value.
  void read_code(StringRef token) {
    const std::size_t step = token.ltrim("!%&*+-./:<=>^|").empty() ? 1 : token.size();
    for (; !token.empty(); token = token.drop_front(step))
      depth_ > 0 ? read_inner(token.take_front(step)) : read_outer(token.take_front(step));
  }

  void read_inner(StringRef token) {
    if (is_name(token)) outline_.inner.insert(token);
    if (token == "{") ++depth_;
    if (token == "}") --depth_;
  }

  void read_outer(StringRef token) {
    // The argument of a macro may hold whole declarations, such as those of a shader.
    if (token == ";" && parentheses_ == 0) return end_statement();
    if (token == "{") return open_brace();
    if (token == "}") {
      --scopes_;
      return end_statement();
    }
    if (is_name(token)) outline_.outer.insert(token);
    if (is_name(token) && (parentheses_ > 0 || has_value_)) outline_.inner.insert(token);
    const std::size_t count = statement_.size();
    if (token == "(" && parentheses_ == 0 && count > 0 && statement_.back() == "main" &&
        (count == 1 || statement_[count - 2] != ":")) {
      outline_.main = std::max(
          outline_.main, conditions_ > 0 ? Outline::Main::Conditional : Outline::Main::Certain);
    }
    if (token == "(") ++parentheses_;
    if (token == ")") --parentheses_;
    if (token == "=" && parentheses_ == 0 && !has_any(statement_, {"operator", "template"})) {
      has_value_ = true;
    }
    statement_.push_back(token);
  }

  void open_brace() {
    const bool is_linkage = statement_.size() >= 2 && statement_.back().starts_with("\"");
    if (is_linkage || has_any(statement_, {"namespace"})) {
      ++scopes_;
      return start_statement();
    }
    depth_ = 1;
    const bool is_function = !has_value_ && parentheses_ == 0 && has_any(statement_, {"("});
    if (!is_function) {
      statement_.emplace_back("{");
      return;
    }
    note_definition();
    outline_.may_run_at_startup |= has_any(statement_, {"constructor", "__constructor__"});
    start_statement();
  }

  void end_statement() {
    outline_.may_run_at_startup |= may_need_initialiser(statement_);
    const bool is_variable = has_value_ || !has_any(statement_, {"(", "{", "extern"});
    if (is_variable && !has_any(statement_, {"typedef", "using", "struct", "class"})) {
      note_definition();
    }
    start_statement();
  }

  void note_definition() {
    if (has_any(statement_, {"static", "inline", "__inline__", "__forceinline__", "constexpr"})) {
      return;
    }
    const StringRef name = declared_name(statement_);
    if (!name.empty()) outline_.definitions.insert(name);
  }

  void start_statement() {
    // A declaration has a type before its name, and a constructor its class.
    if (statement_.size() > 1 && statement_[1] == "(" && statement_[0] == statement_[0].upper()) {
      outline_.expands_outer_macro = outline_.may_run_at_startup = true;
    }
    statement_.clear();
    parentheses_ = 0;
    has_value_ = false;
  }

  /// The branches of an `#if` may each open a brace that is closed once.
  void trust_no_brace() {
    for (const StringRef name : outline_.inner.keys()) outline_.outer.insert(name);
    for (const StringRef name : outline_.outer.keys()) outline_.inner.insert(name);
    if (outline_.outer.contains("main")) {
      outline_.main = std::max(outline_.main, Outline::Main::Conditional);
    }
    outline_.may_run_at_startup = true;
  }

  Outline outline_;
  std::vector<StringRef> statement_;  ///< A `{` in it stands for a whole body.
  int depth_ = 0;                     ///< Of braces, but for those that `scopes_` counts.
  int scopes_ = 0;                    ///< Namespaces and linkage blocks.
  int parentheses_ = 0;
  int conditions_ = 0;
  bool has_value_ = false;
};

}  // namespace

Outline outline_of(StringRef text) { return Outliner().read(raw_tokens(text.str())); }

std::string source_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::string text =
      name_part(symbol, &Demangler::getFunctionBaseName).value_or(llvm::demangle(symbol));
  // Such as `vtable for grid::Field<float>`, `~Field`, or `operator new`.
  StringRef name = text;
  if (name.starts_with("operator") && !is_name_letter(name.substr(8).str()[0])) return "operator";
  const std::string plain = without_template_arguments(text);
  name = plain;
  name = name.substr(name.find_last_of(" :~") + 1);
  name.consume_front("__device_stub__");
  return name.str();
}

}  // namespace vramfit::project
