#pragma once

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string_view>

#include "analyzer/exec/entry/input_book.h"

namespace vramfit {

/// Computes a printed formula as docs/reference/results.md defines it, with none of the analyzer's
/// code.
class FormulaReader {
 public:
  FormulaReader(std::string_view text, const InputValues& inputs) : rest_(text), inputs_(inputs) {}

  Integer read() && {
    const Integer value = choice();
    if (!rest_.empty()) throw std::invalid_argument("cannot read " + std::string(rest_));
    return value;
  }

 private:
  bool take(std::string_view token) {
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  Integer choice() {
    const Integer left = comparison();
    if (take(" or ")) return choice() | left;
    if (take(" and ")) return choice() & left;
    if (!take(" ? ")) return left;
    const Integer if_true = choice();
    take(" : ");
    const Integer if_false = choice();
    return left != 0 ? if_true : if_false;
  }

  Integer comparison() {
    const Integer left = sum();
    if (take(" < ")) return left < sum() ? 1 : 0;
    if (take(" > ")) return left > sum() ? 1 : 0;
    if (take(" >= ")) return left >= sum() ? 1 : 0;
    if (take(" == ")) return left == sum() ? 1 : 0;
    if (take(" != ")) return left != sum() ? 1 : 0;
    return left;
  }

  Integer sum() {
    for (Integer value = take("-") ? -product() : product();;) {
      if (take(" + ")) {
        value += product();
      } else if (take(" - ")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  Integer product() {
    for (Integer value = power();;) {
      const bool is_remainder = take(" % ");
      if (is_remainder || take("/")) {
        const Integer divisor = power();
        const Integer quotient = divisor == 0 ? 0 : floor_div(value, divisor);
        value = is_remainder ? value - quotient * divisor : quotient;
      } else if (take("*")) {
        value *= power();
      } else {
        return value;
      }
    }
  }

  Integer power() {
    const Integer base = atom();
    if (!take("^")) return base;
    Integer value = 1;
    for (Integer times = atom(); times > 0; --times) value *= base;
    return value;
  }

  Integer atom() {
    const auto* end = std::ranges::find_if_not(rest_, [](char c) { return std::isalnum(c) != 0; });
    const std::string word(rest_.begin(), end);
    take(word);
    if (!take("(")) return std::isdigit(word.at(0)) != 0 ? std::stoll(word) : inputs_.at(word);
    Integer value = choice();
    while (take(", "))
      value = word == "max" ? std::max(value, choice()) : std::min(value, choice());
    take(")");
    if (word == "int32") return static_cast<std::int32_t>(value);
    if (word == "uint32") return static_cast<std::uint32_t>(value);
    if (word == "int64") return static_cast<std::int64_t>(value);
    return word == "uint64" ? static_cast<std::uint64_t>(value) : value;
  }

  std::string_view rest_;
  const InputValues& inputs_;
};

}  // namespace vramfit
