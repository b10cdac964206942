#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "analyzer/device/target.h"
#include "analyzer/estimate/bounds.h"
#include "analyzer/estimate/peak.h"
#include "analyzer/expr/facts.h"
#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// What of a thread's peak counts for the lower bound. That depends on what others do before the
/// join, so a walk takes one for granted and reports if it was too much.
enum class ThreadTrust : std::uint8_t {
  Whole,      ///< Its own allocations, and all that was live when it started.
  OwnBlocks,  ///< Another thread releases older allocations meanwhile.
  Nothing,    ///< Another releases its allocations, or nothing waits for it.
};

/// The requests that one site makes.
struct SiteRequests {
  Integer surest = 0;      ///< The highest lower bound of any.
  Integer meaningful = 0;  ///< The highest upper bound that is more than a type's width.
};

/// What a walk found, besides its peaks.
struct WalkNotes {
  Uncertainties uncertainties;
  std::map<SiteId, SiteRequests> requests;
  std::optional<SiteId> failure;  ///< Set where no run ends with status 0.
  bool has_gap = false;
  /// A size or a number of kept allocations is bounded by nothing but a type's width.
  bool open_ended = false;
  ThreadTrust deserved_trust = ThreadTrust::Whole;
};

/// How far what a card holds may be from the sum of its live requests, each rounded.
struct Slack {
  Integer below = 0;
  Integer above = 0;
  Expr leeway{};           ///< The formula of a part of `above`.
  bool has_spare = false;  ///< Beyond that, pools may keep any amount until it is needed.
  Integer code = 0;        ///< And the machine code of kernels may take this.
};

/// Follows events through all runs at once, and bounds each gauge. It visits each arm of a branch
/// once, and the body of a loop at most twice. The footprint's tables may grow between calls.
class Walker {
 public:
  Walker(const Footprint& footprint, unsigned gpus, ThreadTrust trust = ThreadTrust::Whole,
         const Granularity& granularity = {});
  Walker(const Walker&) = delete;
  Walker& operator=(const Walker&) = delete;

  /// From here on, each `Barrier` takes a reading of what is surely live.
  void watch_barriers() { watches_barriers_ = true; }
  void walk(std::span<const Event> events);
  /// Call after the last event, before reading the peaks.
  void finish();

  [[nodiscard]] const UsageLedger& ledger() const { return ledger_; }
  [[nodiscard]] const Peaks& peaks() const { return peaks_; }
  [[nodiscard]] const Facts& facts() const { return facts_; }
  [[nodiscard]] const WalkNotes& notes() const { return notes_; }
  /// At any moment so far.
  [[nodiscard]] Slack slack();
  /// The same, where the holes that no request has followed yet count too.
  [[nodiscard]] Slack slack_now() {
    exposed_.merge(vacated_);
    return slack();
  }

 private:
  using Action = std::function<void()>;

  /// Past this much work on branches, the events that are left count as a `Gap`.
  static constexpr std::uint64_t most_work = 20'000'000;
  [[nodiscard]] bool is_exhausted() const { return work_ > most_work; }
  std::uint64_t work_ = 0;
  /// What a stretch of events would do.
  struct Outcome {
    Changes changes;
    Peaks peaks;
    Facts facts;
    std::optional<SiteId> failure;
  };
  /// What a loop's body may do, in any iteration.
  struct Survey {
    std::vector<AllocationId> allocated;
    std::vector<AllocationId> released;
    std::vector<std::uint32_t> joined;
    std::vector<ReleaseUntracked> untracked_releases;
    std::vector<Reset> resets;
    /// Allocations that are live before the loop, and that it releases and takes again.
    std::vector<AllocationId> carried;
    bool has_gap = false;
    bool fails = false;
  };
  /// One iteration, or all the iterations, of a loop that is being walked.
  struct LoopFrame {
    Expr iteration;
    Expr value;
    std::map<std::pair<Symbol::Kind, std::uint32_t>, std::uint32_t> renamed;
  };

  /// What the critical sections of one lock take and release again.
  struct LockAllowance {
    Key key = 0;
    std::map<Gauge, Expr> unsettled{};  ///< Of the thread that is being walked.
  };

