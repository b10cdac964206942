#pragma once

#include <map>
#include <set>
#include <vector>

#include "analyzer/device/target.h"
#include "analyzer/estimate/card/arena.h"
#include "analyzer/estimate/card/segment_cache.h"

namespace vramfit {

/// What a GPU holds beyond its context, at one moment or at its fullest.
struct CardUse {
  Integer least = 0;   ///< Wherever the driver places requests.
  Integer needed = 0;  ///< The most that it cannot give back when it runs short.
  Integer shown = 0;   ///< The most in all.

  void include(const CardUse& other);
};

/// The driver's allocators on one GPU, in one run whose sizes are numbers.
class CardState {
 public:
  /// `room` is what a card holds beyond its context, from the smallest of its model to a typical
  /// one. `statics` is the program's static data.
  CardState(const Granularity& granularity, Range room, Integer statics)
      : granularity_(&granularity), room_(room), statics_(statics) {}

  /// `bytes` is what is asked for, and `most` the upper bound of that with the driver's leeway.
  /// Returns what the card holds then.
  CardUse allocate(const Allocate& event, const Allocation& request, Range bytes, Integer most);
  /// Returns false where what becomes of the memory depends on a size that is not known.
  [[nodiscard]] bool release(const Release& event);
  /// Keeps the allocation, which no later release names.
  void retire(AllocationId id);
  void reset(const Reset& event);
  void order(const Order& event);
  void synchronize(std::optional<QueueId> queue);
  void set_threshold(std::optional<PoolId> pool, Integer bytes);

  [[nodiscard]] CardUse use() const;
  /// What a step on it costs, roughly.
  [[nodiscard]] std::size_t gap_count() const;
  /// What a copy of it costs.
  [[nodiscard]] std::size_t size() const { return live_.size() + retired_.size() + gap_count(); }

  friend bool operator==(const CardState&, const CardState&) = default;

 private:
  enum class Place : std::uint8_t { Own, Page, Pool, Cache, Object };
  struct Live {
    Place place = Place::Own;
    Integer least = 0;
    Integer bytes = 0;
    Integer address = 0;
    PoolId pool = 0;
    std::optional<ContextId> context;
    bool is_known = true;  ///< Its size.

    friend bool operator==(const Live&, const Live&) = default;
  };
  /// A release, queued on a stream, of memory that is in no pool.
  struct Queued {
    Live live;
    std::set<QueueId> after;

    friend bool operator==(const Queued&, const Queued&) = default;
  };

  Arena& pool(PoolId id);
  [[nodiscard]] Live place_of(const Allocation& request, Range bytes, Integer most) const;
  CardUse take_from_pool(Live& live, QueueId queue);
  CardUse take_from_cache(Live& live);
  CardUse make_room();
  void count(const Live& live, Integer sign);
  void free(const Live& live);

  const Granularity* granularity_;
  Range room_;
  Integer statics_;
  std::map<AllocationId, Live> live_;
  std::vector<Live> retired_;
  std::vector<Queued> queued_;
  Arena pages_{Arena::Kind::Pages, granularity_->page};
  std::map<PoolId, Arena> pools_;
  std::map<PoolId, SegmentCache> caches_;
  std::map<PoolId, Integer> least_pooled_;
  std::map<PoolId, Integer> thresholds_{{graph_pool, unbounded}};
  Integer any_threshold_ = 0;  ///< That a pool which is not known was given.
  Integer least_ = 0;          ///< Of all that is in no pool.
  Integer own_ = 0;            ///< Allocations that have their pages to themselves.
  Integer page_shares_ = 0;
  /// Streams and instantiated graphs, whose memory the driver keeps for later ones.
  Integer objects_ = 0;
  Integer most_objects_ = 0;
  /// Whether a pool may hold less than is counted, so that the card may run short later.
  bool is_generous_ = false;
};

}  // namespace vramfit
