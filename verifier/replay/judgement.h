#pragma once

#include "verifier/replay/replay.h"

namespace vramfit::verifier {

enum class Standing : std::uint8_t { Confirmed, Refuted, NotChecked };
inline constexpr std::array standing_names{"confirmed", "refuted", "not checked"};

struct Ruling {
  std::size_t claim = 0;  ///< Indexes `Prediction::claims`.
  Standing standing = Standing::NotChecked;
  std::string reason;
};

/// What a replay says of a prediction.
struct Judgement {
  std::string product;
  bool on_target = false;
  bool finished = true;
  Standing verdict = Standing::NotChecked;
  ByteBounds predicted;
  /// What the fullest GPU showed; on another card, with the target's context in place of its own.
  Bytes measured;
  bool all_granted = true;  ///< Otherwise `measured` is only how far the run got.
  std::vector<Ruling> rulings;
  std::vector<std::string> notes;
  std::vector<std::string> disagreements;
};

Judgement judge(const Prediction& prediction, std::span<const Observation> observations);

}  // namespace vramfit::verifier
