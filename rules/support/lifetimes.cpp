#include "rules/support/lifetimes.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "analyzer/estimate/bounds.h"
#include "analyzer/expr/witness.h"
#include "rules/support/manifest.h"

namespace vramfit {
namespace {

constexpr std::uint32_t max_weight = 400;
/// A trip count that the executor cannot work out has a bound above this, and no `int` does.
constexpr Integer uncounted_trips = Integer{1} << 40;

class LifetimeTracer {
 public:
  explicit LifetimeTracer(const Footprint& footprint)
      : footprint_(footprint), buffers_(footprint.allocations.size()) {}

  Lifetimes run() && {
    const Events& events = footprint_.events;
    // A lone branch whose other arm fails separates the successful runs. Follow only those.
    const auto* ends = events.size() == 1 ? std::get_if<Branch>(events.data()) : nullptr;
    walk(ends != nullptr && fails(ends->if_false) ? ends->if_true : events, 1);
    collect(0);
    for (std::size_t i = 0; i < result_.leftovers.size(); ++i) {
      result_.leftovers[i].may_be_released = is_exposed(result_.leftovers[i].id, births_[i]);
    }
    return std::move(result_);
  }

 private:
  struct Tracked {
    Expr live;      ///< The condition under which it is live.
    Expr taken;     ///< The condition under which it was allocated.
    Expr released;  ///< The condition under which it has been released.
    SiteId released_at = 0;
    std::uint64_t birth = 0;
    Integer counted = 0;  ///< Its part of `resident_`.
  };

  static bool fails(const Events& events) {
    if (events.empty()) return false;
    const auto* branch = std::get_if<Branch>(&events.back());
    return branch != nullptr ? fails(branch->if_true) && fails(branch->if_false)
                             : std::holds_alternative<Fail>(events.back());
  }

  /// A library's function is judged on the paths that allocate `buffer`, whatever leads to them.
  [[nodiscard]] bool can_hold(const Expr& condition, const Tracked& buffer) const {
    if (footprint_.library) return find_manifest(footprint_, buffer.taken, condition).has_value();
    const auto is_free = [&](const Expr& each) {
      return each.symbol().kind != Symbol::Kind::Unknown ||
             is_external(footprint_.causes[each.symbol().cause]);
    };
    return condition.weight() <= max_weight &&
           std::ranges::all_of(symbols_of(condition), is_free) && has_witness(condition);
  }

  [[nodiscard]] bool is_exposed(AllocationId id, std::uint64_t since) const {
    const Allocation& request = footprint_.allocations[id];
    return last_gap_ > since || (last_reset_ > since && request.context != no_context) ||
           (request.untracked && last_untracked_.at(static_cast<unsigned>(request.family)) > since);
  }

  void walk(const Events& events, const Expr& when) {
    for (const Event& event : events) {
      ++clock_;
      std::visit([&](const auto& each) { on(each, when); },
                 static_cast<const Event::variant&>(event));
    }
  }

  void on(const auto& /*event*/, const Expr& /*when*/) {}
  void on(const Thread& thread, const Expr& when) { walk(thread.body, when); }
  void on(const Gap& /*gap*/, const Expr& /*when*/) { last_gap_ = clock_; }
  void on(const ReleaseUntracked& release, const Expr& /*when*/) {
    last_untracked_.at(static_cast<unsigned>(release.family)) = clock_;
  }

  void on(const Reset& reset, const Expr& /*when*/) {
    last_reset_ = clock_;
    for (const AllocationId id : taken_) {
      if (buffers_[id].live == Expr(0) || !reset.may_release(footprint_.allocations[id])) continue;
      resident_ -= std::exchange(buffers_[id].counted, 0);
      reset_.push_back(id);
    }
  }

  void on(const Branch& branch, const Expr& when) {
    walk(branch.if_true, both(when, branch.condition));
    walk(branch.if_false, both(when, negate(branch.condition)));
  }

  void on(const Allocate& allocate, const Expr& when) {
    // A reset counts as a release only if requests follow it. A final one hides no leak.
    for (const AllocationId id : std::exchange(reset_, {})) buffers_[id].live = 0;
    Tracked& buffer = buffers_[allocate.id];
    const Allocation& request = footprint_.allocations[allocate.id];
    // A graph from before the loop has one allocation, however often it is launched.
    if (request.pool == graph_pool && buffer.birth != 0 && buffer.birth < iteration_start_) {
      buffer.released = 0;
      return;
    }
    if (buffer.birth == 0) result_.requests.push_back(allocate.id);
    taken_.push_back(allocate.id);
    buffer.live = either(buffer.live, when);
    // One request stands in both arms of a branch whose paths met only at a library's return.
    buffer.taken = footprint_.library ? either(buffer.taken, when) : buffer.live;
    buffer.released = both(buffer.released, negate(when));
    buffer.birth = clock_;
    const bool counts = request.space == Space::Device || request.space == Space::Managed;
    if (!counts || when != Expr(1) || loops_ > 0 || request.untracked) return;
    buffer.counted = std::max<Integer>(request.bytes.range().low, 0);
    resident_ += buffer.counted;
    result_.device_and_managed = std::max(result_.device_and_managed, Bytes(resident_));
  }

