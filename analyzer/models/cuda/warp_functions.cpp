// What the lanes of a warp compute together, as PTX defines it.

#include "analyzer/models/cuda/warp_functions.h"

#include <algorithm>
#include <functional>

namespace vramfit::models {
namespace {

enum class Shuffle : std::uint8_t { Up, Down, Butterfly, Index };

/// Its arguments are the mask, the value, a lane or a distance, and the bounds of a segment.
template <Shuffle mode>
std::optional<Value> shuffle(const WarpArguments& lanes, unsigned lane) {
  const std::span<const Value> own = lanes[lane];
  if (!own[2].is_known() || !own[3].is_known()) return std::nullopt;
  const auto field = [](std::uint64_t bits) { return static_cast<int>(bits % warp_lanes); };
  const int operand = field(own[2].bits());
  const int segment = field(own[3].bits() >> 8U);
  const int self = static_cast<int>(lane);
  const int first = self & segment;
  const int bound = first | (field(own[3].bits()) & ~segment);
  int source = first | (operand & ~segment);
  if (mode == Shuffle::Up) source = self - operand;
  if (mode == Shuffle::Down) source = self + operand;
  if (mode == Shuffle::Butterfly) source = self ^ operand;
  if (mode == Shuffle::Up ? source < bound : source > bound) source = self;
  return lanes[source].empty() ? std::nullopt : std::optional(lanes[source][1]);
}

enum class Vote : std::uint8_t { Ballot, All, Any, Uniform };

template <Vote mode>
std::optional<Value> vote(const WarpArguments& lanes, unsigned /*lane*/) {
  std::uint64_t voters = 0;
  std::uint64_t ayes = 0;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    if (lanes[lane].empty()) continue;
    if (!lanes[lane][1].is_known()) return std::nullopt;
    voters |= std::uint64_t{1} << lane;
    ayes |= lanes[lane][1].bits() % 2 << lane;
  }
  if (mode == Vote::Ballot) return Value::known(ayes);
  const bool holds =
      mode == Vote::Any ? ayes != 0 : ayes == voters || (mode == Vote::Uniform && ayes == 0);
  return Value::known(holds ? 1 : 0);
}

/// Its arguments are the value and the mask.
template <class T, auto combine>
std::optional<Value> reduce(const WarpArguments& lanes, unsigned /*lane*/) {
  std::optional<T> result;
  for (const std::span<const Value> arguments : lanes) {
    if (arguments.empty()) continue;
    if (!arguments[0].is_known()) return std::nullopt;
    const auto number = static_cast<T>(arguments[0].bits());
    result = result ? combine(*result, number) : number;
  }
  return Value::known(static_cast<std::uint32_t>(result.value_or(0)));
}

constexpr auto least = [](auto left, auto right) { return std::min(left, right); };
constexpr auto most = [](auto left, auto right) { return std::max(left, right); };

struct WarpFunction {
  std::string_view name;
  unsigned mask_argument;
  decltype(DeviceBuiltin::across) across;
};

constexpr WarpFunction warp_functions[] = {
    {"nvvm.shfl.sync.up", 0, shuffle<Shuffle::Up>},
    {"nvvm.shfl.sync.down", 0, shuffle<Shuffle::Down>},
    {"nvvm.shfl.sync.bfly", 0, shuffle<Shuffle::Butterfly>},
    {"nvvm.shfl.sync.idx", 0, shuffle<Shuffle::Index>},
    {"nvvm.vote.ballot.sync", 0, vote<Vote::Ballot>},
    {"nvvm.vote.all.sync", 0, vote<Vote::All>},
    {"nvvm.vote.any.sync", 0, vote<Vote::Any>},
    {"nvvm.vote.uni.sync", 0, vote<Vote::Uniform>},
    {"nvvm.redux.sync.add", 1, reduce<std::uint32_t, std::plus{}>},
    {"nvvm.redux.sync.min", 1, reduce<std::int32_t, least>},
    {"nvvm.redux.sync.max", 1, reduce<std::int32_t, most>},
    {"nvvm.redux.sync.umin", 1, reduce<std::uint32_t, least>},
    {"nvvm.redux.sync.umax", 1, reduce<std::uint32_t, most>},
};

}  // namespace

std::optional<DeviceBuiltin> find_warp_function(std::string_view symbol) {
  if (symbol.ends_with(".i32") || symbol.ends_with(".f32")) symbol.remove_suffix(4);
  const auto* found = std::ranges::find(warp_functions, symbol, &WarpFunction::name);
  if (found == std::end(warp_functions)) return std::nullopt;
  return DeviceBuiltin{DeviceBuiltin::Kind::Warp, found->mask_argument, nullptr, found->across};
}

}  // namespace vramfit::models
