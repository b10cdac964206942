#pragma once

// Which arms of `#if` a file's flags turn on, as far as the text can tell.

#include <map>
#include <optional>
#include <string>

#include "driver/project/sources/source_map.h"

namespace vramfit::project {

/// By name, with their values.
using Macros = std::map<std::string, std::string>;

/// Those that `-D` and `-U` leave defined.
Macros macros_in(std::span<const std::string> flags);

struct FileLine {
  FileId file = 0;
  unsigned line = 0;
};

/// The conditions in one source and its headers.
class Conditions {
 public:
  Conditions(SourceMap& map, FileId source, Macros macros);

  /// Only where that is sure: a macro that a header or the compiler may define is not known.
  [[nodiscard]] bool is_off(const FileLine& place) const { return is_off(place, macros_); }
  /// Whether no macro of the project's could turn it on, as under `#if 0` or `#ifdef _WIN32`.
  [[nodiscard]] bool is_for_other_build(const FileLine& place) const;
  /// Turns on as many of the lines as can be on together, the first ones first, and none that is on
  /// goes off. Returns the `-D` and `-U` flags that do so.
  std::vector<std::string> turn_on(std::span<const FileLine> places);

 private:
  [[nodiscard]] bool is_off(const FileLine& place, const Macros& macros) const;
  [[nodiscard]] bool is_builds_choice(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> choices_at(const FileLine& place) const;
  /// The fewest macros to flip so that `place` and all of `kept` are on.
  [[nodiscard]] std::optional<Macros> solve(const FileLine& place,
                                            std::span<const FileLine> kept) const;

  SourceMap& map_;
  Macros macros_;
  std::set<std::string_view> defined_in_text_;
};

}  // namespace vramfit::project
