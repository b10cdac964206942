#include "analyzer/scaling/ranks/join_ranks.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analyzer/footprint/activity.h"
#include "analyzer/footprint/event_walk.h"

namespace vramfit {
namespace {

/// Each barrier that is kept costs a reading of every gauge in every rank.
constexpr std::size_t most_kept_barriers = 128;

/// Finds the barriers before which a rank has taken something since the last one.
bool find_rises(const Events& events, bool has_risen, std::set<std::uint32_t>& barriers) {
  for (const Event& event : events) {
    if (const auto* barrier = std::get_if<Barrier>(&event)) {
      const bool has_room =
          barriers.size() < most_kept_barriers || barrier->number == Barrier::last;
      if (std::exchange(has_risen, false) && has_room) barriers.insert(barrier->number);
    }
    const bool before = has_risen;
    for_each_body(event, [&](const Events& body) {
      has_risen = find_rises(body, before, barriers) || has_risen;
    });
    has_risen = has_risen || std::holds_alternative<Allocate>(event) ||
                std::holds_alternative<UseGpu>(event);
  }
  return has_risen;
}

void keep_barriers(Events& events, const std::set<std::uint32_t>& barriers) {
  for (Event& event : events)
    for_each_body(event, [&](Events& body) { keep_barriers(body, barriers); });
  std::erase_if(events, [&](const Event& event) {
    if (const auto* branch = std::get_if<Branch>(&event))
      return branch->if_true.empty() && branch->if_false.empty();
    const auto* barrier = std::get_if<Barrier>(&event);
    return barrier != nullptr && !barriers.contains(barrier->number);
  });
}

/// Appends runs to one execution. Equal sites, causes and inputs become one entry.
class Joiner {
 public:
  Joiner() {
    all_.sites.clear();
    all_.causes.clear();
  }

  void add(RankRun run) {
    Footprint& own = run.execution.footprint;
    renumber_gpus(own);
    add_names(own);
    first_allocation_ = all_.allocations.size();
    first_check_ = all_.limit_checks.size();
    for (Allocation& request : own.allocations) all_.allocations.push_back(moved(request));
    for (LimitCheck& check : own.limit_checks) all_.limit_checks.push_back(moved(check));
    add_faults(own);
    add_ending(run.execution);
    if (own.activity) add_activity(*own.activity, run.count);
    for_each_event(own.events, [&](Event& event) {
      std::visit([&](auto& each) { move(each); }, static_cast<Event::variant&>(event));
    });
    all_.events.emplace_back(Thread{run.first, std::move(own.events), run.count});
    all_.statics = std::move(own.statics);
    all_.code.own += own.code.own * run.count;
    all_.code.libraries += own.code.libraries * run.count;
    for (const std::string& assumption : own.assumptions) add_once(assumption, all_.assumptions);
    for (const Expr& condition : run.execution.conditions) {
      if (!condition.mentions(Symbol::Kind::Unknown)) add_once(moved(condition), conditions_);
    }
    first_symbol_ = next_symbol_;
  }

  Execution finish() && {
    std::set<std::uint32_t> barriers;
    find_rises(all_.events, false, barriers);
    keep_barriers(all_.events, barriers);
    all_.activity = std::move(activity_);
    return {.footprint = std::move(all_),
            .conditions = std::move(conditions_),
            .reads_free_memory = reads_free_memory_,
            .reads_total_memory = reads_total_memory_};
  }

 private:
  using SiteKey = std::tuple<std::vector<Location>, std::string, std::string, std::string>;

  template <class Item>
  static void add_once(const Item& item, std::vector<Item>& list) {
    if (std::ranges::find(list, item) == list.end()) list.push_back(item);
  }

  /// One rank may have no GPU work, so all must miss theirs. One that lacks memory is enough.
  void add_ending(const Execution& own) {
    reads_free_memory_ = reads_free_memory_ || own.reads_free_memory;
    reads_total_memory_ = reads_total_memory_ || own.reads_total_memory;
    std::optional<EarlyExit> exit = own.footprint.early_exit;
    if (exit) exit->test = sites_[exit->test];
    if (lacks_memory(all_)) return;
    if (all_.events.empty() || all_.early_exit || lacks_memory(own.footprint))
      all_.early_exit = exit;
  }

