#include "analyzer/estimate/ranks/sum_of_ranks.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analyzer/estimate/live.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/estimate/walker.h"
#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

/// The GPU that the event needs a context on. The number of GPUs stands for any.
std::optional<unsigned> gpu_of(const Event& event, const Footprint& footprint, unsigned gpus) {
  const auto slot = [gpus](std::optional<unsigned> gpu) {
    return gpus == 1 ? 0 : std::min(gpu.value_or(gpus), gpus);
  };
  if (const auto* use = std::get_if<UseGpu>(&event)) return slot(use->gpu);
  const auto* allocate = std::get_if<Allocate>(&event);
  if (allocate == nullptr || footprint.allocations[allocate->id].space == Space::Host)
    return std::nullopt;
  return slot(footprint.allocations[allocate->id].gpu);
}

std::set<unsigned> gpus_of(const Events& events, const Footprint& footprint, unsigned gpus) {
  std::set<unsigned> used;
  for_each_event(events, [&](const Event& event) {
    if (const auto gpu = gpu_of(event, footprint, gpus)) used.insert(*gpu);
  });
  return used;
}

void keep_gpu(Events& events, unsigned gpu, const Footprint& footprint, unsigned gpus) {
  std::erase_if(events, [&](const Event& event) {
    const unsigned own = gpu_of(event, footprint, gpus).value_or(gpu);
    return own != gpu && own != gpus;
  });
  for (Event& event : events)
    for_each_body(event, [&](Events& body) { keep_gpu(body, gpu, footprint, gpus); });
}

ByteBounds multiplied(const ByteBounds& bytes, Integer count) {
  ByteBounds all{Bytes(bytes.min.count() * count), bytes.max};
  if (all.max) all.max = Bytes(all.max->count() * count);
  return all;
}

/// Ranks that do the same.
struct AlikeRanks {
  Integer count = 1;
  Estimate whole{};
  std::map<unsigned, Estimate> by_gpu{};
  std::unique_ptr<Walker> walker{};  ///< Null where there is no barrier.
  Integer slack_below = 0;

  [[nodiscard]] const Peak* peak(Gauge gauge) const {
    if (!walker) return nullptr;
    const auto found = walker->peaks().find(gauge);
    return found == walker->peaks().end() ? nullptr : &found->second;
  }
  [[nodiscard]] Integer least(Gauge gauge) const {
    const Peak* found = peak(gauge);
    if (found == nullptr) return 0;
    return std::clamp<Integer>(lowest(found->amount.low, walker->facts()),
                               std::clamp<Integer>(found->known.low, 0, endless), endless);
  }
};

/// Some ranks, and what each adds to one sum.
struct Tenant {
  const AlikeRanks* ranks = nullptr;
  const Estimate* each = nullptr;
};
using Tenants = std::vector<Tenant>;

/// Adds up the tables of what is live.
class LiveRows {
 public:
  explicit LiveRows(const Footprint& footprint) : footprint_(footprint) {}

  /// Only `sure` of the `count` ranks add to the lower bounds.
  void add(const Estimate& each, Integer count, Integer sure) {
    const auto share = [&](const ByteBounds& bytes) {
      return ByteBounds{multiplied(bytes, sure).min, multiplied(bytes, count).max};
    };
    for (const Buffer& buffer : each.live) {
      const Site& site = footprint_.sites[buffer.site];
      const auto [index, is_new] =
          rows_.try_emplace({site.where, site.title(), site.size_text, buffer.space}, live_.size());
      if (is_new) live_.push_back({buffer.site, buffer.space, 0, 0, {}});
      Buffer& row = live_[index->second];
      row.bytes = row.bytes + share(buffer.bytes);
      row.least_count += buffer.least_count * sure;
      if (!buffer.most_count) row.most_count.reset();
      if (row.most_count) *row.most_count += *buffer.most_count * count;
    }
    for (const Overhead& overhead : each.overheads)
      overheads_[overhead.kind] = overheads_[overhead.kind] + share(overhead.bytes);
  }

  void write(Estimate& estimate) && {
    estimate.live = std::move(live_);
    estimate.overheads.clear();
    for (const auto& [kind, bytes] : overheads_) estimate.overheads.push_back({kind, bytes});
  }

 private:
  const Footprint& footprint_;
  std::map<std::tuple<Location, std::string, std::string, Space>, std::size_t> rows_;
  std::vector<Buffer> live_;
  std::map<Overhead::Kind, ByteBounds> overheads_;
};

