#pragma once

#include <functional>
#include <map>

#include "analyzer/frontend/fortran/hlfir.h"
#include "analyzer/frontend/fortran/unit.h"

namespace vramfit::fortran {

/// Numbers the locations of a text. LLVM keeps a line through every pass, so a place's number
/// stands in for the line, and all that an operation becomes still leads back to its `Place`.
class Places {
 public:
  explicit Places(std::function<std::string(StringRef)> user_path)
      : user_path_(std::move(user_path)) {}

  /// The first location in `text`.
  [[nodiscard]] Location read(StringRef text);
  /// `line`, with a number for each of its locations.
  std::string renumber(StringRef line);
  /// Returns the location that leads to it.
  std::string add(Place place);
  std::vector<Place> take() { return std::move(places_); }

 private:
  std::function<std::string(StringRef)> user_path_;
  llvm::StringMap<std::string> paths_;
  llvm::StringMap<size_t> numbers_;
  std::vector<Place> places_;
};

}  // namespace vramfit::fortran
