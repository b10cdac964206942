#include "analyzer/models/cuda/visible_gpus.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/pass_state.h"

namespace vramfit::models {
namespace {

// Both are zero at first, which leaves each GPU in its place.
Value hidden_gpus(Call& call) { return call.variable("hidden GPUs"); }
Value shift_of_gpu(Call& call, unsigned ordinal) {
  return call.variable("shift of GPU " + std::to_string(ordinal));
}

Value driver_started(Call& call) { return call.variable("driver started"); }

/// The list ends before the first number that is no GPU's. Empty for what only the driver can
/// read, such as a UUID or a GPU that is named twice.
std::optional<std::vector<unsigned>> listed_gpus(std::string_view list, unsigned gpus) {
  std::vector<unsigned> cards;
  for (const auto entry : std::views::split(list, ',')) {
    const char* end = entry.data() + entry.size();
    int card = 0;
    const auto [stop, error] = std::from_chars(entry.data(), end, card);
    if (entry.empty()) break;
    if (error != std::errc() || stop != end) return std::nullopt;
    if (card < 0 || std::cmp_greater_equal(card, gpus)) break;
    if (std::ranges::count(cards, static_cast<unsigned>(card)) != 0) return std::nullopt;
    cards.push_back(card);
  }
  return cards;
}

void show_gpus(Call& call, const std::vector<unsigned>& cards) {
  call.store_integer(hidden_gpus(call), call.target().gpus - cards.size(), 4);
  for (unsigned ordinal = 0; ordinal < cards.size(); ++ordinal)
    call.store_integer(shift_of_gpu(call, ordinal), Integer{cards[ordinal]} - ordinal, 4);
}

void show_any_gpus(Call& call, Integer most) {
  const Integer gpus = call.target().gpus;
  const CauseId cause =
      call.cause(Cause::Kind::Environment, "the GPUs that `CUDA_VISIBLE_DEVICES` names");
  call.assume("`CUDA_VISIBLE_DEVICES` names at least one GPU");
  call.store_integer(hidden_gpus(call),
                     call.unknown(cause, {gpus - std::min(most, gpus), gpus - 1}), 4);
  for (unsigned ordinal = 0; ordinal < gpus; ++ordinal) {
    const Range shifts{-Integer{ordinal}, gpus - 1 - ordinal};
    call.store_integer(shift_of_gpu(call, ordinal), call.unknown(cause, shifts), 4);
  }
}

const std::string* given_list(Call& call) {
  return call.surroundings().given_variable(std::string(visible_gpus_variable));
}

Value list_changed(Call& call) { return call.variable("visible GPUs changed"); }

bool may_change_environment(Call& call) {
  std::optional<bool>& may = PassState::of(call).may_change_environment;
  if (!may) may = call.global("setenv") || call.global("putenv") || given_list(call) != nullptr;
  return *may;
}

}  // namespace

void set_visible_gpus(Call& call, Value text) {
  call.store(list_changed(call), Value::known(1), 4);
  when(call, equal(load_int(call, driver_started(call)), 0), [&] {
    if (text.is_null()) {
      std::vector<unsigned> all(call.target().gpus);
      std::iota(all.begin(), all.end(), 0U);
      return show_gpus(call, all);
    }
    const Text list = read_text(call, text);
    if (!list.complete) return show_any_gpus(call, call.target().gpus);
    if (const auto cards = listed_gpus(list.known, call.target().gpus))
      return show_gpus(call, *cards);
    show_any_gpus(call, std::ranges::count(list.known, ',') + 1);
  });
}

void start_driver(Call& call) {
  if (!may_change_environment(call) || load_int(call, driver_started(call)) == Expr(1)) return;
  if (const std::string* given = given_list(call)) {
    when(call, equal(load_int(call, list_changed(call)), 0),
         [&] { set_visible_gpus(call, new_text(call, Text{*given})); });
  }
  call.store(driver_started(call), Value::known(1), 4);
  const unsigned gpus = call.target().gpus;
  // All paths share the footprint, which keeps what they agree on.
  std::vector<std::optional<unsigned>>& cards = call.tables().process.visible_gpus;
  const Integer visible = gpus - load_int(call, hidden_gpus(call)).range().low;
  for (unsigned ordinal = 0; ordinal < gpus && ordinal < visible; ++ordinal) {
    std::optional<unsigned> card;
    if (const auto shift = load_int(call, shift_of_gpu(call, ordinal)).constant())
      card = static_cast<unsigned>(ordinal + *shift);
    if (ordinal == cards.size()) cards.push_back(card);
    if (cards[ordinal] != card) cards[ordinal].reset();
  }
}

Expr visible_gpu_count(Call& call) {
  const Integer gpus = call.target().gpus;
  if (!may_change_environment(call)) return gpus;
  start_driver(call);
  return max(0, min(gpus - load_int(call, hidden_gpus(call)), gpus));
}

}  // namespace vramfit::models
