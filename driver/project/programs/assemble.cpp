#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Demangle/Demangle.h>

#include "driver/project/programs/reach.h"
#include "driver/project/programs/workspace.h"

namespace vramfit::project {
namespace {

constexpr const char* name_the_files =
    "name the program's `files` in a scenario of vramfit.toml, or give -p the CMake build folder, "
    "which has the link commands";

/// What of a unit's flags can change its code. CMake defines `NAME_EXPORTS` in a shared library.
std::vector<std::string> meaning_of(const Flags& flags) {
  std::vector<std::string> words = flags.dialect;
  if (flags.openmp) words.emplace_back("-fopenmp");
  for (std::size_t i = 0; i + 1 < flags.preprocessor.size(); i += 2) {
    const std::string& value = flags.preprocessor[i + 1];
    if (!value.ends_with("_EXPORTS") && value != "PIC")
      words.push_back(flags.preprocessor[i] + value);
  }
  return words;
}

bool is_in_std(const std::string& symbol) {
  const std::string signature = llvm::demangle(symbol);
  return llvm::StringRef(signature).split('(').first.contains("std::");
}

class Assembler {
 public:
  Assembler(const Candidate& candidate, const Build& build, SourceIndex& index, Reach& reach)
      : candidate_(candidate), build_(build), index_(index), reach_(reach) {}

  Assembly assemble() && {
    for (const UnitId id : candidate_.own) take_if_there(id);
    for (const Spare& spare : build_.spares) spares_.push_back(spare.unit);
    std::ranges::copy_if(*candidate_.pool, std::back_inserter(pool_), [&](UnitId id) {
      return !index_.is_hidden(id) && !llvm::is_contained(candidate_.own, id);
    });
    if (is_used_library()) {
      assembly_.exists = false;
      return assembly_;
    }
    if (!pool_.empty() || !spares_.empty()) resolve();
    const auto is_hidden = [&](UnitId id) { return index_.is_hidden(id); };
    if (llvm::any_of(candidate_.own, is_hidden)) {
      read_symbols();
      assembly_.exists = candidate_.is_library ? !members().empty() : strong_.contains("main");
    }
    return std::move(assembly_);
  }

 private:
  struct Need {
    std::string symbol;
    UnitId user;
    UnitIds definers{};
  };

  UnitIds& members() { return assembly_.members; }
  [[nodiscard]] std::string name_of(UnitId id) const { return index_.unit(id).command.file; }

  bool is_used_library() {
    if (candidate_.links_are_known || members().empty()) return false;
    if (!candidate_.is_library && index_.has_main(candidate_.own.front())) return false;
    const auto is_outside = [&](UnitId id) { return !llvm::is_contained(candidate_.own, id); };
    index_.summarise_all(members());
    const auto has_main = [&](UnitId id) {
      return llvm::is_contained(index_.summary(id).strong, "main");
    };
    return llvm::none_of(members(), has_main) && llvm::any_of(members(), [&](UnitId id) {
             return llvm::any_of(reach_.users(id), is_outside);
           });
  }

  void take_if_there(UnitId id) {
    if (index_.exists(id)) return members().push_back(id);
    if (index_.is_hidden(id)) return;
    assembly_.doubtful.push_back(id);
    assembly_.doubts.push_back(
        {{{name_of(id), 0, 0}, fmt::format("`{}`, which does not exist", name_of(id))},
         "if the build generates it, build that much first; if it is gone, configure again"});
  }

  /// Learns the symbols of the members that have joined since the last call.
  void read_symbols() {
    index_.summarise_all(members());
    for (; members_read_ < members().size(); ++members_read_) {
      const UnitId id = members()[members_read_];
      const FileSummary& summary = index_.summary(id);
      strong_.insert_range(summary.strong);
      weak_.insert_range(summary.weak);
      for (const std::string& symbol : summary.needed) want(symbol, id);
      // A default that is marked weak gives way to any other definition.
      const Outline& outline = index_.outline(id);
      if (!outline.outer.contains("weak") && !outline.outer.contains("__weak__")) continue;
      for (const std::string& symbol : summary.weak) {
        if (candidate_.links_are_known || !outline.outer.contains(source_name(symbol))) continue;
        weak_.erase(symbol);
        want(symbol, id);
      }
    }
  }

  void want(const std::string& symbol, UnitId user) {
    if (wanted_.insert(symbol).second) needs_.push_back({symbol, user});
  }

  [[nodiscard]] bool is_defined(const std::string& symbol) const {
    return strong_.contains(symbol) || weak_.contains(symbol);
  }
  [[nodiscard]] bool is_met(const Need& need) const { return is_defined(need.symbol); }

  /// Whether no linker would take it beside the members.
  bool clashes(UnitId id) {
    const auto is_same = [&](UnitId member) {
      return index_.unit(member).file == index_.unit(id).file;
    };
    return llvm::any_of(members(), is_same) ||
           llvm::any_of(index_.summary(id).strong,
                        [&](const std::string& symbol) { return strong_.contains(symbol); });
  }

  void join(UnitId id) {
    members().push_back(id);
    read_symbols();
  }

