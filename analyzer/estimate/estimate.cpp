#include "analyzer/estimate/estimate.h"

#include <algorithm>
#include <functional>
#include <map>

#include "analyzer/estimate/card/allocator.h"
#include "analyzer/estimate/card/card_simulation.h"
#include "analyzer/estimate/live.h"
#include "analyzer/estimate/opencl_limits.h"
#include "analyzer/estimate/ranks/sum_of_ranks.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/estimate/walker.h"
#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

using Kind = Gauge::Kind;

Integer static_bytes(const Footprint& footprint, bool managed) {
  Integer bytes = 0;
  for (const StaticData& data : footprint.statics) {
    if ((data.kind == StaticData::Kind::Managed) == managed) bytes += data.bytes;
  }
  return bytes;
}

Range in_pages(Range held, const Footprint& footprint, Integer page) {
  const auto pages = [page, statics = static_bytes(footprint, false)](Integer bytes) {
    return round_up(std::max<Integer>(bytes, 0) + statics, page).number();
  };
  return {pages(held.low), pages(held.high)};
}

Integer room_of(const Target& target) {
  return (capacity(target.device) - target.device.context.bytes).count();
}

/// Widens the sum of the live requests, each rounded, by what the driver may retain or save.
/// `simulate` is called only where that matters.
CardUse with_slack(Range sum, const Slack& slack, const Target& target,
                   const std::function<std::optional<CardUse>()>& simulate) {
  const Integer page = target.device.granularity.page;
  CardUse use{.least = round_up(std::max<Integer>(sum.low - slack.below, 0), page).number(),
              .needed = round_up(sum.high + slack.above, page).number()};
  use.shown = slack.has_spare ? std::max(use.needed, room_of(target)) : use.needed;
  const std::optional<CardUse> run =
      slack.above > 0 && sum.high < endless ? simulate() : std::nullopt;
  if (!run) return use;
  // The simulation takes each size at its largest, which is too much where sizes depend on each
  // other.
  const bool is_tighter = slack.has_spare && run->least > 0;
  use.needed = std::clamp(run->needed, sum.high, is_tighter ? endless : use.needed);
  use.shown = std::clamp(run->shown, use.needed, std::max(use.shown, use.needed));
  use.least = std::min(std::max(use.least, run->least), use.needed);
  return use;
}

/// The peak of one kind of gauge, on the GPU where it is highest.
struct Reading {
  Amount amount;
  Range range = Range::of(0);
  Gauge surest;
  Gauge fullest;
};

Reading read_peak(const Walker& walker, Kind kind) {
  Reading reading{.amount = {}, .surest = {kind}, .fullest = {kind}};
  for (const auto& [gauge, peak] : walker.peaks()) {
    if (gauge.kind != kind) continue;
    // A failure rules runs out for the lower bound only.
    const Range range{std::max(peak.known.low, lowest(peak.amount.low, walker.facts())),
                      std::min(peak.known.high, highest(peak.amount.high, {}))};
    if (range.low > reading.range.low) reading.surest = gauge;
    if (range.high > reading.range.high) reading.fullest = gauge;
    reading.range = {std::max(reading.range.low, range.low),
                     std::max(reading.range.high, range.high)};
    reading.amount = {max(reading.amount.low, peak.amount.low),
                      max(reading.amount.high, peak.amount.high)};
  }
  reading.range.low = std::min(reading.range.low, reading.range.high);
  return reading;
}

/// Sizes each pool that has a limit as if nothing else were on the card.
std::vector<OverfullPool> find_overfull_pools(const Footprint& footprint, const Target& target) {
  std::map<PoolId, Integer> limits;
  for (const Allocation& request : footprint.allocations) {
    if (request.pool_limit > 0) limits[*request.pool] = request.pool_limit;
  }
  std::vector<OverfullPool> pools;
  for (const auto& [pool, limit] : limits) {
    Footprint alone = footprint;
    alone.statics.clear();
    alone.fills_card = false;
    for (Allocation& request : alone.allocations) {
      request.pool_limit = 0;
      if (request.pool != pool) request.space = Space::Host;
    }
    const Estimate own = estimate(alone, target);
    const std::vector<Buffer> buffers = largest_first(own.live);
    ByteBounds bytes{own.device.bytes.min, worst_total(own)};
    if (bytes.max) bytes.max = *bytes.max - target.device.context.bytes;
    if (buffers.empty() || (bytes.max && *bytes.max <= Bytes(limit))) continue;
    // A pool that survives its own refusals never holds more than its limit.
    const auto is_guarded = [&](const Buffer& buffer) {
      return std::ranges::count(footprint.refusals, buffer.site, &Refusal::site) != 0;
    };
    if (bytes.min > Bytes(limit) || !footprint.fills_card ||
        !std::ranges::all_of(buffers, is_guarded))
      pools.push_back({buffers.front().site, Bytes(limit), bytes, own.open_ended});
  }
  return pools;
}

