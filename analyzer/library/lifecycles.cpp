// Chooses the orders in which the functions of one object are tried.
#include <algorithm>
#include <set>

#include "analyzer/library/conventions.h"
#include "analyzer/library/trials.h"

namespace vramfit {
namespace {

using Role = Signature::Role;
using Functions = std::vector<const LibraryFunction*>;

constexpr std::size_t most_constructors = 6;
constexpr std::size_t most_cleanups = 2;

bool is_member_of(const LibraryFunction& function, const std::string& type) {
  return function.signature.role != Role::Function && !function.subjects.empty() &&
         function.subjects.front().type == type;
}

std::set<std::string> members_in(const std::vector<HeldAt>& places, const Subject& subject) {
  std::set<std::string> members;
  for (const HeldAt& place : places) {
    if (place.subject == subject) members.insert(place.members);
  }
  return members;
}

class Lifecycles {
 public:
  Lifecycles(Trials& trials, const Functions& producers) : trials_(trials), producers_(producers) {}

  void run() {
    std::set<std::string> classes;
    for (const LibraryFunction* producer : producers_) {
      std::vector<Subject> subjects = producer->subjects;
      subjects.emplace_back();
      for (const Subject& subject : subjects) {
        if (kept_by(*producer, subject).empty()) continue;
        meet_releasers();
        const LibraryFunction* destructor = trials_.destructor_of(subject.type);
        if (destructor == nullptr) {
          run_with_cleanup(*producer, subject);
        } else if (is_member_of(*producer, subject.type) && classes.insert(subject.type).second) {
          run_class(*destructor);
        }
      }
    }
  }

 private:
  std::set<std::string> kept_by(const LibraryFunction& function, const Subject& subject) {
    return members_in(trials_.alone(function).notes().kept, subject);
  }

  void meet_releasers() {
    for (const LibraryFunction& function : trials_.functions()) {
      if (function.uses_gpu &&
          (!function.takes_gpu_memory || function.signature.role == Role::Destructor ||
           is_named_as_cleanup(function.signature.name)))
        trials_.alone(function);
    }
  }

  /// Whether a user may call it again and again, with nothing in between.
  bool is_repeatable(const LibraryFunction& function, const Subject& subject) {
    const auto is_other_half = [](const LibraryFunction* releaser) {
      return releaser->signature.role != Role::Destructor &&
             !is_named_as_cleanup(releaser->signature.name);
    };
    return function.signature.is_public && !is_named_as_setup(function.signature.name) &&
           std::ranges::none_of(kept_by(function, subject), [&](const std::string& members) {
             return std::ranges::any_of(trials_.releasers_of(members), is_other_half);
           });
  }

  TrialRun& run_members(const Functions& members) {
    std::vector<TrialCall> calls;
    for (const LibraryFunction* member : members)
      calls.push_back(
          {member->source, member->subjects.front(), member->signature.role == Role::Destructor});
    return trials_.run(members, std::move(calls));
  }

  void run_class(const LibraryFunction& destructor) {
    Functions constructors;
    Functions methods;
    for (const LibraryFunction& function : trials_.functions()) {
      if (!is_member_of(function, destructor.subjects.front().type)) continue;
      if (function.signature.role == Role::Constructor && constructors.size() < most_constructors)
        constructors.push_back(&function);
      if (function.signature.role == Role::Method && function.uses_gpu &&
          function.signature.is_public)
        methods.push_back(&function);
    }
    const LibraryFunction* fullest = nullptr;
    std::size_t most_kept = 0;
    for (const LibraryFunction* constructor : constructors) {
      const TrialRun& life = run_members({constructor, &destructor});
      if (!life.execution.succeeds || (fullest != nullptr && life.notes().kept.size() <= most_kept))
        continue;
      fullest = constructor;
      most_kept = life.notes().kept.size();
    }
    for (const LibraryFunction* method : methods) {
      const Subject& subject = method->subjects.front();
      const bool keeps = !kept_by(*method, subject).empty();
      const bool repeats = keeps && is_repeatable(*method, subject);
      Functions order(repeats ? 2 : 1, method);
      order.push_back(&destructor);
      // It may allocate only in a state that other methods bring about.
      if (keeps) run_members(order).reports_overwrites = repeats;
      if (most_kept == 0) continue;
      order.insert(order.begin(), fullest);
      run_members(order).reports_overwrites = repeats;
    }
  }

  /// How well `cleanup` goes with `producer`. Zero where it does not.
  std::size_t match(const LibraryFunction& producer, const Subject& made,
                    const LibraryFunction& cleanup, const Subject& given) {
    if (given.kind == Subject::Kind::Result || given.type != made.type ||
        !kept_by(cleanup, given).empty())
      return 0;
    const std::set<std::string> released =
        members_in(trials_.alone(cleanup).notes().released, given);
    const std::size_t shared = std::ranges::count_if(
        kept_by(producer, made),
        [&](const std::string& members) { return released.contains(members); });
    if (shared > 0) return 1 + shared;
    if (made.kind != Subject::Kind::Variables) return released.empty() ? 0 : 1;
    return is_named_as_setup(producer.signature.name) && cleanup.subjects.empty() &&
                   are_named_alike(producer.signature.name, cleanup.signature.name)
               ? 1
               : 0;
  }

  void run_with_cleanup(const LibraryFunction& producer, const Subject& made) {
    const TrialCall call{producer.source, made};
    std::multimap<std::size_t, std::pair<const LibraryFunction*, Subject>, std::greater<>> cleanups;
    for (const LibraryFunction& function : trials_.functions()) {
      if (&function == &producer || !is_named_as_cleanup(function.signature.name)) continue;
      for (const Subject& given :
           made.kind == Subject::Kind::Variables ? std::vector{made} : function.subjects) {
        if (const std::size_t score = match(producer, made, function, given))
          cleanups.emplace(score, std::pair(&function, given));
      }
    }
    std::size_t count = 0;
    for (const auto& [score, cleanup] : cleanups) {
      if (count == most_cleanups || (score == 1 && count > 0)) break;
      ++count;
      trials_.run({&producer, cleanup.first},
                  {call, {cleanup.first->source, cleanup.second, true}});
    }
    if (is_operation(producer, made))
      trials_.run({&producer, &producer}, {call, call}).reports_overwrites = true;
  }

  /// Whether it computes with an object that lasts, and does not just fill one in.
  bool is_operation(const LibraryFunction& function, const Subject& subject) {
    const auto creates = [&](const LibraryFunction* other) {
      return is_named_as_setup(other->signature.name) &&
             std::ranges::any_of(other->subjects, [&](const Subject& each) {
               return each.type == subject.type && !kept_by(*other, each).empty();
             });
    };
    const Role role = function.signature.role;
    const bool is_own_state =
        subject.kind == Subject::Kind::Variables ||
        (subject.kind == Subject::Kind::Argument && subject == function.subjects.front() &&
         (role == Role::Method || std::ranges::any_of(producers_, creates)));
    return (role == Role::Function || role == Role::Method) && is_own_state &&
           trials_.alone(function).notes().works && is_repeatable(function, subject);
  }

  Trials& trials_;
  const Functions& producers_;
};

}  // namespace

void run_lifecycles(Trials& trials, const Functions& producers) {
  Lifecycles(trials, producers).run();
}

}  // namespace vramfit
