#include "driver/project/sources/listing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/command/raw_tokens.h"
#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;
using Kind = Definition::Kind;

void set_uses(Definition& definition, std::span<const Word> words) {
  for (const Word& word : words) {
    if (is_name(word.text)) definition.uses.push_back(word.text);
  }
  std::ranges::sort(definition.uses);
  definition.uses.erase(llvm::unique(definition.uses), definition.uses.end());
  definition.lines = {words.front().line, words.back().line};
}

/// Sorts the tokens into directives and code.
class DirectiveReader {
 public:
  explicit DirectiveReader(Listing& listing) : listing_(listing) {}

  /// Returns, for each word of the code, whether it counts towards the nesting of braces.
  std::vector<bool> read(const std::string& text) && {
    std::vector<Word> directive;
    const char* counted = text.data();
    unsigned line = 1;
    for (const RawToken& token : raw_tokens(text)) {
      const char* start = token.text.begin();
      line += std::count(std::exchange(counted, start), start, '\n');
      if (token.starts_line && !directive.empty()) read_directive(std::exchange(directive, {}));
      if (token.starts_directive() || !directive.empty()) {
        directive.push_back({token.text, line});
      } else {
        add_code({token.text, line});
      }
    }
    if (!directive.empty()) read_directive(directive);
    return std::move(nests_);
  }

 private:
  struct Open {
    std::size_t arm;
    int depth;  ///< Of braces, at the `#if`.
    /// An earlier arm opened or closed a brace, and this one would do so again.
    bool repeats = false;
  };

  void add_code(const Word& word) {
    const bool nests = llvm::none_of(open_, [&](const Open& each) {
      return each.repeats || listing_.arms[each.arm].condition == Arm::Condition{"0"};
    });
    if (nests) depth_ += (word.text == "{" ? 1 : 0) - (word.text == "}" ? 1 : 0);
    listing_.code.push_back(word);
    nests_.push_back(nests);
  }

  void read_directive(std::span<const Word> words) {
    const StringRef kind = words.size() > 1 ? words[1].text : "";
    if (kind == "define" && words.size() > 2) {
      Definition macro{Kind::Macro, {words[2].text}};
      set_uses(macro, words.subspan(2));
      listing_.definitions.push_back(std::move(macro));
    }
    const bool continues = (kind.starts_with("el") || kind == "endif") && !open_.empty();
    if (continues) listing_.arms[open_.back().arm].lines.last = words.front().line;
    if (continues && kind == "endif") return open_.pop_back();
    if (!continues && !kind.starts_with("if")) return;
    Arm arm{{words.back().line + 1, UINT32_MAX}, {}, {}};
    if (kind.ends_with("ndef")) arm.condition.emplace_back("!");
    if (kind.ends_with("def")) arm.condition.emplace_back("defined");
    for (const Word& word : words.subspan(kind == "else" ? words.size() : 2))
      arm.condition.push_back(word.text);
    if (!continues) open_.push_back({listing_.arms.size(), depth_});
    Open& open = open_.back();
    if (continues) {
      arm.earlier = listing_.arms[open.arm].earlier;
      arm.earlier.push_back(listing_.arms[open.arm].condition);
      open = {listing_.arms.size(), open.depth, depth_ != open.depth};
    }
    listing_.arms.push_back(std::move(arm));
  }

  Listing& listing_;
  std::vector<bool> nests_;
  std::vector<Open> open_;
  int depth_ = 0;
};

/// Cuts the code into definitions.
class DefinitionReader {
 public:
  DefinitionReader(Listing& listing, std::vector<bool> nests)
      : listing_(listing), code_(listing.code), nests_(std::move(nests)) {}