  void add_names(const Footprint& own) {
    sites_.clear();
    for (const Site& site : own.sites) {
      SiteKey key{{site.where}, site.name, site.size_text, site.call};
      for (const Frame& frame : site.path) std::get<0>(key).push_back(frame.where);
      const auto [entry, is_new] = site_index_.try_emplace(std::move(key), all_.sites.size());
      if (is_new) all_.sites.push_back(site);
      sites_.push_back(entry->second);
    }
    causes_.clear();
    for (Cause cause : own.causes) {
      cause.site = sites_[cause.site];
      const auto [entry, is_new] =
          cause_index_.try_emplace({cause.kind, cause.site, cause.what}, all_.causes.size());
      if (is_new) all_.causes.push_back(std::move(cause));
      causes_.push_back(entry->second);
    }
    inputs_.clear();
    for (const Input& input : own.inputs) {
      inputs_.push_back(std::ranges::find(all_.inputs, input.name, &Input::name) -
                        all_.inputs.begin());
      if (inputs_.back() == all_.inputs.size())
        all_.inputs.push_back({input.name, input.origin, sites_[input.site]});
    }
  }

  /// All ranks have the same inputs, and each has its own unknowns.
  Expr moved(const Expr& expr) {
    return rewrite(expr, [this](const Expr& part) -> std::optional<Expr> {
      if (part.op() != Op::Symbol) return std::nullopt;
      Symbol symbol = part.symbol();
      symbol.cause = causes_[symbol.cause];
      if (symbol.kind == Symbol::Kind::Input) {
        symbol.id = inputs_[symbol.id];
      } else {
        symbol.id += first_symbol_;
        next_symbol_ = std::max(next_symbol_, symbol.id + 1);
      }
      return Expr(symbol, part.range());
    });
  }

  Allocation moved(Allocation request) {
    request.site = sites_[request.site];
    for (Expr* each :
         {&request.bytes, &request.padding, &request.rows, &request.limit, &request.leeway})
      *each = moved(*each);
    if (auto& lost_at = request.ownership.lost_at) lost_at = sites_[*lost_at];
    return request;
  }

  LimitCheck moved(LimitCheck check) {
    check.site = sites_[check.site];
    check.earlier = sites_[check.earlier];
    for (Expr* each :
         {&check.least, &check.likely, &check.most, &check.limit, &check.threads, &check.each,
          &check.held, &check.launch.grid_blocks, &check.launch.block_threads})
      *each = moved(*each);
    for (HeapBlocks& blocks : check.launch.blocks)
      blocks = {moved(blocks.bytes), moved(blocks.taken), moved(blocks.kept)};
    return check;
  }

  void move(Allocate& event) const { event.id += first_allocation_; }
  void move(Release& event) const {
    event.id += first_allocation_;
    event.site = sites_[event.site];
  }
  void move(ReleaseUntracked& event) const { event.cause = causes_[event.cause]; }
  void move(Gap& event) const { event.cause = causes_[event.cause]; }
  void move(Fail& event) const { event.site = sites_[event.site]; }
  void move(CheckLimit& event) const { event.id += first_check_; }
  void move(SetPoolThreshold& event) { event.bytes = moved(event.bytes); }
  void move(Branch& event) { event.condition = moved(event.condition); }
  void move(Loop& event) {
    event.site = sites_[event.site];
    event.iteration = moved(event.iteration);
    event.trips = moved(event.trips);
  }
  // These name nothing in the tables. There is no catch-all, so that a new event needs a line here.
  static void move(Synchronize& /*event*/) {}
  static void move(Order& /*event*/) {}
  static void move(UseGpu& /*event*/) {}
  static void move(Reset& /*event*/) {}
  static void move(Thread& /*event*/) {}
  static void move(Join& /*event*/) {}
  static void move(Lock& /*event*/) {}
  static void move(Unlock& /*event*/) {}
  static void move(Barrier& /*event*/) {}

  /// Adds those at places where no earlier rank had one like it.
  template <class Fault, class Key>
  static void add_new(const std::vector<Fault>& own, std::vector<Fault>& all, const Key& key) {
    std::set<std::pair<SiteId, bool>> earlier;
    for (const Fault& fault : all) earlier.insert(key(fault));
    std::ranges::copy_if(own, std::back_inserter(all),
                         [&](const Fault& fault) { return !earlier.contains(key(fault)); });
  }

