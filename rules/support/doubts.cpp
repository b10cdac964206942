#include "rules/support/doubts.h"

#include <set>

#include "analyzer/footprint/event_walk.h"
#include "analyzer/footprint/lost_cause.h"

namespace vramfit {
namespace {

class DoubtSearch {
 public:
  explicit DoubtSearch(const Footprint& footprint) : footprint_(footprint) {}

  std::map<Location, CauseId> run() && {
    walk(footprint_.events, std::nullopt);
    for (const Location& where : plain_) doubts_.erase(where);
    return std::move(doubts_);
  }

 private:
  void walk(const Events& events, std::optional<CauseId> doubt) {
    const auto unless_failing = [&](const Events& other, const Expr& condition) {
      return doubt || ends_in_failure(other) ? doubt : lost_cause(footprint_, condition);
    };
    for (const Event& event : events) {
      if (const auto* allocate = std::get_if<Allocate>(&event)) {
        const Location& where = footprint_.sites[footprint_.allocations[allocate->id].site].where;
        if (doubt) doubts_.emplace(where, *doubt);
        if (!doubt) plain_.insert(where);
      } else if (const auto* branch = std::get_if<Branch>(&event)) {
        walk(branch->if_true, unless_failing(branch->if_false, branch->condition));
        walk(branch->if_false, unless_failing(branch->if_true, branch->condition));
      } else if (const auto* loop = std::get_if<vramfit::Loop>(&event)) {
        walk(loop->body,
             doubt || loop->trips.range().low > 0 ? doubt : lost_cause(footprint_, loop->trips));
      } else if (const auto* thread = std::get_if<Thread>(&event)) {
        walk(thread->body, doubt);
      }
    }
  }

  const Footprint& footprint_;
  std::map<Location, CauseId> doubts_;
  std::set<Location> plain_;
};

}  // namespace

std::map<Location, CauseId> doubtful_requests(const Footprint& footprint) {
  return DoubtSearch(footprint).run();
}

}  // namespace vramfit