  void read() && {
    for (; at_ < code_.size(); ++at_) {
      const StringRef token = code_[at_].text;
      if (!nests_[at_]) continue;
      if (head_.empty()) start_ = at_;
      if (token == "{") {
        open_brace();
      } else if (token == "}") {
        close_scope();
      } else if (token == ";") {
        end_declaration();
      } else if (token == "(" || token == "[") {
        head_.push_back(token);
        skip_to(token == "(" ? ")" : "]");
        head_.emplace_back(code_[at_].text);
      } else if (token == "template" && next() == "<") {
        ++at_;
        skip_to(">");
        head_.push_back(token);
      } else if (token == ":" && !head_.empty() &&
                 has_any(head_.back(), {"public", "protected", "private"})) {
        head_.clear();
      } else {
        head_.push_back(token);
      }
    }
  }

 private:
  [[nodiscard]] StringRef next() const { return at_ + 1 < code_.size() ? code_[at_ + 1].text : ""; }

  /// From an opening bracket to the one that closes it.
  void skip_to(StringRef closing) {
    const StringRef opening = code_[at_].text;
    for (int depth = 1; depth > 0 && at_ + 1 < code_.size();) {
      const StringRef token = code_[++at_].text;
      if (!nests_[at_]) continue;
      depth += (token == opening ? 1 : 0) - (token == closing ? 1 : 0);
      if (closing == ">" && token == ">>") depth -= 2;
      if (closing == ">" && (token == ";" || token == "{")) break;
    }
  }

  [[nodiscard]] Tokens after_parameters() const {
    return Tokens(head_).drop_until([](StringRef token) { return token == ")"; });
  }

  /// Without attributes and the macros that stand for them, which may have arguments too.
  [[nodiscard]] std::vector<StringRef> plain_head() const {
    std::vector<StringRef> plain;
    for (std::size_t i = 0; i < head_.size(); ++i) {
      const bool is_call = i + 3 < head_.size() && head_[i + 1] == "(";
      const bool is_attribute =
          is_call && is_name(head_[i]) && is_name(head_[i + 3]) &&
          (head_[i].starts_with("__") || has_any(head_[i], {"alignas", "decltype"}) ||
           (head_[i] == head_[i].upper() && !has_any(head_[i + 3], {"const", "noexcept"})));
      if (is_attribute || (head_[i] == "[" && plain.empty())) {
        i += is_attribute ? 2 : 1;
      } else {
        plain.push_back(head_[i]);
      }
    }
    return plain;
  }

  void open_brace() {
    const std::vector<StringRef> head = plain_head();
    const bool has_value = has_any(head, {"="}) && !has_any(head, {"operator"});
    const bool has_parameters = has_any(head, {"("}) && !has_value;
    if (has_any(head, {"namespace"}) || (!head.empty() && head.back().starts_with("\""))) {
      scopes_.emplace_back();
      return head_.clear();
    }
    if (!has_parameters && !has_value && !has_any(head, {"enum"}) &&
        has_any(head, {"struct", "class", "union"}))
      return open_class(head);
    const bool is_member_value =
        has_any(after_parameters(), {":"}) && !has_any(head_.back(), {")", "}"});
    skip_to("}");
    if (!has_parameters || is_member_value) return head_.push_back("}");
    Definition& function = add(Kind::Function, {declared_name(head)});
    const auto name = llvm::find(head, StringRef(function.name()));
    const Tokens scope = Tokens(head).take_front(name - head.begin());
    function.gives_number = !has_any(scope, {"*", "void", "bool", "float", "double"}) &&
                            llvm::any_of(scope, [](StringRef word) {
                              return has_any(word, {"int", "long", "unsigned", "auto"}) ||
                                     word.contains_insensitive("size") ||
                                     (word.contains("int") && word.ends_with("_t"));
                            });
    if (has_any(scope.take_back(2), {"::"})) function.owner = class_in(scope);
  }

  /// The last name outside angle brackets, as `Grid` in `void Grid<T>::`.
  static StringRef class_in(Tokens tokens) {
    StringRef name;
    int depth = 0;
    for (const StringRef token : tokens.take_until([](StringRef each) { return each == ":"; })) {
      depth += token == "<" ? 1 : (token == ">" || token == ">>" ? -int(token.size()) : 0);
      if (depth <= 0 && is_name(token) && token != "final") name = token;
    }
    return has_any(name, {"struct", "class", "union"}) ? "" : name;
  }

