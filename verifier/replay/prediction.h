#pragma once

#include <array>
#include <filesystem>

#include "analyzer/plan/plan.h"

namespace vramfit::verifier {

/// The keys of a result's `peak`, and what libraries take for themselves.
enum class Peak : std::uint8_t { Device, Pinned, Managed, Arrays, Library };
inline constexpr std::array peak_names{"device", "pinned", "managed", "arrays", "library"};
Peak peak_of(plan::Memory memory);

/// A finding, as a result gives it.
struct Claim {
  std::string rule;
  std::string severity;
  std::string message;
  std::vector<Location> places;  ///< Its own, then the related ones.
};

/// What a result says of one program on one target.
struct Prediction {
  std::string name;
  std::string scenario;
  std::string verdict;
  std::string failure;  ///< Why it could not be analysed.
  std::string device;
  std::string os;
  Bytes memory;
  bool is_typical = false;  ///< `memory` is a listed figure, and not that of one card.
  Bytes context;
  ByteBounds contexts;  ///< On any card of the model.
  std::array<ByteBounds, 4> peaks;
  ByteBounds total;
  std::vector<std::string> assumptions;
  std::vector<Claim> claims;
  plan::Plan plan;
};

/// Throws `InputError`.
std::vector<Prediction> read_predictions(const std::filesystem::path& file);

}  // namespace vramfit::verifier