/// Turns the peaks of a finished walk into an estimate.
class Estimator {
 public:
  Estimator(const Footprint& footprint, const Target& target, Walker& walker)
      : footprint_(footprint), target_(target), walker_(walker), notes_(walker.notes()) {}

  Estimate run() && {
    estimate_.open_ended = notes_.open_ended;
    estimate_.opencl = uses_opencl(footprint_);
    estimate_.device = usage(Kind::Device, 0);
    estimate_.arrays = usage(Kind::Array, 0);
    estimate_.pinned = usage(Kind::Pinned, 0);
    estimate_.managed = usage(Kind::Managed, static_bytes(footprint_, true));
    const Reading held = read_peak(walker_, Kind::Held);
    add_total(held);
    if (footprint_.fills_card && !is_partial()) keep_to_card();
    estimate_.overfull_pools = find_overfull_pools(footprint_, target_);
    add_requests();
    add_uncertainties();
    add_breaches();
    add_early_exit();
    estimate_.verdict = decide(estimate_, footprint_, target_);
    add_live(held);
    apply_host_limit(footprint_, target_, estimate_);
    return std::move(estimate_);
  }

 private:
  [[nodiscard]] bool is_partial() const { return notes_.has_gap || notes_.failure; }

  ByteBounds bounds(Range range, const Amount& formulas) {
    ByteBounds bytes = reported(range, notes_.open_ended);
    if (is_partial()) bytes.max.reset();
    exact_ = exact_ && bytes.exact();
    if (!range.single()) {
      blame(formulas.low, blamed_);
      blame(formulas.high, blamed_);
    }
    return bytes;
  }

  Usage usage(Kind kind, Integer statics) {
    const Reading peak = read_peak(walker_, kind);
    Usage usage{bounds(peak.range + Range::of(statics), peak.amount), {}};
    if (peak.amount.low == peak.amount.high && !is_partial()) {
      usage.formula = peak.amount.low + statics;
    }
    if (footprint_.library) add_kept(kind, peak, usage);
    return usage;
  }

  void add_kept(Kind kind, const Reading& peak, Usage& usage) const {
    Range kept = Range::of(0);
    for (const auto& [gauge, amount] : walker_.ledger().sums()) {
      if (gauge.kind != kind) continue;
      kept = {std::max(kept.low, lowest(amount.low, walker_.facts())),
              std::max(kept.high, highest(amount.high, walker_.facts()))};
      usage.most_kept = max(usage.most_kept, amount.high);
    }
    kept.high = std::min(kept.high, peak.range.high);
    usage.kept = reported({std::min(kept.low, kept.high), kept.high}, notes_.open_ended);
    if (is_partial()) usage.kept.max.reset();
    usage.most = peak.amount.high;
  }

  void add_total(const Reading& held) {
    const Reading used = read_peak(walker_, Kind::Context);
    const Integer context = target_.device.context.bytes.count();
    // One request on a GPU that is not known is a better lower bound than an even spread.
    const Range sum{std::max<Integer>(held.range.low, estimate_.device.bytes.min.count()),
                    held.range.high};
    const Range own = in_pages(sum, footprint_, target_.device.granularity.page);
    const Range present{sum.low > 0 ? 1 : used.range.low, used.range.high};
    // What the driver does with exact requests is no doubt about the program.
    estimate_.total = bounds((own + Range::of(context)) * present, held.amount + used.amount);
    if (present.high == 0) return;
    const Integer retained = add_slack(own, present);
    const auto add = [&](Overhead::Kind kind, Integer bytes) {
      estimate_.overheads.push_back({kind, reported(Range::of(bytes) * present, false)});
    };
    add(Overhead::Kind::Context, context);
    if (const Integer statics = static_bytes(footprint_, false); statics > 0) {
      add(Overhead::Kind::Statics, statics);
    }
    if (retained > 0)
      estimate_.overheads.push_back({Overhead::Kind::Retained, {{}, Bytes(retained)}});
  }