  void resolve() {
    UnitIds loaded = candidate_.loaded;
    for (const Spare& spare : build_.spares) {
      const bool replaces_member = llvm::is_contained(candidate_.own, spare.model) ||
                                   llvm::is_contained(loaded, spare.model);
      if (replaces_member && index_.is_hidden(spare.model)) loaded.push_back(spare.unit);
    }
    UnitIds sure = members();
    llvm::append_range(sure, loaded);
    index_.summarise_all(sure);
    index_.scan_all(pool_);
    read_symbols();
    for (const UnitId id : loaded) {
      if (!clashes(id)) take_if_there(id);
      read_symbols();
    }
    if (candidate_.links_are_known && !candidate_.is_library && !pool_.empty()) {
      want("main", candidate_.own.empty() ? pool_.front() : candidate_.own.front());
    }
    while (meet_needs() || add_device_code() || add_self_starters()) {
    }
    for (const Need& need : needs_) {
      if (!is_met(need) && need.definers.size() > 1) add_doubt(need);
    }
    for (const UnitId id : pool_) {
      if (index_.exists(id) || llvm::is_contained(assembly_.doubtful, id)) continue;
      assembly_.hints.push_back(fmt::format(
          "`{}` may be part of the program, but does not exist; the build may generate it",
          name_of(id)));
    }
  }

  /// Those of `among` whose text may define the symbol.
  UnitIds suspects_for(const Need& need, const UnitIds& among) {
    const std::string name = source_name(need.symbol);
    UnitIds suspects;
    for (const UnitId id : among) {
      const Outline& outline = index_.outline(id);
      if (outline.main == Outline::Main::Certain && strong_.contains("main")) continue;
      const bool may_paste_it = outline.expands_outer_macro && !reach_.is_supplied(need.symbol);
      if (may_paste_it || index_.may_define(id, name)) suspects.push_back(id);
    }
    return suspects;
  }

  /// The spares, and the units in which a macro may have given the symbol its name.
  UnitIds unlikely_suspects_for(const Need& need) {
    UnitIds suspects = suspects_for(need, spares_);
    const std::string name = source_name(need.symbol);
    if (name.starts_with('_') || is_in_std(need.symbol)) return suspects;
    // A library that the program does link is worth compiling whole.
    std::ranges::copy_if(pool_, std::back_inserter(suspects), [&](UnitId id) {
      return candidate_.links_are_known || index_.has_macro_with(id, name);
    });
    index_.summarise_all(suspects);
    return suspects;
  }

  /// Strong definitions before weak ones, and a file that does not compile only where none does.
  UnitIds definers_among(const UnitIds& suspects, const Need& need) {
    UnitIds strong;
    UnitIds weak;
    UnitIds broken;
    for (const UnitId id : suspects) {
      if (llvm::is_contained(members(), id)) continue;
      const FileSummary& summary = index_.summary(id);
      if (summary.failure && index_.outline(id).definitions.contains(source_name(need.symbol))) {
        broken.push_back(id);
      } else if (!candidate_.links_are_known && clashes(id)) {
        continue;
      } else if (llvm::is_contained(summary.strong, need.symbol)) {
        strong.push_back(id);
      } else if (llvm::is_contained(summary.weak, need.symbol)) {
        (candidate_.links_are_known ? strong : weak).push_back(id);
      }
    }
    UnitIds definers = strong.empty() ? weak : strong;
    llvm::append_range(definers, broken);
    return definers;
  }

  /// Says whether a unit joined.
  bool meet_needs() {
    std::vector<std::pair<std::size_t, UnitIds>> open;
    UnitIds all;
    for (const auto& [number, need] : llvm::enumerate(needs_)) {
      if (is_met(need) || (number < needs_tried_ && need.definers.empty())) continue;
      if (!candidate_.links_are_known && reach_.is_supplied(need.symbol)) continue;
      open.emplace_back(number, suspects_for(need, pool_));
      llvm::append_range(all, open.back().second);
    }
    needs_tried_ = needs_.size();
    index_.summarise_all(all);
    const std::size_t before = members().size();
    for (const auto& [number, suspects] : open) {
      Need need = needs_[number];
      if (is_met(need)) continue;
      need.definers = definers_among(suspects, need);
      if (need.definers.empty() && !reach_.is_supplied(need.symbol)) {
        need.definers = definers_among(unlikely_suspects_for(need), need);
      }
      needs_[number].definers = need.definers;
      if (const std::optional<UnitId> chosen = choose(need)) {
        needs_[number].definers.clear();
        join(*chosen);
      }
    }
    return members().size() > before;
  }

  std::optional<UnitId> choose(const Need& need) {
    if (need.definers.empty()) return std::nullopt;
    const FilePath& group = index_.unit(need.user).group;
    const auto beside_user = llvm::find_if(
        need.definers, [&](UnitId id) { return !group.empty() && index_.unit(id).group == group; });
    if (beside_user != need.definers.end()) return *beside_user;
    const UnitId first = need.definers.front();
    const auto is_like_first = [&](UnitId id) {
      return index_.unit(id).file == index_.unit(first).file &&
             meaning_of(index_.flags(id)) == meaning_of(index_.flags(first));
    };
    if (llvm::all_of(need.definers, is_like_first)) return first;
    if (!candidate_.links_are_known) return guess(need);
    // A linker searches on from the current library, and not from the first.
    const auto next = std::find_first_of(std::ranges::find(pool_, need.user), pool_.end(),
                                         need.definers.begin(), need.definers.end());
    return next != pool_.end() ? *next : first;
  }

