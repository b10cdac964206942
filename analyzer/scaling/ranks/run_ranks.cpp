#include "analyzer/scaling/ranks/run_ranks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <tuple>

#include "analyzer/estimate/ranks/sum_of_ranks.h"
#include "analyzer/scaling/ranks/join_ranks.h"

namespace vramfit {
namespace {

/// Ranks that exchange their host's names, and then split a communicator by them, take three.
constexpr int most_rounds = 3;
/// Each may receive from all before it, which costs time that no step counts.
constexpr unsigned most_single_ranks = 256;

/// What other processes hold of the card changes at any time.
class RankMeter final : public UsageMeter {
 public:
  RankMeter(std::unique_ptr<UsageMeter> own, bool has_company, bool& was_read)
      : own_(std::move(own)), has_company_(has_company), was_read_(was_read) {}

  void apply(const Event& event) override { own_->apply(event); }
  [[nodiscard]] Range bytes_in_use(unsigned gpu) const override {
    was_read_ = true;
    Range bytes = own_->bytes_in_use(gpu);
    if (has_company_) bytes.high = unbounded;
    return bytes;
  }
  [[nodiscard]] Range room_for(const Allocation& request) const override {
    return own_->room_for(request);
  }

 private:
  std::unique_ptr<UsageMeter> own_;
  bool has_company_;
  bool& was_read_;
};

bool knows_its_gpus(const Footprint& footprint) {
  return std::ranges::all_of(footprint.allocations,
                             [](const Allocation& each) { return each.gpu.has_value(); }) &&
         std::ranges::count(footprint.process.visible_gpus, std::optional<unsigned>()) == 0;
}

/// `count` machines in a row, each with as many ranks. One execution of a rank stands for all.
struct Machines {
  unsigned first_rank = 0;
  unsigned ranks = 0;
  unsigned count = 1;
};

class RankRunner {
 public:
  /// The request has the ranks of earlier machines as its peers.
  RankRunner(Executor& executor, ExecutionRequest request, Machines machines)
      : executor_(executor),
        request_(std::move(request)),
        machines_(machines),
        ranks_(machines.ranks) {
    request_.rank.peers.resize(machines.first_rank + ranks_);
  }

  /// They last as long as this does.
  [[nodiscard]] const std::vector<const Footprint*>& peers() const { return request_.rank.peers; }
  [[nodiscard]] bool reads_rank() const {
    return runs_.at(0).execution.footprint.process.reads_rank;
  }

  Execution run() {
    if (const auto make_meter = request_.make_meter) {
      request_.make_meter = [this, make_meter](const Footprint& footprint) {
        return std::make_unique<RankMeter>(make_meter(footprint), shares_gpu_, reads_free_memory_);
      };
    }
    Execution all = run_rounds();
    if (reads_free_memory_ && ranks_ > 1 && ranks_share_gpu(all.footprint, request_.target)) {
      shares_gpu_ = true;
      all = run_rounds();
    }
    all.steps = steps_;
    return all;
  }

 private:
  void forget_peers() {
    std::vector<const Footprint*>& peers = request_.rank.peers;
    std::fill(peers.begin() + machines_.first_rank, peers.end(), nullptr);
  }

  /// A rank knows what those before it sent, and in a further round what all did.
  Execution run_rounds() {
    forget_peers();
    runs_.clear();
    for (int round = 1;; ++round) {
      const std::size_t known = known_elements();
      run_round();
      std::vector<RankRun> runs;
      bool misses_message = false;
      for (const auto& [first, run] : runs_) {
        runs.push_back(run);
        misses_message = misses_message || run.execution.footprint.process.misses_message;
      }
      Execution all = join_ranks(std::move(runs));
      if (!misses_message || round == most_rounds || known_elements() <= known ||
          !is_open(all.footprint))
        return all;
    }
  }

  [[nodiscard]] bool is_open(const Footprint& footprint) const {
    return std::ranges::any_of(
        estimate(footprint, request_.target).uncertainties,
        [](const Uncertainty& each) { return each.kind != Uncertainty::Kind::Ranks; });
  }

  [[nodiscard]] std::size_t known_elements() const {
    std::size_t count = 0;
    for (const auto& [first, run] : runs_) {
      for (const auto& [number, message] : run.execution.footprint.process.sent)
        count +=
            message.elements.size() - std::ranges::count(message.elements, std::optional<Expr>());
    }
    return count;
  }

  void run_round() {
    const Execution& first = execute(0, 1, 1);
    if (!first.footprint.process.reads_rank) {
      forget_peers();
      runs_.erase(std::next(runs_.begin()), runs_.end());
      runs_[0].count = ranks_;
      return;
    }
    const bool is_costly = first.steps * (ranks_ - 1) > request_.budgets.steps;
    if (is_costly && runs_.size() < ranks_ && run_groups(knows_its_gpus(first.footprint))) return;
    for (unsigned rank = 1; rank < ranks_; ++rank) execute(rank, 1, 1);
  }

