#include "analyzer/exec/observers/races.h"

#include <algorithm>
#include <ranges>

#include "analyzer/support/assert.h"

namespace vramfit {

void Races::start(std::uint32_t id, std::uint32_t stack_top, bool is_callback) {
  running_.push_back({id, ++runs_, stack_top, is_callback});
}

void Races::finish(bool writes_blindly) {
  VRAMFIT_ASSERT(in_thread());
  unjoined_[running_.back().run] = {running_.back().id, running_.back().is_callback,
                                    writes_blindly};
  has_blind_writer_ = has_blind_writer_ || writes_blindly;
  running_.pop_back();
}

bool Races::join(std::uint32_t id) {
  bool wrote_blindly = false;
  has_blind_writer_ = false;
  std::erase_if(unjoined_, [&](const auto& entry) {
    const auto& [run, finished] = entry;
    (finished.id == id ? wrote_blindly : has_blind_writer_) |= finished.writes_blindly;
    if (finished.id == id && in_thread()) joined_by_[run] = running_.back().run;
    return finished.id == id;
  });
  if (!overlaps()) drop_joined();
  return wrote_blindly;
}

bool Races::overlaps() const {
  return in_thread() || std::ranges::any_of(
                            unjoined_, [](const auto& entry) { return !entry.second.is_callback; });
}

bool Races::is_unjoined(std::uint32_t run) const {
  const auto joiner = joined_by_.find(run);
  return joiner != joined_by_.end() ? is_unjoined(joiner->second) : unjoined_.contains(run);
}

void Races::drop_joined() {
  if (!active()) {
    log_.clear();
    joined_by_.clear();
  }
  for (auto& [id, history] : log_) {
    for (auto& [touch, runs] : history.touches)
      std::erase_if(runs, [this](std::uint32_t run) { return !is_unjoined(run); });
    std::erase_if(history.touches, [](const auto& entry) { return entry.second.empty(); });
  }
  std::erase_if(log_, [](const auto& entry) { return entry.second.touches.empty(); });
}

Races::Places Races::keep_writes(const llvm::DenseSet<ObjectId>& objects) {
  Places kept;
  for (auto& [id, history] : log_) {
    for (auto& [touch, runs] : history.touches) {
      if (touch.reader != nullptr || std::ranges::count(runs, running_.back().run) == 0) continue;
      if (objects.contains(id)) {
        kept.emplace_back(id, Span{touch.begin, touch.end});
      } else {
        std::erase(runs, running_.back().run);
      }
    }
  }
  for (const auto& [id, span] : kept) note_races(id, span);
  return kept;
}

template <class Visit>
void Races::for_each_conflict(ObjectId id, Span span, const Visit& visit) {
  if (unjoined_.empty()) return;
  const auto found = log_.find(id);
  if (found == log_.end()) return;
  const History& history = found->second;
  const auto first =
      history.touches.lower_bound({span.begin - std::min(span.begin, history.longest)});
  const auto may_overlap = [this](std::uint32_t run) { return is_unjoined(run); };
  for (const auto& [touch, runs] : std::ranges::subrange(first, history.touches.end())) {
    if (touch.begin >= span.end) break;
    if (touch.end <= span.begin) continue;
    const auto run = std::find_if(runs.rbegin(), runs.rend(), may_overlap);
    if (run != runs.rend()) visit(Span{touch.begin, touch.end}, touch.reader, *run);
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
  // The first thread reads after every other has run, so it never learns of a race too late.
  bool racy = in_thread() && racy_.contains(reader);
  for_each_conflict(id, span, [&](Span, const llvm::Instruction* other, std::uint32_t run) {
    if (other != nullptr) return;
    racy = true;
    const auto writer = unjoined_.find(run);
    if (!in_thread() && writer != unjoined_.end()) writer->second.is_polled = true;
  });
  log(id, span, reader);
  return racy;
}

std::set<std::uint32_t> Races::polled() const {
  std::set<std::uint32_t> ids;
  for (const auto& [run, finished] : unjoined_) {
    if (finished.is_polled && !finished.is_callback) ids.insert(finished.id);
  }
  return ids;
}

std::set<std::uint32_t> Races::callbacks_reading(ObjectId id, Span span) {
  std::set<std::uint32_t> ids;
  const auto found = log_.find(id);
  if (found == log_.end()) return ids;
  for (const auto& [touch, runs] : found->second.touches) {
    if (touch.reader == nullptr || touch.begin >= span.end || touch.end <= span.begin) continue;
    for (const std::uint32_t run : runs) {
      if (!is_unjoined(run)) continue;
      const auto reader = unjoined_.find(run);
      if (reader == unjoined_.end() || !reader->second.is_callback) return {};
      ids.insert(reader->second.id);
    }
  }
  return ids;
}

void Races::note_races(ObjectId id, Span written) {
  for_each_conflict(id, written, [&](Span other, const llvm::Instruction* reader, std::uint32_t) {
    if (reader != nullptr) {
      found_late_ = racy_.insert(reader).second || found_late_;
      return;
    }
    const Span both{std::max(written.begin, other.begin), std::min(written.end, other.end)};
    if (contested_.empty() || contested_.back().first != id ||
        contested_.back().second.begin != both.begin || contested_.back().second.end != both.end)
      contested_.emplace_back(id, both);
  });
}

void Races::write(ObjectId id, Span span) {
  if (!in_thread() || !running_.back().is_callback) note_races(id, span);
  log(id, span, nullptr);
}

}  // namespace vramfit
