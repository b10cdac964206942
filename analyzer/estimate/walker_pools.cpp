// Stream-ordered pools. A pool holds the most that it has needed since it was last trimmed.
#include <algorithm>
#include <utility>

#include "analyzer/estimate/walker.h"

namespace vramfit {
namespace {

using Kind = Gauge::Kind;

Expr larger(const Expr& left, const Expr& right) { return max(left, right); }
Expr smaller(const Expr& left, const Expr& right) { return min(left, right); }

}  // namespace

Amount Walker::in_steps(const Amount& bytes) const {
  return pairwise(bytes, Amount::exactly(granularity_.pool_step), round_up);
}

unsigned Walker::pool_index(unsigned gpu, std::uint32_t id) {
  const auto found = std::ranges::find_if(
      pools_, [&](const Pool& pool) { return pool.gpu == gpu && pool.id == id; });
  const auto index = static_cast<unsigned>(found - pools_.begin());
  if (found == pools_.end()) pools_.push_back({gpu, id, next_key_++});
  return index;
}

Amount Walker::pool_need(unsigned index) const {
  return in_steps(ledger_.live({Kind::PoolUsed, index}));
}

void Walker::set_reserved(unsigned index, Amount bytes) {
  Cell cell;
  cell.kind = Cell::Kind::Pool;
  cell.gpu = pools_[index].gpu;
  cell.birth = next_birth_++;
  // Another thread may trim it at any time, and a pool on any GPU may be one of the others.
  if (threads_running() || cell.gpu == gpus_) bytes.low = 0;
  cell.shares.push_back({{Kind::PoolReserved, index}, bytes});
  spread(cell, Kind::Held, bytes);
  add(pools_[index].key, std::move(cell));
}

/// What a pool holds is no sum over iterations or threads, so it is worked out after them.
bool Walker::pools_wait() const { return loop_birth_ != 0 || thread_depth_ > 0; }

void Walker::grow_pools() {
  if (pools_wait()) return;
  for (unsigned index = 0; index < pools_.size(); ++index) {
    set_reserved(index,
                 pairwise(ledger_.live({Kind::PoolReserved, index}), pool_need(index), larger));
  }
}

void Walker::on(const Synchronize& /*event*/) {
  if (pools_wait() || pools_.empty()) return;
  read_gauges();
  for (unsigned index = 0; index < pools_.size(); ++index) {
    const Amount spare = pairwise(ledger_.live({Kind::PoolReserved, index}),
                                  in_steps(Amount::between(pools_[index].threshold)), smaller);
    set_reserved(index, pairwise(spare, pool_need(index), larger));
  }
}

void Walker::on(const SetPoolThreshold& event) {
  const Range bytes = facts_.range(instance(event.bytes));
  const unsigned gpu = slot_of(event.gpu);
  thresholds_unordered_ = thresholds_unordered_ || thread_depth_ > 0;
  const bool certain = ledger_.depth() == 0 && !thresholds_unordered_;
  // Each pool that this may be, or whose allocations may lie in it.
  for (unsigned other = 0; other < (gpus_ == 1 ? 1 : gpus_ + 1); ++other) {
    if (other != gpu && other != gpus_ && gpu != gpus_) continue;
    Range& threshold = pools_[pool_index(other, event.pool)].threshold;
    threshold = certain && other < gpus_ && gpu < gpus_ ? bytes : hull(threshold, bytes);
  }
}

void Walker::doubt_pools() {
  for (const Pool& pool : pools_) doubt(pool.key);
}

/// Adds to the peaks of a summarised loop the most by which each pool may grow in it.
void Walker::charge_pools(Peaks& peaks) {
  if (pools_wait()) return;
  for (unsigned index = 0; index < pools_.size(); ++index) {
    const auto used = peaks.find({Kind::PoolUsed, index});
    if (used == peaks.end()) continue;
    const Amount before = ledger_.live({Kind::PoolReserved, index});
    const Expr after = max(before.high, in_steps(used->second.amount).high);
    const Expr growth = max(after - before.high, 0);
    for (auto& [gauge, peak] : peaks) {
      const unsigned gpu = pools_[index].gpu;
      if (gauge.kind != Kind::Held || (gauge.index != gpu && gpu != gpus_)) continue;
      peak.amount.high = peak.amount.high + growth;
      peak.known.high += facts_.range(growth).high;
    }
    set_reserved(index, {before.low, after});
  }
}

}  // namespace vramfit
