#include "analyzer/exec/races.h"

#include <algorithm>

namespace vramfit {

void Races::start(std::uint32_t id, std::uint32_t stack_top) {
  running_.push_back({id, ++runs_, stack_top});
}

void Races::finish() {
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
      history.touches.lower_bound(span.begin - std::min(span.begin, history.longest));
  for (auto entry = first; entry != history.touches.end() && entry->first < span.end; ++entry) {
    const auto& [begin, touch] = *entry;
    if (touch.end > span.begin && unjoined_.contains(touch.run))
      visit(Span{begin, touch.end}, touch.reader);
  }
}

void Races::log(ObjectId id, Span span, const llvm::Instruction* reader) {
  if (running_.empty() ||
      (region_of(id) == Region::Stack && index_of(id) >= running_.back().stack_top))
    return;
  History& history = log_[id];
  const auto [first, last] = history.touches.equal_range(span.begin);
  const bool is_logged = std::any_of(first, last, [&](const auto& entry) {
    const Touch& touch = entry.second;
    return touch.reader == reader && touch.end == span.end && touch.run == running_.back().run;
  });
  if (is_logged) return;
  history.touches.emplace(span.begin, Touch{span.end, running_.back().run, reader});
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