  void on(const Release& release, const Expr& when) {
    Tracked& buffer = buffers_[release.id];
    if (release.family != footprint_.allocations[release.id].family) {
      // A library's caller may know that its flags rule this out.
      const bool certain = !footprint_.library || given(buffer.live, when) == Expr(1);
      if (can_hold(both(buffer.live, when), buffer))
        result_.failed_releases.push_back({release, std::nullopt, certain});
      return;
    }
    if (const Expr again = both(buffer.released, when); can_hold(again, buffer)) {
      const bool certain = again == when || lowest(buffer.released, {}) > 0;
      // In a loop, `when` leaves out the conditions around the loop.
      if (buffer.birth > iteration_start_ || buffer.released == Expr(1))
        result_.failed_releases.push_back({release, buffer.released_at, certain});
    }
    resident_ -= std::exchange(buffer.counted, 0);
    buffer.released_at = release.site;
    // Which iteration releases an older buffer is not followed.
    const bool is_followed = buffer.birth > iteration_start_ &&
                             buffer.live.weight() <= max_weight &&
                             buffer.released.weight() <= max_weight;
    buffer.released = is_followed ? either(buffer.released, both(buffer.live, when)) : 0;
    buffer.live = is_followed && buffer.live != when ? both(buffer.live, negate(when)) : 0;
  }

  [[nodiscard]] std::optional<CauseId> open_end_of(const Loop& loop) const {
    const std::vector<Expr> symbols = symbols_of(loop.trips);
    if (loop.trips.range().high < uncounted_trips || symbols.size() != 1) return std::nullopt;
    const Symbol& symbol = symbols.front().symbol();
    const Cause& cause = footprint_.causes[symbol.cause];
    const bool has_no_test = cause.kind == Cause::Kind::Loop && cause.site == loop.site;
    return symbol.kind == Symbol::Kind::Unknown && (is_external(cause) || has_no_test)
               ? std::optional(symbol.cause)
               : std::nullopt;
  }

  void on(const Loop& loop, const Expr& when) {
    const std::size_t first_leftover = result_.leftovers.size();
    const std::size_t first_taken = taken_.size();
    const std::uint64_t outer_start = std::exchange(iteration_start_, clock_);
    const std::uint64_t start = clock_;
    ++loops_;
    walk(loop.body, 1);
    --loops_;
    collect(first_taken);
    iteration_start_ = outer_start;
    Range trips = intersect(loop.trips.range(), {0, unbounded});
    if (when != Expr(1)) trips.low = 0;
    const std::optional<CauseId> open_end = open_end_of(loop);
    for (Leftover& each : std::span(result_.leftovers).subspan(first_leftover)) {
      if (is_exposed(each.id, start)) continue;
      each.count = each.count * trips;
      each.loop = loop.site;
      if (open_end) each.open_end = open_end;
    }
  }

  /// Records as leftovers the buffers from `first_taken` on that may still be live.
  void collect(std::size_t first_taken) {
    for (const AllocationId id : std::span(taken_).subspan(first_taken)) {
      Tracked& buffer = buffers_[id];
      const Expr live = std::exchange(buffer.live, 0);
      buffer.released = 0;
      if (!can_hold(live, buffer)) continue;
      const bool conditional = lowest(live, {}) == 0;
      result_.leftovers.push_back({.id = id,
                                   .count = {conditional ? 0 : 1, 1},
                                   .conditional = conditional,
                                   .taken = buffer.taken,
                                   .live = live});
      births_.push_back(buffer.birth);
    }
    taken_.resize(first_taken);
  }

  const Footprint& footprint_;
  std::vector<Tracked> buffers_;
  std::vector<AllocationId> taken_;
  std::vector<AllocationId> reset_;    ///< Those that a reset has released since the last request.
  std::vector<std::uint64_t> births_;  ///< Of each leftover.
  Lifetimes result_;
  Integer resident_ = 0;
  unsigned loops_ = 0;
  // Moments, as counted by `clock_`.
  std::uint64_t clock_ = 0;
  std::uint64_t iteration_start_ = 0;
  std::uint64_t last_gap_ = 0;
  std::uint64_t last_reset_ = 0;
  std::array<std::uint64_t, 16> last_untracked_{};  ///< For each family.
};

}  // namespace

Lifetimes trace_lifetimes(const Footprint& footprint) { return LifetimeTracer(footprint).run(); }

}  // namespace vramfit
