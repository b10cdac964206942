#include "analyzer/estimate/estimate.h"

#include <algorithm>

#include "analyzer/estimate/live.h"
#include "analyzer/estimate/opencl_limits.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/estimate/walker.h"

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

/// Turns the peaks of a finished walk into an estimate.
class Estimator {
 public:
  Estimator(const Footprint& footprint, const Target& target, const Walker& walker)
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
    add_requests();
    add_uncertainties();
    add_breaches();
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
    return usage;
  }

  void add_total(const Reading& held) {
    const Reading used = read_peak(walker_, Kind::Context);
    Range own = held.range;
    // Where pools are not followed exactly, what was requested is the better lower bound.
    own.low = std::max<Integer>(own.low, estimate_.device.bytes.min.count());
    const Integer context = target_.device.context.bytes.count();
    const Range total =
        in_pages(own, footprint_, target_.device.granularity.page) + Range::of(context);
    const Range present{own.low > 0 ? 1 : used.range.low, used.range.high};
    estimate_.total = bounds(total * present, held.amount + used.amount);
    if (present.high == 0) return;
    const auto add = [&](Overhead::Kind kind, Integer bytes) {
      estimate_.overheads.push_back({kind, reported(Range::of(bytes) * present, false)});
    };
    add(Overhead::Kind::Context, context);
    if (const Integer statics = static_bytes(footprint_, false); statics > 0) {
      add(Overhead::Kind::Statics, statics);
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
  const Walker& walker_;
  const WalkNotes& notes_;
  Estimate estimate_;
  Uncertainties blamed_;
  bool exact_ = true;
};

}  // namespace

Estimate estimate(const Footprint& footprint, const Target& target) {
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
      context_(target.device.context.bytes),
      page_(target.device.granularity.page),
      walker_(std::make_unique<Walker>(footprint, target.gpus, ThreadTrust::Whole,
                                       target.device.granularity)) {}

Meter::~Meter() = default;

void Meter::apply(const Event& event) { walker_->walk({&event, 1}); }

Range Meter::bytes_in_use(unsigned gpu) const {
  const Amount held = walker_->ledger().live({Kind::Held, gpu});
  const Facts& facts = walker_->facts();
  Range total =
      in_pages({facts.range(held.low).low, facts.range(held.high).high}, footprint_, page_) +
      Range::of(context_.count());
  if (walker_->notes().has_gap) total.high = unbounded;
  return total;
}

}  // namespace vramfit