  /// Being the closest is not enough: every rival must belong with another program.
  std::optional<UnitId> guess(const Need& need) {
    const UnitId main = candidate_.own.front();
    const auto closeness = [&](UnitId id) { return reach_.closeness(id, main); };
    const UnitId best = *std::ranges::max_element(need.definers, {}, closeness);
    const bool is_clear = llvm::all_of(need.definers, [&](UnitId id) {
      return id == best ||
             (closeness(id) < closeness(best) && reach_.is_closer_to_another(id, main));
    });
    if (!is_clear) return std::nullopt;
    assembly_.assumptions.push_back(
        fmt::format("`{}` comes from {}: its other definitions lie closer to other programs",
                    llvm::demangle(need.symbol), describe(best, need.definers)));
    return best;
  }

  /// With its output, where that tells it from a rival.
  [[nodiscard]] std::string describe(UnitId id, const UnitIds& rivals) const {
    const Unit& unit = index_.unit(id);
    const auto is_same = [&](UnitId rival) { return index_.unit(rival).file == unit.file; };
    if (llvm::count_if(rivals, is_same) == 1 || unit.output.empty()) return name_of(id);
    return fmt::format("{} (as {})", name_of(id), shown(unit.output));
  }

  void add_doubt(const Need& need) {
    const auto is_new = [&](UnitId id) { return !llvm::is_contained(assembly_.doubtful, id); };
    if (llvm::none_of(need.definers, is_new)) return;
    std::vector<std::string> names;
    for (const UnitId id : need.definers) names.push_back(describe(id, need.definers));
    llvm::append_range(assembly_.doubtful, need.definers);
    assembly_.doubts.push_back({{{name_of(need.user), 1, 1},
                                 fmt::format("which definition of `{}` is linked: {}",
                                             llvm::demangle(need.symbol), fmt::join(names, " or ")),
                                 true},
                                name_the_files});
  }

  /// A summary has only the host's symbols, so the text leads to separately compiled device code.
  bool add_device_code() {
    for (const UnitId id : pool_) {
      if (!index_.exists(id) || llvm::is_contained(members(), id)) continue;
      const auto is_user = [&](UnitId member) { return reach_.shares_device_code(id, member); };
      if (llvm::none_of(members(), is_user) || clashes(id) || has_device_rival(id)) continue;
      join(id);
      return true;
    }
    return false;
  }

  /// Whether another unit, which would not yield to it, offers one of the same names.
  bool has_device_rival(UnitId id) {
    const auto is_rival = [&](UnitId other) {
      return other != id && index_.flags(other).relocatable &&
             llvm::any_of(index_.outline(id).definitions.keys(), [&](llvm::StringRef name) {
               return name != "operator" && index_.outline(other).definitions.contains(name) &&
                      llvm::any_of(members(),
                                   [&](UnitId user) { return index_.may_use(user, name); });
             });
    };
    if (candidate_.links_are_known) return false;
    return llvm::any_of(pool_, [&](UnitId other) {
      return is_rival(other) && (llvm::is_contained(members(), other) ||
                                 !reach_.is_closer_to_another(other, candidate_.own.front()));
    });
  }

  /// Nothing names a file that only registers itself, or that only has an object which allocates.
  bool add_self_starters() {
    if (candidate_.links_are_known || !strong_.contains("main")) return false;
    for (const UnitId id : pool_) {
      if (!index_.outline(id).may_run_at_startup || llvm::is_contained(members(), id)) continue;
      if (reach_.is_closer_to_another(id, candidate_.own.front())) continue;
      if (!reach_.is_self_starting(id) || llvm::is_contained(assembly_.doubtful, id)) continue;
      const auto is_ours = [&](const std::string& symbol) { return is_defined(symbol); };
      const bool matters =
          index_.may_use_gpu(id) || llvm::any_of(index_.summary(id).needed, is_ours);
      if (!matters || clashes(id)) continue;
      assembly_.assumptions.push_back(fmt::format(
          "{} is linked: nothing names it, but it may run code before `main`", name_of(id)));
      join(id);
      return true;
    }
    return false;
  }

  const Candidate& candidate_;
  const Build& build_;
  SourceIndex& index_;
  Reach& reach_;
  UnitIds pool_;
  UnitIds spares_;
  Assembly assembly_;
  std::size_t members_read_ = 0;
  llvm::StringSet<> strong_;
  llvm::StringSet<> weak_;
  llvm::StringSet<> wanted_;
  std::vector<Need> needs_;
  std::size_t needs_tried_ = 0;
};

}  // namespace

Assembly Workspace::assemble(const Candidate& candidate) {
  return Assembler(candidate, build_, *index_, *reach_).assemble();
}

}  // namespace vramfit::project
