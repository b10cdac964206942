#include "analyzer/estimate/ledger.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace vramfit {
namespace {

constexpr std::uint32_t heaviest_share = 160;
constexpr std::uint32_t heaviest_sum = 320;

Amount as_numbers(const Amount& amount) {
  const Range range = amount.range();
  return {std::clamp(range.low, -endless, endless), std::clamp(range.high, -endless, endless)};
}

bool counts_for_low(const Cell& cell) {
  return std::ranges::any_of(cell.shares,
                             [](const Share& share) { return share.amount.low.constant() != 0; });
}

}  // namespace

Amount Cell::on(Gauge gauge) const {
  const auto share = std::ranges::find(shares, gauge, &Share::gauge);
  return share == shares.end() ? Amount{} : share->amount;
}

Entry entry_of(Key key, const Cell& cell) {
  return {key, cell.kind, cell.allocation, cell.gpu, cell.birth, cell.count, cell.bytes};
}

const Cell* UsageLedger::find(Key key) const {
  const auto found = cells_.find(key);
  return found == cells_.end() ? nullptr : &found->second;
}

Amount UsageLedger::live(Gauge gauge) const {
  const auto found = sums_.find(gauge);
  return found == sums_.end() ? Amount{} : found->second;
}

std::vector<Key> UsageLedger::keys() const {
  const auto view = std::views::keys(cells_);
  std::vector<Key> keys(view.begin(), view.end());
  std::ranges::sort(keys);
  return keys;
}

void UsageLedger::lighten(Share& share) {
  Amount& amount = share.amount;
  const bool heavy = amount.weight() > heaviest_share;
  share.coarse = !amount.is_numeric() && live(share.gauge).weight() > heaviest_sum;
  if (heavy || share.coarse) {
    blame(amount.low, blamed_);
    blame(amount.high, blamed_);
  }
  if (heavy || amount.is_numeric()) amount = as_numbers(amount);
}

void UsageLedger::count(const Cell& cell, Integer sign) {
  for (const Share& share : cell.shares) {
    Amount& sum = sums_[share.gauge];
    sum = pairwise(sum, share.coarse ? as_numbers(share.amount) : share.amount,
                   [sign](const Expr& total, const Expr& part) {
                     return sign > 0 ? total + part : total - part;
                   });
  }
}

std::optional<Cell> UsageLedger::remove(Key key) {
  auto node = cells_.extract(key);
  if (!node) return std::nullopt;
  count(node.mapped(), -1);
  trusted_.erase(key);
  journal_.push_back({.key = key});
  return std::move(node.mapped());
}

void UsageLedger::insert(Key key, Cell cell) {
  count(cell, 1);
  if (cell.untracked && counts_for_low(cell)) trusted_.insert(key);
  journal_.push_back(entry_of(key, cell));
  cells_.emplace(key, std::move(cell));
}

void UsageLedger::put(Key key, std::optional<Cell> cell) {
  std::optional<Cell> before = remove(key);
  if (open_marks_ > 0) undo_.emplace_back(key, std::move(before));
  if (!cell) return;
  for (Share& share : cell->shares) lighten(share);
  std::erase_if(cell->shares, [](const Share& share) { return share.amount.is_zero(); });
  if (!cell->shares.empty()) insert(key, *std::move(cell));
}

std::size_t UsageLedger::mark() {
  ++open_marks_;
  return undo_.size();
}

Changes UsageLedger::undo(std::size_t mark) {
  Changes changes = keep(mark);
  undo_.resize(std::min(mark, undo_.size()));
  for (auto& [key, cell] : changes) {
    std::optional<Cell> before = std::exchange(cell, remove(key));
    if (before) insert(key, *std::move(before));
  }
  return changes;
}

Changes UsageLedger::keep(std::size_t mark) {
  Changes before;
  for (std::size_t i = mark; i < undo_.size(); ++i) before.insert(undo_[i]);
  std::erase_if(before, [this](const auto& old) { return !old.second && !find(old.first); });
  if (--open_marks_ == 0) undo_.clear();
  return before;
}

std::vector<Entry> UsageLedger::entries_at(std::size_t moment) const {
  std::unordered_map<Key, const Entry*> live;
  for (const Entry& entry : std::span(journal_).first(moment)) {
    if (entry.count.high == 0) {
      live.erase(entry.key);
    } else {
      live[entry.key] = &entry;
    }
  }
  std::vector<Entry> entries;
  entries.reserve(live.size());
  for (const Entry* entry : std::views::values(live)) entries.push_back(*entry);
  return entries;
}

}  // namespace vramfit