  // walker.cpp: single allocations.
  void on(const Allocate& event);
  void on(const Release& event);
  void on(const ReleaseUntracked& event);
  void on(const UseGpu& event);
  void on(const Reset& event);
  void on(const Gap& event);
  void on(const Fail& event);
  void on(const CheckLimit& /*event*/) {}
  // The order of streams is left to `CardSimulation`.
  void on(const Synchronize& /*event*/) {}
  void on(const Order& /*event*/) {}
  void on(const SetPoolThreshold& /*event*/) {}
  [[nodiscard]] unsigned slot_of(std::optional<unsigned> gpu) const;
  void spread(Cell& cell, Gauge::Kind kind, const Amount& amount) const;
  Cell make_block(AllocationId id, const Expr& bytes);
  void note_request(const Allocation& request, const Expr& bytes);
  void add(Key key, Cell cell);
  void retire(AllocationId id);
  void release(Key key);
  void doubt(Key key);
  bool doubt_untracked(std::optional<Family> family);
  void doubt_owned(const Reset& reset);
  void disturb(const Cell& cell);
  void note_rise(Gauge gauge);
  void read_gauges();
  void note_reading(Gauge gauge, const Amount& reading);

  // walker_control.cpp: branches and threads.
  void on(const Branch& event);
  void on(const Thread& event);
  void on(const Join& event);
  void walk_arm(const Events& events);
  Outcome explore(Facts facts, const Action& action);
  void fork(const Expr& condition, const Action& if_true, const Action& if_false);
  void learn(Facts facts);
  void merge(const Expr& condition, Outcome if_true, Outcome if_false);
  void include(Peaks peaks);
  void include_failing(const Expr& condition, Peaks peaks);
  Cell allowance(const Changes& before, const std::map<Gauge, Amount>& start, const Peaks& peaks);
  [[nodiscard]] bool threads_running() const;
  void distrust(ThreadTrust trust);

  // walker_locks.cpp.
  void on(const Lock& /*event*/) {}
  void on(const Unlock& /*event*/) {}
  /// The critical section that `events` start with, if it matters. Otherwise empty.
  [[nodiscard]] std::span<const Event> section_at(std::span<const Event> events) const;
  void walk_section(std::span<const Event> section);
  void settle_locks();

  // walker_loops.cpp.
  void on(const Loop& event);
  Expr instance(const Expr& expr);
  void survey(const Events& events, Survey& found) const;
  [[nodiscard]] bool first_iteration_differs(const Survey& body) const;
  void walk_iteration(const Loop& loop, const Expr& iteration);
  void summarise(const Loop& loop, const Survey& body, const Expr& trips, Integer first);
  void doubt_across_iterations(const Survey& body);
  Peak peak_of_iterations(const Iterations& iterations, Peak peak, const Amount& kept,
                          bool may_fail);
  void keep_iterations(const Iterations& iterations, const Changes& kept);

  // ranks/walker_barriers.cpp.
  void on(const Barrier& event);
  void note_context(const UseGpu& event);
  void forget_contexts();

  // walker_slack.cpp.
  void add_slack(Cell& cell, const Allocate& event, const Expr& bytes);
  void note_vacated(const Cell& cell);
  void hold_for_stream(const Cell& released);

  const Footprint& footprint_;
  unsigned gpus_;
  ThreadTrust trust_;
  Granularity granularity_;
  bool watches_barriers_ = false;
  WalkNotes notes_;
  UsageLedger ledger_{notes_.uncertainties};

  // The stretch of events that is being walked.
  Facts facts_;
  Peaks peaks_;
  std::optional<SiteId> failure_;
  /// Gauges that rose since they were last read. Reading only before a fall saves most readings.
  std::vector<Gauge> risen_;

  Key next_key_ = Key{1} << 32U;
  std::uint64_t next_birth_ = 1;
  /// Unknown releases, which matter only if something is allocated after them.
  Uncertainties latent_;

  std::vector<LoopFrame> loops_;
  std::uint32_t next_symbol_ = 1U << 31U;
  /// Cells born before this are older than the loop that is being summarised. Zero outside one.
  std::uint64_t loop_birth_ = 0;
  unsigned first_iterations_ = 0;

  std::map<std::uint32_t, std::vector<Key>> threads_;
  unsigned thread_depth_ = 0;
  std::uint64_t last_thread_end_ = 0;
  SiteId last_site_ = 0;
  bool thread_releases_untracked_ = false;
  bool thread_resets_ = false;
  bool thread_holds_untracked_ = false;
  std::map<LockId, LockAllowance> locks_;
  bool in_section_ = false;

  /// The index of each `Holes` gauge, by pool, stream and the width of the size in bits.
  std::map<std::tuple<std::optional<PoolId>, QueueId, int>, unsigned> classes_;
  /// Those that had a release, and those for which a request followed it.
  std::set<Gauge> vacated_;
  std::set<Gauge> exposed_;
  std::map<PoolId, std::set<Integer>> pooled_sizes_;
  std::set<Integer> packed_shares_;
  bool has_objects_ = false;
  bool has_large_buffer_ = false;  ///< Outside the pools.
};

}  // namespace vramfit
