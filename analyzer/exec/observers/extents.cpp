#include "analyzer/exec/observers/extents.h"

#include <algorithm>
#include <array>

#include "analyzer/expr/polynomial.h"
#include "analyzer/footprint/element.h"

namespace vramfit {
namespace {

/// Whether the access passes the end at every sample that the path allows, and at several. One is
/// left out, since many formulas agree there.
bool passes_at_any_size(const Expr& start, const Expr& bytes, const Expr& available,
                        const Facts& facts) {
  constexpr std::array<Integer, 8> samples{2, 1024, 3, 64, 17, 4096, 5, 100};
  const Expr needed = start + bytes;
  if (needed.mentions(Symbol::Kind::Iteration) || available.constant() ||
      (without_wraps(needed) - without_wraps(available)).range().high <= 0)
    return false;
  const std::vector<Expr> symbols = symbols_of(needed);
  // A size that the access does not follow is a capacity, which the caller keeps to.
  if (!std::ranges::all_of(symbols_of(available),
                           [&](const Expr& each) { return mentions(needed, each); }) ||
      !std::ranges::all_of(symbols, [&](const Expr& each) {
        return each.symbol().kind == Symbol::Kind::Input || mentions(available, each);
      }))
    return false;
  const std::vector<Expr> conditions = facts.since({});
  unsigned passed = 0;
  for (std::size_t round = 0; round < 4 * samples.size(); ++round) {
    // The symbols take turns at being large, and in the last rounds any offset is zero.
    const std::size_t stride = round / samples.size();
    Assignment values;
    for (const Expr& symbol : symbols) {
      const Range range = facts.range(symbol);
      const Integer value = stride == 3 && !mentions(available, symbol)
                                ? 0
                                : samples.at((round + stride * values.size()) % samples.size());
      values.emplace_back(symbol, std::clamp(value, range.low, range.high));
    }
    const auto at = [&](const Expr& expr) { return at_values(expr, values).constant(); };
    if (!Range{1, INT32_MAX}.contains(at(without_wraps(bytes)).value_or(0)) ||
        at(without_wraps(available)) <= 0 ||
        std::ranges::any_of(conditions, [&](const Expr& each) { return at(each) == 0; }))
      continue;
    if (at(needed) <= at(available)) return false;
    ++passed;
  }
  return passed >= samples.size();
}

}  // namespace

bool Extents::Buffer::is_split_by(const Expr& length) const {
  return element_bytes > 1 && !length.constant() &&
         Polynomial(length).content() % element_bytes != 0;
}

Extents::Buffer Extents::buffer_at(Value pointer, const Expr& bytes) const {
  Buffer buffer{pointer, without_wraps(bytes)};
  const auto found = objects_.allocation_of.find(pointer.object());
  if (found == objects_.allocation_of.end()) return buffer;
  const Footprint& footprint = values_.recorder().footprint;
  const Site& site = footprint.sites[footprint.allocations[found->second].site];
  if (site.element) buffer.element_bytes = site.element->bytes;
  buffer.sizeofs = site.sizeofs;
  return buffer;
}

void Extents::record(Value pointer, const Expr& needed, const Expr& available, Overrun::Kind kind) {
  Recorder& recorder = values_.recorder();
  Overrun overrun{{}, recorder.quiet_site(), needed, available, kind};
  const auto found = objects_.allocation_of.find(pointer.object());
  if (found != objects_.allocation_of.end()) overrun.allocation = found->second;
  std::vector<Overrun>& overruns = recorder.footprint.overruns;
  const auto is_same = [&](const Overrun& earlier) {
    return earlier.site == overrun.site &&
           (kind != Overrun::Kind::CountAsBytes || earlier.allocation == overrun.allocation);
  };
  if (std::ranges::count_if(overruns, is_same) < 2) overruns.push_back(std::move(overrun));
}

void Extents::check_units(const Buffer& buffer, const Expr& length) {
  if (buffer.sizeofs == 1 && buffer.is_split_by(length) &&
      buffer.bytes == buffer.element_bytes * length)
    record(buffer.pointer, length, buffer.bytes, Overrun::Kind::CopiesCount);
  const std::optional<Buffer> other = std::exchange(other_side_, buffer);
  if (!other) return;
  for (const auto& [small, whole] : {std::pair(buffer, *other), std::pair(*other, buffer)}) {
    if (small.bytes == length && small.is_split_by(length) &&
        whole.bytes == small.element_bytes * length)
      record(small.pointer, whole.bytes, length, Overrun::Kind::CountAsBytes);
  }
}

void Extents::check_access(const State& state, Value pointer, const Expr& bytes,
                           const Expr& available) {
  const Facts& facts = state.facts;
  const Expr start = Values::offset_of(pointer);
  const Expr needed = facts.simplify(start + bytes);
  const Expr room = facts.simplify(available);
  if (facts.range(bytes).low > 0 && facts.range(needed - room).low > 0)
    return record(pointer, facts.bounded(needed), available, Overrun::Kind::Certain);
  if (!compares_formulas_ || room.constant()) return;
  const auto is_unset = [this](const Expr& each) {
    return values_.recorder().kind_of(each.symbol().cause) == Cause::Kind::Uninitialized;
  };
  if (std::ranges::any_of(symbols_of(room), is_unset) ||
      passes_at_any_size(facts.simplify(start), facts.simplify(bytes), room, facts))
    return record(pointer, needed, room, Overrun::Kind::AtAnySize);
  if (start == Expr(0)) check_units(buffer_at(pointer, room), without_wraps(needed));
}

void Extents::check_launch(const State& state, Value arguments) {
  const Object* list = compares_formulas_ && arguments.has_object()
                           ? state.memory.find(arguments.object())
                           : nullptr;
  if (list == nullptr) return;
  const std::uint64_t steps = values_.recorder().steps;
  std::vector<Expr> counts;
  std::vector<Buffer> buffers;
  list->for_each_pointer(whole_object, values_, [&](Value address) {
    const Object* slot =
        address.is(Value::Kind::Pointer) ? state.memory.find(address.object()) : nullptr;
    const Integer bytes = slot != nullptr ? slot->size.constant().value_or(0) : 0;
    if (bytes != 4 && bytes != 8) return;
    const Value value = slot->read(0, bytes, values_);
    if (value.is(Value::Kind::Formula))
      counts.push_back(without_wraps(state.facts.simplify(value.expr())));
    if (const Object* buffer =
            value.is(Value::Kind::Pointer) ? state.memory.find_touched(value.object()) : nullptr)
      buffers.push_back(buffer_at(value, state.facts.simplify(buffer->size)));
  });
  values_.recorder().steps = steps;
  for (const Buffer& buffer : buffers) {
    if (buffer.sizeofs == 0 && buffer.is_split_by(buffer.bytes) &&
        llvm::is_contained(counts, buffer.bytes))
      record(buffer.pointer, buffer.element_bytes * buffer.bytes, buffer.bytes,
             Overrun::Kind::CountAsBytes);
  }
}

}  // namespace vramfit