/// What all ranks put on one GPU.
struct SharedCard {
  unsigned gpu = 0;
  Tenants tenants{};
  Integer contexts = 0;
  ByteBounds total{};
  std::uint32_t barrier = 0;  ///< At which it holds `total.min`. Zero where one rank alone does.
  bool peaks_meet = false;    ///< All ranks are at their peaks there.
};

class RankAdder {
 public:
  RankAdder(const Footprint& footprint, const Target& target)
      : footprint_(footprint), target_(target), alone_{target.device, target.gpus} {
    // The host's limits apply to the sum.
    alone_.device.properties.erase("integrated");
    for (const StaticData& data : footprint.statics)
      (data.kind == StaticData::Kind::Managed ? managed_statics_ : statics_) += data.bytes;
    for_each_of<Barrier>(footprint.events,
                         [&](const Barrier& each) { barriers_.insert(each.number); });
    Footprint one = footprint;
    for (const Event& event : footprint.events) {
      if (const auto* thread = std::get_if<Thread>(&event)) size_alone(*thread, one);
    }
  }

  Estimate run() {
    std::vector<SharedCard> cards;
    for (unsigned gpu = 0; gpu < target_.gpus; ++gpu) {
      if (SharedCard card = card_of(gpu); !card.tenants.empty()) cards.push_back(std::move(card));
    }
    const SharedCard& surest =
        *std::ranges::max_element(cards, {}, [](const SharedCard& each) { return each.total.min; });
    const SharedCard& fullest = *std::ranges::max_element(cards, {}, [](const SharedCard& each) {
      return std::pair(each.total.max.value_or(Bytes(UINT64_MAX)), each.total.min);
    });
    Estimate sum = *fullest.tenants.front().each;
    sum.total = {surest.total.min, fullest.total.max};
    // One process's pool gives nothing back when another runs short.
    if (cards.size() > 1 || fullest.contexts > 1) sum.spare = spare_of(cards, sum.total);
    add_usages(cards, sum);
    add_notes(sum);
    sum.verdict = decide(sum, footprint_, target_);
    const bool proven = sum.verdict == Verdict::Exceeds && !sum.total.exact();
    add_live(proven ? surest : fullest, proven, sum);
    const bool is_exact = sum.device.bytes.exact() && sum.pinned.bytes.exact() &&
                          sum.managed.bytes.exact() && sum.arrays.bytes.exact();
    if (!is_exact && sum.uncertainties.empty())
      sum.uncertainties = {{Uncertainty::Kind::Ranks, sum.live.empty() ? 0 : sum.live.back().site}};
    apply_host_limit(footprint_, target_, sum);
    return sum;
  }

 private:
  void size_alone(const Thread& thread, Footprint& one) {
    AlikeRanks& ranks = ranks_.emplace_back();
    ranks.count = thread.ranks;
    one.events = thread.body;
    ranks.whole = estimate(one, alone_);
    const unsigned gpus = target_.gpus;
    std::set<unsigned> used = gpus_of(thread.body, footprint_, gpus);
    if (used.empty()) used.insert(0);
    const auto on = [&](unsigned gpu) {
      if (used.size() == 1) return ranks.whole;
      one.events = thread.body;
      keep_gpu(one.events, gpu, footprint_, gpus);
      return estimate(one, alone_);
    };
    const auto on_any = used.contains(gpus) ? std::optional(on(gpus)) : std::nullopt;
    // To a rank alone it may not matter which GPU it has.
    if (on_any && !on_any->live.empty())
      ranks.whole.uncertainties.push_back({Uncertainty::Kind::AnyGpu, on_any->live.front().site});
    for (unsigned gpu = 0; gpu < gpus; ++gpu) {
      if (used.contains(gpu)) {
        ranks.by_gpu[gpu] = on(gpu);
      } else if (on_any) {
        ranks.by_gpu[gpu] = *on_any;
      }
    }
    if (barriers_.empty()) return;
    ranks.walker =
        std::make_unique<Walker>(footprint_, gpus, ThreadTrust::Whole, target_.device.granularity);
    ranks.walker->watch_barriers();
    ranks.walker->walk(thread.body);
    ranks.slack_below = ranks.walker->slack().below;
  }