  /// Returns what it adds to the upper bound.
  Integer add_slack(Range own, Range present) {
    const Slack slack = walker_.slack();
    const bool is_bounded = estimate_.total.max.has_value();
    CardUse use = with_slack(own, slack, target_, [&]() -> std::optional<CardUse> {
      if (!is_bounded) return std::nullopt;
      CardSimulation simulation(footprint_, target_, static_bytes(footprint_, false));
      simulation.walk(footprint_.events);
      return simulation.peak();
    });
    use.needed += slack.code;
    use.shown = std::max(use.needed,
                         std::min(use.shown + slack.code, std::max(use.shown, room_of(target_))));
    if (!slack.leeway.constant() && use.needed > own.high) {
      blame(slack.leeway, blamed_);
      exact_ = false;
    }
    const Integer least = std::max<Integer>(use.least, estimate_.device.bytes.min.count());
    const Range context = Range::of(target_.device.context.bytes.count());
    estimate_.total = reported((Range{std::min(least, use.shown), use.shown} + context) * present,
                               notes_.open_ended || reflects_type_width(slack.leeway));
    if (!is_bounded) estimate_.total.max.reset();
    if (!estimate_.total.max) return 0;
    estimate_.spare = Bytes(use.shown - use.needed);
    return use.shown - own.high;
  }

  void keep_to_card() {
    const DeviceProfile& device = target_.device;
    const Bytes card = device.memory.high;
    const std::optional<Bytes> worst = worst_total(estimate_);
    if (worst && *worst <= capacity(device)) return;
    estimate_.fills_card = true;
    estimate_.spare = Bytes();
    const auto keep_below = [](ByteBounds& bytes, Bytes limit) {
      bytes.max = std::max(bytes.min, std::min(bytes.max.value_or(limit), limit));
    };
    keep_below(estimate_.total, card);
    keep_below(estimate_.device.bytes, card - device.context.low);
    keep_below(estimate_.arrays.bytes, card - device.context.low);
  }

  void add_early_exit() {
    estimate_.ends_early = footprint_.early_exit.has_value();
    if (estimate_.ends_early && !notes_.failure) {
      estimate_.uncertainties.insert(estimate_.uncertainties.begin(),
                                     {Uncertainty::Kind::EarlyExit, 0});
    }
  }

  void add_requests() {
    estimate_.largest_request = Bytes(read_peak(walker_, Kind::Request).range.low);
    for (const auto& [site, sizes] : notes_.requests) {
      const ByteBounds most = reported({sizes.surest, sizes.meaningful}, false);
      estimate_.requests.push_back(
          {site, most.min, std::max(most.min, most.max.value_or(Bytes()))});
    }
  }

  void add_uncertainties() {
    if (exact_) return;
    blamed_.insert(notes_.uncertainties.begin(), notes_.uncertainties.end());
    if (notes_.failure) blamed_.insert({Uncertainty::Kind::NoSuccess, *notes_.failure});
    // Any other cause inside a loop leaves the loop inexact as well, and is the one to name.
    const auto is_loop = [](const Uncertainty& each) {
      return each.kind == Uncertainty::Kind::Loop;
    };
    if (!std::ranges::all_of(blamed_, is_loop)) std::erase_if(blamed_, is_loop);
    if (blamed_.empty()) blamed_.insert({Uncertainty::Kind::Value, 0});
    estimate_.uncertainties.assign(blamed_.begin(), blamed_.end());
  }

  void add_breaches() {
    estimate_.breaches = find_breaches(footprint_);
    estimate_.overfull_banks = overfull_constant_banks(footprint_, target_);
    Uncertainties all(estimate_.uncertainties.begin(), estimate_.uncertainties.end());
    for (const Breach& breach : estimate_.breaches) blame(breach, all);
    estimate_.uncertainties.assign(all.begin(), all.end());
  }

