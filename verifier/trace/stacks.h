#pragma once

#include <map>

#include "analyzer/footprint/site.h"

namespace vramfit::verifier {

struct ReturnAddress {
  std::string module;
  std::uint64_t offset = 0;

  friend auto operator<=>(const ReturnAddress&, const ReturnAddress&) = default;
};

using CallStack = std::vector<ReturnAddress>;

/// Whose request a stack makes.
struct Owner {
  std::vector<Frame> frames;  ///< The program's own, innermost first.
  std::string library;        ///< Empty where the program itself asks.
};

/// Names the frames with binutils' `addr2line`, as far as their modules allow.
std::vector<Owner> owners_of(const std::vector<CallStack>& stacks);

}  // namespace vramfit::verifier
