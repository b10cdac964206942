#pragma once

// What the text of a C, C++ or CUDA file shows without a preprocessor: its includes, its
// conditional branches, and each definition with the names that it uses. It is quick enough for a
// whole repository, and only decides what is worth compiling.
//
//   constexpr int halo = 2;                     a variable `halo`, lines 1 to 1
//   void Grid::make(int n) {                    a function `make` of `Grid`, lines 2 to 4,
//     cudaMalloc(&u, 8 * (n + halo));           which uses `cudaMalloc`, `halo`, `n` and `u`
//   }

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vramfit::project {

/// They count from 1, and both ends are included.
struct Lines {
  unsigned first = 0;
  unsigned last = 0;

  [[nodiscard]] bool contains(unsigned line) const { return first <= line && line <= last; }
};

struct Word {
  std::string_view text;
  unsigned line = 0;
};

struct Definition {
  /// A `Type` is a class's head, an enumeration or an alias. A class's members are apart from it.
  enum class Kind : std::uint8_t { Function, Macro, Variable, Type, Field };
  Kind kind = Kind::Variable;
  std::vector<std::string_view> names{};  ///< Several for an enumeration, and for `int a, b`.
  std::string_view owner{};               ///< Its class.
  Lines lines{};
  std::vector<std::string_view> uses{};  ///< Sorted.
  bool is_device_code = false;           ///< The host cannot call it.
  bool is_static = false;
  bool gives_number = false;  ///< A function whose result may be a size.

  [[nodiscard]] std::string_view name() const { return names.empty() ? "" : names.front(); }
  [[nodiscard]] bool has_use(std::string_view name) const {
    return std::ranges::binary_search(uses, name);
  }
};

struct Include {
  std::string_view name;
  bool is_angled = false;
  std::size_t offset = 0;  ///< In the text.
};

/// One arm of an `#if`.
struct Arm {
  using Condition = std::vector<std::string_view>;
  Lines lines;
  Condition condition;             ///< As in `#if`. Empty for `#else`.
  std::vector<Condition> earlier;  ///< Of the arms before it, which must be false.
};

/// Its views point into the text that it was made from.
struct Listing {
  std::vector<Definition> definitions;
  std::vector<Arm> arms;
  std::vector<Word> code;  ///< All that is outside directives and comments.

  [[nodiscard]] std::span<const Word> code_in(Lines lines) const;
};

Listing listing_of(const std::string& text);
/// Much quicker than a listing.
std::vector<Include> includes_in(std::string_view text);

}  // namespace vramfit::project