  /// The least that one of the ranks takes of the card at the barrier.
  [[nodiscard]] Bytes total_at(const Tenant& tenant, unsigned gpu, std::uint32_t barrier) const {
    const auto least = [&](Gauge::Kind kind) { return tenant.ranks->least({kind, gpu, barrier}); };
    const Integer held = least(Gauge::Kind::Held);
    if (held == 0 && least(Gauge::Kind::Context) == 0) return {};
    const Integer own =
        std::max(held + statics_ - tenant.ranks->slack_below, least(Gauge::Kind::Device));
    const Bytes in_pages(round_up(own, target_.device.granularity.page).number());
    return std::min(in_pages + target_.device.context.bytes, tenant.each->total.min);
  }

  [[nodiscard]] SharedCard card_of(unsigned gpu) const {
    SharedCard card{gpu};
    Bytes alone;
    for (const AlikeRanks& ranks : ranks_) {
      const auto found = ranks.by_gpu.find(gpu);
      if (found == ranks.by_gpu.end()) continue;
      const Estimate& each = found->second;
      card.tenants.push_back({&ranks, &each});
      if (each.total.max != Bytes()) card.contexts += ranks.count;
      card.total = card.total + multiplied(each.total, ranks.count);
      alone = std::max(alone, each.total.min);
    }
    const Bytes all_peaks = std::exchange(card.total.min, alone);
    // A verdict allows for one context that is not the typical one.
    const Figure& context = target_.device.context;
    const Integer further = std::max<Integer>(card.contexts - 1, 0);
    const Bytes saved((context.bytes - context.low).count() * further);
    if (card.total.max)
      card.total.max = *card.total.max + Bytes((context.high - context.bytes).count() * further);
    card.peaks_meet = alone == all_peaks;
    for (const std::uint32_t barrier : barriers_) {
      Bytes held;
      for (const Tenant& tenant : card.tenants)
        held = held + Bytes(total_at(tenant, gpu, barrier).count() * tenant.ranks->count);
      if (held - saved <= card.total.min) continue;
      card.total.min = held - saved;
      card.barrier = barrier;
      card.peaks_meet = held == all_peaks;
    }
    return card;
  }

  static Bytes spare_of(const std::vector<SharedCard>& cards, const ByteBounds& total) {
    if (!total.max) return {};
    Bytes worst;
    for (const SharedCard& card : cards) {
      const bool is_alone = card.tenants.size() == 1 && card.contexts <= 1;
      worst = std::max(worst, *card.total.max - (is_alone ? card.tenants[0].each->spare : Bytes()));
    }
    return *total.max - worst;
  }

  [[nodiscard]] Usage added(const Tenants& tenants, Usage Estimate::* usage, Gauge gauge) const {
    Usage sum{{}, Expr(0)};
    Bytes least;
    for (const auto& [ranks, each] : tenants) {
      const Usage& own = each->*usage;
      sum.bytes = sum.bytes + multiplied(own.bytes, ranks->count);
      least = std::max(least, (ranks->whole.*usage).bytes.min);
      if (!own.formula) sum.formula.reset();
      if (sum.formula) sum.formula = *sum.formula + *own.formula * ranks->count;
    }
    const Integer statics = gauge.kind == Gauge::Kind::Managed ? managed_statics_ : 0;
    for (const std::uint32_t barrier : barriers_) {
      gauge.barrier = barrier;
      Integer held = 0;
      for (const Tenant& tenant : tenants)
        held += (tenant.ranks->least(gauge) + statics) * tenant.ranks->count;
      least = std::max(least, Bytes(held));
    }
    sum.bytes.min = least;
    return sum;
  }

  static void keep_larger(Usage& kept, const Usage& other) {
    kept.bytes.min = std::max(kept.bytes.min, other.bytes.min);
    if (!other.bytes.max) kept.bytes.max.reset();
    if (kept.bytes.max) kept.bytes.max = std::max(*kept.bytes.max, *other.bytes.max);
    if (!other.formula) kept.formula.reset();
    if (kept.formula) kept.formula = max(*kept.formula, *other.formula);
  }

