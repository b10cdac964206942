#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace vramfit {

struct Location {
  std::string file;  ///< As the user would type it from the working directory. Empty if none.
  unsigned line = 0;
  unsigned column = 0;

  friend auto operator<=>(const Location&, const Location&) = default;
};

struct Frame {
  Location where;
  std::string function;  ///< The function that `where` lies in.
};

struct Element;

/// A call as its author thinks of it: outside libraries and allocation wrappers.
struct Site {
  Location where;
  std::string name;       ///< The buffer or variable that receives the result; may be empty.
  std::string size_text;  ///< The size as the source spells it; may be empty.
  std::string call;       ///< Such as `cudaMalloc`, or the library call that needs a temporary.
  /// Every call in user code on the way, innermost first, wrappers and `where` included.
  std::vector<Frame> path;
  std::shared_ptr<const Element> element{};  ///< Of a buffer; null where the source does not say.
  unsigned sizeofs = 0;    ///< How many factors of the size are a `sizeof`, over all wrappers.
  std::string spelling{};  ///< Of the user's innermost call, as `pool->take`.
  /// What keeps the buffer in the end, as `model.weights`. Empty where that is `name`.
  std::string owner{};

  /// What reports call the buffer. Fingerprints and comparisons go by `name`.
  [[nodiscard]] const std::string& title() const { return owner.empty() ? name : owner; }
};

/// Indexes `Footprint::sites`.
using SiteId = std::uint32_t;

}  // namespace vramfit