  void add_live(const Reading& held) {
    const bool proven = estimate_.verdict == Verdict::Exceeds && !estimate_.total.exact() &&
                        held.surest.index < target_.gpus;
    const auto peak = walker_.peaks().find(proven ? held.surest : held.fullest);
    Witness witness;
    if (peak != walker_.peaks().end()) {
      estimate_.gpu = peak->first.index;
      witness = proven ? peak->second.surest : peak->second.fullest;
    }
    list_live(footprint_, target_, walker_.ledger(), witness, estimate_);
  }

  const Footprint& footprint_;
  const Target& target_;
  Walker& walker_;
  const WalkNotes& notes_;
  Estimate estimate_;
  Uncertainties blamed_;
  bool exact_ = true;
};

}  // namespace

Estimate estimate(const Footprint& footprint, const Target& target) {
  if (has_ranks(footprint)) return estimate_ranks(footprint, target);
  for (ThreadTrust trust = ThreadTrust::Whole;;) {
    Walker walker(footprint, target.gpus, trust, target.device.granularity);
    walker.walk(footprint.events);
    walker.finish();
    if (walker.notes().deserved_trust <= trust) return Estimator(footprint, target, walker).run();
    trust = walker.notes().deserved_trust;
  }
}

Meter::Meter(const Footprint& footprint, const Target& target)
    : footprint_(footprint),
      target_(target),
      walker_(std::make_unique<Walker>(footprint, target.gpus, ThreadTrust::Whole,
                                       target.device.granularity)),
      simulation_(std::make_unique<CardSimulation>(footprint, target, 0)) {}

Meter::~Meter() = default;

void Meter::apply(const Event& event) {
  walker_->walk({&event, 1});
  simulation_->walk({&event, 1});
}

CardUse Meter::use_of(unsigned gpu) const {
  const Amount held = walker_->ledger().live({Kind::Held, gpu});
  const Facts& facts = walker_->facts();
  const Range own = in_pages({facts.range(held.low).low, facts.range(held.high).high}, footprint_,
                             target_.device.granularity.page);
  return with_slack(own, walker_->slack_now(), target_, [&] { return simulation_->now(gpu); });
}

Range Meter::bytes_in_use(unsigned gpu) const {
  const CardUse use = use_of(gpu);
  Range total = Range{use.least, use.shown} + Range::of(target_.device.context.bytes.count());
  if (walker_->notes().has_gap) total.high = unbounded;
  return total;
}

Range Meter::room_in_pool(const Allocation& request) const {
  if (request.pool_limit == 0) return Range::of(unbounded);
  const UsageLedger& ledger = walker_->ledger();
  Range held = Range::of(0);
  for (const Key key : ledger.keys()) {
    const Cell& cell = *ledger.find(key);
    if (cell.kind != Cell::Kind::Block ||
        footprint_.allocations[cell.allocation].pool != request.pool)
      continue;
    const Amount share = cell.on({Kind::Held, std::min(cell.gpu, target_.gpus - 1)});
    held = held +
           Range{walker_->facts().range(share.low).low, walker_->facts().range(share.high).high};
  }
  if (held.low > request.pool_limit) return Range::of(unbounded);
  return {request.pool_limit - held.high, request.pool_limit - held.low};
}

Range Meter::room_for(const Allocation& request) const {
  const DeviceProfile& device = target_.device;
  const Granularity& units = device.granularity;
  const auto beside = [](Bytes memory, Bytes context) {
    return Integer{(memory - context).count()} - allocator::unreachable;
  };
  const Range card{beside(device.memory.low, device.context.high),
                   beside(device.memory.high, device.context.low)};
  const std::optional<unsigned> gpu = target_.gpus == 1 ? std::optional(0U) : request.gpu;
  const CardUse use = gpu ? use_of(*gpu) : CardUse{0, card.low, card.low};
  if (use.least > card.high) return Range::of(unbounded);
  // A request may fit into the rest of a pool's chunk or of a page, or need a whole new one. The
  // largest that an H100 granted was up to two pages short of what it had free.
  const Integer unit = request.pool ? units.pool_step : units.page;
  const Integer most =
      request.pool ? card.high - use.least + unit
                   : std::max<Integer>((card.high - use.least) / unit * unit, units.largest_packed);
  const Integer least =
      walker_->notes().has_gap ? 0 : card.low - use.needed - unit - 2 * units.page;
  const Range pool = room_in_pool(request);
  return {std::max<Integer>(std::min(least, pool.low), 0), std::min(most, pool.high)};
}

}  // namespace vramfit