  void open_class(Tokens head) {
    const StringRef name = class_in(head);
    add(Kind::Type, {name});
    scopes_.push_back({true, name, listing_.definitions.size()});
  }

  void close_scope() {
    head_.clear();
    if (scopes_.empty()) return;
    const Scope scope = scopes_.pop_back_val();
    if (!scope.is_class || !scope.name.empty() || !is_name(next())) return;
    // As in `typedef struct { ... } Plan;`.
    for (Definition& member : std::span(listing_.definitions).subspan(scope.first_member)) {
      if (member.kind == Kind::Field) member.owner = next();
    }
  }

  void end_declaration() {
    const std::vector<StringRef> head = plain_head();
    const auto value = llvm::find(head, "=");
    const Tokens declarator = Tokens(head).take_front(value - head.begin());
    const bool is_type = has_any(head, {"typedef", "using", "enum"});
    // A prototype counts only for its default arguments.
    const bool has_default = llvm::count_if(code_.subspan(start_, at_ - start_), [](Word word) {
                               return word.text == "=";
                             }) > llvm::count(head, "=");
    if (head.size() < 2 ||
        (!is_type && !has_default && has_any(declarator, {"(", "extern", "friend"})))
      return head_.clear();
    const bool is_field = !scopes_.empty() && scopes_.back().is_class && !has_any(head, {"static"});
    std::vector<std::string_view> names{declared_name(declarator)};
    const bool lists_names = has_any(head, {"enum"}) || !has_any(head, {"<", "(", "}"});
    for (std::size_t i = start_; lists_names && i + 1 < at_; ++i) {
      if (has_any(StringRef(code_[i].text), {",", "{"}) && is_name(code_[i + 1].text))
        names.push_back(code_[i + 1].text);
    }
    add(is_type ? Kind::Type : (is_field ? Kind::Field : Kind::Variable), std::move(names));
  }

  Definition& add(Kind kind, std::vector<std::string_view> names) {
    Definition& made = listing_.definitions.emplace_back(Definition{kind, std::move(names)});
    set_uses(made, code_.subspan(start_, at_ + 1 - start_));
    if (!scopes_.empty()) made.owner = scopes_.back().name;
    made.is_device_code = has_any(head_, {"__global__", "__device__", "__constant__"}) &&
                          !has_any(head_, {"__host__"});
    made.is_static = made.owner.empty() && has_any(head_, {"static"});
    head_.clear();
    return made;
  }

  struct Scope {
    bool is_class = false;
    StringRef name{};
    std::size_t first_member = 0;
  };

  Listing& listing_;
  std::span<const Word> code_;
  std::vector<bool> nests_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  std::vector<StringRef> head_;  ///< Of the current statement, without what is in brackets.
  llvm::SmallVector<Scope> scopes_;
};

}  // namespace

std::span<const Word> Listing::code_in(Lines lines) const {
  return {std::ranges::lower_bound(code, lines.first, {}, &Word::line),
          std::ranges::upper_bound(code, lines.last, {}, &Word::line)};
}

Listing listing_of(const std::string& text) {
  Listing listing;
  DefinitionReader(listing, DirectiveReader(listing).read(text)).read();
  return listing;
}

std::vector<Include> includes_in(std::string_view text) {
  std::vector<Include> includes;
  for (std::size_t at = 0; (at = text.find('#', at)) != std::string_view::npos; ++at) {
    const StringRef before = StringRef(text).take_front(at).rtrim(" \t");
    StringRef rest = StringRef(text).drop_front(at + 1).ltrim(" \t");
    if ((!before.empty() && before.back() != '\n') || !rest.consume_front("include")) continue;
    rest = rest.ltrim(" \t");
    if (rest.starts_with('<') || rest.starts_with('"'))
      includes.push_back({rest.slice(1, rest.find_first_of(">\"\n", 1)), rest.front() == '<', at});
  }
  return includes;
}

}  // namespace vramfit::project
