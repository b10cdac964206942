#include "analyzer/exec/observers/races.h"

#include <algorithm>
#include <ranges>

#include "analyzer/support/assert.h"

namespace vramfit {

void Races::start(std::uint32_t id, std::uint32_t stack_top) {
  running_.push_back({id, ++runs_, stack_top});
}

void Races::finish() {
  VRAMFIT_ASSERT(in_thread());
  unjoined_[running_.back().run] = running_.back().id;
  running_.pop_back();
}

void Races::join(std::uint32_t id) {
  std::erase_if(unjoined_, [id](const auto& entry) { return entry.second == id; });
  if (!active()) log_.clear();
}

template <class Visit>
void Races::for_each_conflict(ObjectId id, Span span, const Visit& visit) {
  const auto found = log_.find(id);
  if (found == log_.end()) return;
  const History& history = found->second;
  const auto first =
      history.touches.lower_bound({span.begin - std::min(span.begin, history.longest)});
  const auto is_unjoined = [this](std::uint32_t run) { return unjoined_.contains(run); };
  for (const auto& [touch, runs] : std::ranges::subrange(first, history.touches.end())) {
    if (touch.begin >= span.end) break;
    if (touch.end > span.begin && std::ranges::any_of(std::views::reverse(runs), is_unjoined))
      visit(Span{touch.begin, touch.end}, touch.reader);
  }
}

void Races::log(ObjectId id, Span span, const llvm::Instruction* reader) {
  if (running_.empty() ||
      (region_of(id) == Region::Stack && index_of(id) >= running_.back().stack_top))
    return;
  History& history = log_[id];
  std::vector<std::uint32_t>& runs = history.touches[{span.begin, span.end, reader}];
  if (runs.empty() || runs.back() != running_.back().run) runs.push_back(running_.back().run);
  history.longest = std::max(history.longest, span.bytes());
}

bool Races::read(ObjectId id, Span span, const llvm::Instruction* reader) {
  bool racy = racy_.contains(reader);
  for_each_conflict(id, span,
                    [&](Span, const llvm::Instruction* other) { racy = racy || other == nullptr; });
  log(id, span, reader);
  return racy;
}

void Races::write(ObjectId id, Span span) {
  for_each_conflict(id, span, [&](Span other, const llvm::Instruction* reader) {
    if (reader != nullptr) {
      found_late_ = racy_.insert(reader).second || found_late_;
    } else {
      contested_.emplace_back(
          id, Span{std::max(span.begin, other.begin), std::min(span.end, other.end)});
    }
  });
  log(id, span, nullptr);
}

}  // namespace vramfit