  void add_faults(Footprint& own) {
    for (Overrun& each : own.overruns) {
      if (each.allocation) *each.allocation += first_allocation_;
      each.site = sites_[each.site];
      each.needed = moved(each.needed);
      each.available = moved(each.available);
    }
    for (StrayRelease& each : own.stray_releases) {
      if (each.allocation) *each.allocation += first_allocation_;
      each.site = sites_[each.site];
    }
    for (WrappedSize& each : own.wrapped_sizes) {
      each.origin = sites_[each.origin];
      each.use = sites_[each.use];
    }
    for (LatentWrap& each : own.latent_wraps) {
      each.size.origin = sites_[each.size.origin];
      each.size.use = sites_[each.size.use];
      for (auto& [symbol, value] : each.values) symbol = moved(symbol);
    }
    add_new(own.overruns, all_.overruns, [](const Overrun& each) {
      return std::pair(each.site, each.kind == Overrun::Kind::Certain);
    });
    add_new(own.stray_releases, all_.stray_releases,
            [](const StrayRelease& each) { return std::pair(each.site, each.certain); });
    add_new(own.wrapped_sizes, all_.wrapped_sizes,
            [](const WrappedSize& each) { return std::pair(each.use, true); });
    add_new(own.latent_wraps, all_.latent_wraps,
            [](const LatentWrap& each) { return std::pair(each.size.origin, true); });
  }

  void add_activity(const Activity& own, unsigned ranks) {
    if (!activity_) {
      activity_ = std::make_shared<Activity>();
      activity_->focus_arguments = own.focus_arguments;
    }
    Activity& all = *activity_;
    for (AllocationUses uses : own.uses) {
      if (uses.first) uses.first->site = sites_[uses.first->site];
      if (uses.last) uses.last->site = sites_[uses.last->site];
      uses.team += first_allocation_;
      all.uses.push_back(uses);
    }
    for (unsigned rank = 0; rank < ranks; ++rank) {
      const auto first_buffer = static_cast<std::uint32_t>(all.host_buffers.size());
      for (const HostBuffer& each : own.host_buffers)
        all.host_buffers.push_back({sites_[each.site], moved(each.bytes)});
      for (const Transfer& each : own.transfers)
        all.transfers.push_back({each.block + first_allocation_, each.host_buffer + first_buffer});
    }
    all.focus.insert(all.focus.end(), own.focus.begin(), own.focus.end());
    all.has_streams = all.has_streams || own.has_streams;
  }

  Footprint all_;
  bool reads_free_memory_ = false;
  bool reads_total_memory_ = false;
  std::vector<Expr> conditions_;
  std::shared_ptr<Activity> activity_;
  std::map<SiteKey, SiteId> site_index_;
  std::map<std::tuple<Cause::Kind, SiteId, std::string>, CauseId> cause_index_;
  std::uint32_t next_symbol_ = 0;

  // Where the entries of the latest run went.
  std::vector<SiteId> sites_;
  std::vector<CauseId> causes_;
  std::vector<std::uint32_t> inputs_;
  AllocationId first_allocation_ = 0;
  std::uint32_t first_check_ = 0;
  std::uint32_t first_symbol_ = 0;
};

}  // namespace

void renumber_gpus(Footprint& footprint) {
  const std::vector<std::optional<unsigned>> cards =
      std::exchange(footprint.process.visible_gpus, {});
  if (cards.empty()) return;
  const auto renumber = [&](std::optional<unsigned>& gpu) {
    if (gpu) gpu = *gpu < cards.size() ? cards[*gpu] : std::nullopt;
  };
  for (Allocation& request : footprint.allocations) renumber(request.gpu);
  for (LimitCheck& check : footprint.limit_checks) {
    if (check.gpu < cards.size()) check.gpu = cards[check.gpu].value_or(check.gpu);
  }
  for_each_of<UseGpu>(footprint.events, [&](auto& each) { renumber(each.gpu); });
  for_each_of<Reset>(footprint.events, [&](auto& each) { renumber(each.gpu); });
  for_each_of<Synchronize>(footprint.events, [&](auto& each) { renumber(each.gpu); });
  for_each_of<SetPoolThreshold>(footprint.events, [&](auto& each) { renumber(each.gpu); });
}

bool lacks_memory(const Footprint& footprint) {
  return footprint.early_exit && footprint.early_exit->kind == EarlyExit::Kind::ShortOfMemory;
}

Execution join_ranks(std::vector<RankRun> runs) {
  Joiner joiner;
  for (RankRun& run : runs) joiner.add(std::move(run));
  return std::move(joiner).finish();
}

}  // namespace vramfit