  /// One execution stands for the ranks that are a multiple of the GPUs apart, and bounds them all.
  /// Fails where that hides which GPU they choose.
  bool run_groups(bool must_know_gpus) {
    const unsigned gpus = request_.target.gpus;
    if (ranks_ - 1 <= gpus || (machines_.count > 1 && ranks_ % gpus != 0)) return false;
    for (unsigned first = 1; first <= gpus; ++first) {
      const Execution& group = execute(first, gpus, ((ranks_ - 1 - first) / gpus) + 1);
      if (must_know_gpus && !knows_its_gpus(group.footprint)) return false;
    }
    return true;
  }

  const Execution& execute(unsigned first, unsigned stride, unsigned count) {
    ExecutionRequest request = request_;
    RankChoice& rank = request.rank;
    rank.first = machines_.first_rank + first;
    rank.stride = count == 1 ? ranks_ : stride;
    rank.count = (machines_.count * ranks_ - 1 - first) / rank.stride + 1;
    Execution execution = executor_.run(std::move(request));
    steps_ += execution.steps + steps_to_start;
    const RankRun& run = runs_[first] = {first, count, std::move(execution)};
    request_.rank.peers[machines_.first_rank + first] =
        count == 1 ? &run.execution.footprint : nullptr;
    return run.execution;
  }

  Executor& executor_;
  ExecutionRequest request_;
  Machines machines_;
  unsigned ranks_;
  std::map<unsigned, RankRun> runs_;
  std::uint64_t steps_ = 0;
  bool shares_gpu_ = false;
  bool reads_free_memory_ = false;
};

/// Orders machines by how badly they fare.
auto badness_of(const Footprint& footprint, const Target& target) {
  const Estimate sizes = estimate(footprint, target);
  constexpr std::array verdicts{Verdict::Fits, Verdict::Depends, Verdict::Unknown,
                                Verdict::Exceeds};
  const auto size = [](const ByteBounds& bytes) { return std::pair(!bytes.max, bytes.max); };
  // A machine may have no GPU work.
  return std::tuple(lacks_memory(footprint), !footprint.early_exit,
                    std::ranges::find(verdicts, sizes.verdict) - verdicts.begin(),
                    size(sizes.total), size(sizes.pinned.bytes));
}

/// Runs the machines of a job one after another, and keeps the one that fares worst.
class JobRunner {
 public:
  JobRunner(Executor& executor, ExecutionRequest request)
      : executor_(executor), request_(std::move(request)), each_(*request_.target.ranks) {
    request_.rank.world_size = std::max(request_.rank.world_size, each_);
  }

  Execution run() && {
    const unsigned world = request_.rank.world_size;
    const unsigned full = world / each_;
    add({0, each_});
    for (unsigned next = 1; next < full && runners_.front().reads_rank();) {
      const bool has_time = steps_ < request_.budgets.steps / 2 && next * each_ < most_single_ranks;
      const unsigned count = has_time ? 1 : full - next;
      add({next * each_, each_, count});
      next += count;
    }
    if (world % each_ != 0) add({full * each_, world % each_});
    worst_.steps = steps_ - steps_to_start;
    if (world > each_) {
      worst_.footprint.assumptions.push_back(
          fmt::format("each machine runs the next {} of {} ranks; the fullest has {}ranks {} to {}",
                      each_, world, shown_.count > 1 ? "some of " : "", shown_.first_rank,
                      shown_.first_rank + shown_.count * shown_.ranks - 1));
    }
    return std::move(worst_);
  }

 private:
  void add(Machines machines) {
    RankRunner& runner = runners_.emplace_back(executor_, request_, machines);
    Execution execution = runner.run();
    request_.rank.peers = runner.peers();
    steps_ += execution.steps;
    if (runners_.size() > 1 && badness_of(execution.footprint, request_.target) <=
                                   badness_of(worst_.footprint, request_.target))
      return;
    worst_ = std::move(execution);
    shown_ = machines;
  }

  Executor& executor_;
  ExecutionRequest request_;
  unsigned each_;
  std::deque<RankRunner> runners_;
  Execution worst_;
  Machines shown_;
  std::uint64_t steps_ = 0;
};

}  // namespace

Execution run_processes(Executor& executor, ExecutionRequest request) {
  if (request.target.ranks) return JobRunner(executor, std::move(request)).run();
  Execution execution = executor.run(std::move(request));
  // The cards are alike, so a process alone needs no more than its ordinals.
  if (knows_its_gpus(execution.footprint)) renumber_gpus(execution.footprint);
  return execution;
}

}  // namespace vramfit