  void add_usages(const std::vector<SharedCard>& cards, Estimate& sum) const {
    sum.device = sum.arrays = sum.managed = Usage{{}, Expr(0)};
    for (const SharedCard& card : cards) {
      keep_larger(sum.device,
                  added(card.tenants, &Estimate::device, {Gauge::Kind::Device, card.gpu}));
      keep_larger(sum.arrays,
                  added(card.tenants, &Estimate::arrays, {Gauge::Kind::Array, card.gpu}));
      // All of a rank's managed memory may move to any GPU that it uses.
      Tenants wholes = card.tenants;
      for (Tenant& tenant : wholes) tenant.each = &tenant.ranks->whole;
      keep_larger(sum.managed, added(wholes, &Estimate::managed, {Gauge::Kind::Managed}));
    }
    Tenants all;
    for (const AlikeRanks& ranks : ranks_) all.push_back({&ranks, &ranks.whole});
    sum.pinned = added(all, &Estimate::pinned, {Gauge::Kind::Pinned});
    for (Usage* usage : {&sum.device, &sum.arrays, &sum.managed, &sum.pinned})
      usage->bytes.min = std::min(usage->bytes.min, usage->bytes.max.value_or(usage->bytes.min));
  }

  void add_notes(Estimate& sum) const {
    Uncertainties uncertainties;
    std::map<SiteId, Request> requests;
    for (const AlikeRanks& ranks : ranks_) {
      const Estimate& each = ranks.whole;
      uncertainties.insert(each.uncertainties.begin(), each.uncertainties.end());
      for (const auto& [gpu, part] : ranks.by_gpu)
        uncertainties.insert(part.uncertainties.begin(), part.uncertainties.end());
      sum.open_ended = sum.open_ended || each.open_ended;
      if (sum.overfull_pools.empty()) sum.overfull_pools = each.overfull_pools;
      sum.largest_request = std::max(sum.largest_request, each.largest_request);
      for (const Request& request : each.requests) {
        Request& kept = requests.try_emplace(request.site, request).first->second;
        kept.surest = std::max(kept.surest, request.surest);
        kept.meaningful = std::max(kept.meaningful, request.meaningful);
      }
    }
    sum.uncertainties.assign(uncertainties.begin(), uncertainties.end());
    sum.requests.clear();
    for (const auto& [site, request] : requests) sum.requests.push_back(request);
    sum.breaches = find_breaches(footprint_);
  }

  /// What one of the ranks holds at the card's barrier.
  [[nodiscard]] Estimate live_at_barrier(const Tenant& tenant, const SharedCard& card) const {
    Estimate held;
    held.gpu = card.gpu;
    held.total.min = total_at(tenant, card.gpu, card.barrier);
    held.total.max.reset();
    if (held.total.min == Bytes()) return held;
    held.overheads.push_back(
        {Overhead::Kind::Context, ByteBounds::exactly(target_.device.context.bytes)});
    if (const Peak* peak = tenant.ranks->peak({Gauge::Kind::Held, card.gpu, card.barrier}))
      list_live(footprint_, target_, tenant.ranks->walker->ledger(), peak->surest, held);
    return held;
  }

  void add_live(const SharedCard& card, bool proven, Estimate& sum) const {
    sum.gpu = card.gpu;
    sum.ranks = std::max<unsigned>(card.contexts, 1);
    const Tenant* largest = &*std::ranges::max_element(
        card.tenants, {}, [](const Tenant& tenant) { return tenant.each->total.min; });
    LiveRows rows(footprint_);
    for (const Tenant& tenant : card.tenants) {
      const Integer count = tenant.ranks->count;
      if (card.peaks_meet) {
        rows.add(*tenant.each, count, count);
      } else if (proven && card.barrier != 0) {
        rows.add(live_at_barrier(tenant, card), count, count);
      } else {
        rows.add(*tenant.each, count, &tenant == largest ? 1 : 0);
      }
    }
    std::move(rows).write(sum);
  }

  const Footprint& footprint_;
  const Target& target_;
  Target alone_;
  Integer statics_ = 0;
  Integer managed_statics_ = 0;
  std::set<std::uint32_t> barriers_;
  std::list<AlikeRanks> ranks_;
};

}  // namespace

Estimate estimate_ranks(const Footprint& footprint, const Target& target) {
  return RankAdder(footprint, target).run();
}

bool ranks_share_gpu(const Footprint& footprint, const Target& target) {
  std::vector<unsigned> users(target.gpus + 1);
  for (const Event& event : footprint.events) {
    const auto* thread = std::get_if<Thread>(&event);
    if (thread == nullptr) continue;
    for (const unsigned gpu : gpus_of(thread->body, footprint, target.gpus))
      users[gpu] += thread->ranks;
  }
  return users.back() > 0 || std::ranges::max(users) > 1;
}

}  // namespace vramfit
