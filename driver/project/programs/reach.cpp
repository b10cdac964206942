#include "driver/project/programs/reach.h"

#include <llvm/ADT/STLExtras.h>

namespace vramfit::project {
namespace {

std::set<std::string> macros_of(const Flags& flags) {
  std::set<std::string> macros;
  for (std::size_t i = 0; i + 1 < flags.preprocessor.size(); i += 2) {
    if (flags.preprocessor[i] == "-D") macros.insert(flags.preprocessor[i + 1]);
  }
  return macros;
}

bool is_guessed_program(const Candidate& candidate) {
  return !candidate.links_are_known && !candidate.is_library;
}

}  // namespace

std::set<std::size_t> Reach::candidates_with(UnitId id) {
  std::set<std::size_t> found;
  for (const auto& [number, candidate] : llvm::enumerate(build_.candidates)) {
    const bool is_in_pool = candidate.links_are_known && llvm::is_contained(*candidate.pool, id);
    if (is_in_pool || llvm::is_contained(candidate.own, id)) found.insert(number);
  }
  if (llvm::is_contained(unplaced(), id)) add_guessed_candidates(id, found);
  return found;
}

void Reach::add_guessed_candidates(UnitId id, std::set<std::size_t>& found) {
  std::set<UnitId> seen{id};
  for (UnitIds waiting{id}; !waiting.empty();) {
    const UnitId next = waiting.back();
    waiting.pop_back();
    bool is_in_program = false;
    for (const auto& [number, candidate] : llvm::enumerate(build_.candidates)) {
      if (candidate.links_are_known || !llvm::is_contained(candidate.own, next)) continue;
      found.insert(number);
      is_in_program |= !candidate.is_library && index_.has_main(candidate.own.front());
    }
    if (is_in_program) continue;
    for (const UnitId user : users(next)) {
      if (seen.insert(user).second) waiting.push_back(user);
    }
    if (!is_self_starting(next)) continue;
    for (const auto& [number, candidate] : llvm::enumerate(build_.candidates)) {
      if (is_guessed_program(candidate) && !is_closer_to_another(next, candidate.own.front())) {
        found.insert(number);
      }
    }
  }
}

const UnitIds& Reach::users(UnitId id) {
  if (const auto known = users_.find(id); known != users_.end()) return known->second;
  const FileSummary& summary = index_.summary(id);
  llvm::StringSet<> symbols;
  std::set<std::string> names;
  for (const auto* defined : {&summary.strong, &summary.weak}) {
    for (const std::string& symbol : *defined) {
      std::string name = source_name(symbol);
      // The rest are inline functions, of which every user has its own.
      if (defined == &summary.weak && !index_.outline(id).outer.contains(name)) continue;
      if (is_supplied_(symbol)) continue;
      symbols.insert(symbol);
      names.insert(std::move(name));
    }
  }
  if (summary.failure) {
    for (const llvm::StringRef name : index_.outline(id).definitions.keys()) names.emplace(name);
  }
  UnitIds suspects;
  for (const UnitId other : unplaced()) {
    const auto may_use = [&](const std::string& name) { return index_.may_use(other, name); };
    if (index_.unit(other).file == index_.unit(id).file) continue;
    if (llvm::any_of(names, may_use) || shares_device_code(id, other)) suspects.push_back(other);
  }
  index_.summarise_all(suspects);
  std::erase_if(suspects, [&](UnitId other) {
    const FileSummary& user = index_.summary(other);
    const auto is_ours = [&](const std::string& symbol) { return symbols.contains(symbol); };
    return !summary.failure && !user.failure && llvm::none_of(user.needed, is_ours) &&
           !shares_device_code(id, other);
  });
  return users_[id] = std::move(suspects);
}

bool Reach::is_self_starting(UnitId id) {
  return index_.outline(id).may_run_at_startup && !index_.has_main(id) && users(id).empty();
}

bool Reach::shares_device_code(UnitId id, UnitId user) {
  if (!index_.flags(id).relocatable || !index_.flags(user).relocatable) return false;
  return llvm::any_of(index_.outline(id).definitions.keys(), [&](llvm::StringRef name) {
    return name != "main" && index_.may_use(user, name) &&
           !index_.outline(user).definitions.contains(name);
  });
}

Reach::Closeness Reach::closeness(UnitId left, UnitId right) {
  const Unit& one = index_.unit(left);
  const Unit& other = index_.unit(right);
  return {shared_depth(one.file.parent_path(), other.file.parent_path()),
          one.file.parent_path() == other.file.parent_path(),
          macros_of(index_.flags(left)) == macros_of(index_.flags(right)),
          shared_depth(one.output.parent_path(), other.output.parent_path())};
}

bool Reach::is_closer_to_another(UnitId id, UnitId main) {
  const auto [closest, is_new] = closest_main_.try_emplace(id);
  if (is_new) {
    std::multimap<Closeness, UnitId, std::greater<>> mains;
    for (const Candidate& other : build_.candidates) {
      if (is_guessed_program(other))
        mains.emplace(closeness(id, other.own.front()), other.own.front());
    }
    const auto first =
        llvm::find_if(mains, [&](const auto& each) { return index_.has_main(each.second); });
    if (first != mains.end()) closest->second = first->first;
  }
  return closest->second > closeness(id, main);
}

const UnitIds& Reach::unplaced() {
  if (unplaced_) return *unplaced_;
  std::set<UnitId> ids;
  std::set<const UnitIds*> pools;
  for (const Candidate& candidate : build_.candidates) {
    if (candidate.links_are_known) continue;
    ids.insert(candidate.own.begin(), candidate.own.end());
    if (pools.insert(candidate.pool.get()).second) {
      ids.insert(candidate.pool->begin(), candidate.pool->end());
    }
  }
  unplaced_.emplace(ids.begin(), ids.end());
  index_.scan_all(*unplaced_);
  return *unplaced_;
}

}  // namespace vramfit::project
