#include "driver/project/setup/conditions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include <bit>
#include <functional>

#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;
/// Empty where it is not known.
using Number = std::optional<std::int64_t>;

constexpr std::size_t most_choices = 6;

Number number_in(StringRef text) {
  std::int64_t value = 0;
  return text.rtrim("uUlL").getAsInteger(0, value) ? Number() : value;
}

/// Evaluates logic and comparisons. Any other operator makes its operand unknown.
class ConditionValue {
 public:
  using Lookup = std::function<Number(StringRef name, bool only_whether)>;

  ConditionValue(const Arm::Condition& tokens, Lookup lookup)
      : rest_(tokens), lookup_(std::move(lookup)) {}

  Number value() && { return rest_.empty() ? 1 : joined("||"); }

 private:
  bool take(StringRef token) {
    if (rest_.empty() || StringRef(rest_.front()) != token) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  StringRef take() { return rest_.empty() ? "" : std::exchange(rest_, rest_.subspan(1)).front(); }

  Number joined(StringRef sign) {
    const bool is_or = sign == "||";
    Number left = is_or ? joined("&&") : comparison();
    while (take(sign)) {
      const Number right = is_or ? joined("&&") : comparison();
      const auto decides = [&](Number each) { return each && (*each != 0) == is_or; };
      if (decides(left) || decides(right)) {
        left = is_or;
      } else {
        left = left && right ? Number(!is_or) : Number();
      }
    }
    return left;
  }

  Number comparison() {
    Number left = operand();
    while (!rest_.empty() && !has_any(StringRef(rest_.front()), {"&&", "||", ")"})) {
      const StringRef sign = take();
      const Number right = operand();
      if (!left || !right || !has_any(sign, {"==", "!=", "<", "<=", ">", ">="})) {
        left.reset();
      } else if (*left == *right) {
        left = sign.ends_with("=") && sign != "!=";
      } else {
        left = sign == "!=" || sign.starts_with(*left < *right ? "<" : ">");
      }
    }
    return left;
  }

  Number operand() {
    if (take("!")) {
      const Number inner = operand();
      return inner ? Number(*inner == 0) : inner;
    }
    if (take("(")) {
      const Number inner = joined("||");
      take(")");
      return inner;
    }
    if (take("defined")) {
      const bool has_brackets = take("(");
      const Number answer = lookup_(take(), true);
      if (has_brackets) take(")");
      return answer;
    }
    const StringRef token = take();
    if (!take("(")) return is_name(token) ? lookup_(token, false) : number_in(token);
    while (!rest_.empty() && take() != ")") {
    }
    return {};
  }

  std::span<const std::string_view> rest_;
  Lookup lookup_;
};

}  // namespace

Macros macros_in(std::span<const std::string> flags) {
  Macros macros;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const StringRef flag = flags[i];
    if (!flag.starts_with("-D") && !flag.starts_with("-U")) continue;
    const StringRef text = flag.size() == 2 && i + 1 < flags.size() ? flags[++i] : flag.substr(2);
    const auto [name, value] = text.split('=');
    macros.erase(name.str());
    if (flag[1] == 'D') macros.emplace(name, text.contains('=') ? value : "1");
  }
  return macros;
}

Conditions::Conditions(SourceMap& map, FileId source, Macros macros)
    : map_(map), macros_(std::move(macros)) {
  for (const FileId id : map.with_headers(source)) {
    for (const Definition& each : map.listing(id).definitions) {
      if (each.kind == Definition::Kind::Macro) defined_in_text_.insert(each.name());
    }
  }
}

bool Conditions::is_builds_choice(std::string_view name) const {
  static const llvm::Regex of_a_library(
      "^(_[_A-Z]|M_|(CUB|THRUST|CCCL|C10|AT)_)|VERSION|MAJOR|MINOR|_(MAX|MIN)$|^(true|false)$");
  return is_name(name) && !defined_in_text_.contains(name) && !of_a_library.match(name) &&
         !project::is_for_other_build(name);
}

bool Conditions::is_off(const FileLine& place, const Macros& macros) const {
  const auto lookup = [&](StringRef name, bool only_whether) -> Number {
    if (const auto found = macros.find(name.str()); found != macros.end())
      return only_whether ? 1 : number_in(found->second);
    const bool is_absent = is_builds_choice(name) || name == "_MSC_VER" ||
                           (project::is_for_other_build(name) && !defined_in_text_.contains(name));
    return is_absent ? 0 : Number();
  };
  const auto holds = [&](const Arm::Condition& each) {
    return ConditionValue(each, lookup).value().value_or(0) != 0;
  };
  return llvm::any_of(map_.listing(place.file).arms, [&](const Arm& arm) {
    return arm.lines.contains(place.line) &&
           (ConditionValue(arm.condition, lookup).value() == 0 || llvm::any_of(arm.earlier, holds));
  });
}

std::vector<std::string> Conditions::choices_at(const FileLine& place) const {
  std::vector<std::string> names;
  const auto add = [&](const Arm::Condition& condition) {
    for (const std::string_view name : condition) {
      if (name != "defined" && is_builds_choice(name) && !llvm::is_contained(names, name) &&
          names.size() < most_choices)
        names.emplace_back(name);
    }
  };
  for (const Arm& arm : map_.listing(place.file).arms) {
    if (!arm.lines.contains(place.line)) continue;
    add(arm.condition);
    llvm::for_each(arm.earlier, add);
  }
  return names;
}

std::optional<Macros> Conditions::solve(const FileLine& place,
                                        std::span<const FileLine> kept) const {
  const std::vector<std::string> names = choices_at(place);
  for (int flips = 0; flips <= std::ssize(names); ++flips) {
    for (unsigned chosen = 0; chosen < 1U << names.size(); ++chosen) {
      if (std::popcount(chosen) != flips) continue;
      Macros macros = macros_;
      for (const auto& [i, name] : llvm::enumerate(names)) {
        if ((chosen >> i & 1U) == 0) continue;
        const auto [entry, is_new] = macros.try_emplace(name, "0");
        if (std::exchange(entry->second, "1") != "0") macros.erase(entry);
      }
      const auto goes_off = [&](const FileLine& each) { return is_off(each, macros); };
      if (!goes_off(place) && llvm::none_of(kept, goes_off)) return macros;
    }
  }
  return std::nullopt;
}

bool Conditions::is_for_other_build(const FileLine& place) const {
  const auto compares = [&](const Arm& arm) {
    return arm.lines.contains(place.line) && llvm::is_contained(arm.condition, "==");
  };
  return !solve(place, {}) && llvm::none_of(map_.listing(place.file).arms, compares);
}

std::vector<std::string> Conditions::turn_on(std::span<const FileLine> places) {
  const Macros before = macros_;
  std::vector<FileLine> kept;
  llvm::copy_if(places, std::back_inserter(kept),
                [&](const FileLine& each) { return !is_off(each); });
  for (const FileLine& place : places) {
    if (!is_off(place)) continue;
    if (std::optional<Macros> macros = solve(place, kept)) {
      macros_ = *std::move(macros);
      kept.push_back(place);
    }
  }
  std::vector<std::string> flags;
  for (const auto& macro : before) {
    if (!llvm::is_contained(macros_, macro)) flags.push_back("-U" + macro.first);
  }
  for (const auto& macro : macros_) {
    if (!llvm::is_contained(before, macro)) flags.push_back("-D" + macro.first);
  }
  return flags;
}

}  // namespace vramfit::project
