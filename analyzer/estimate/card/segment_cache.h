#pragma once

#include <map>

#include "analyzer/estimate/card/allocator.h"

namespace vramfit {

/// Segments of the card's memory that an allocator keeps, and splits among requests. A request gets
/// the smallest gap that holds it, and gaps join only within a segment.
class SegmentCache {
 public:
  /// Returns the address.
  Integer take(Integer bytes, const allocator::PoolRules::Tier& tier);
  void give(Integer address);
  /// Gives back the segments that hold nothing.
  void trim();

  /// The segments that hold something, and all of them.
  [[nodiscard]] Integer needed() const;
  [[nodiscard]] Integer mapped() const { return mapped_; }
  [[nodiscard]] std::size_t size() const { return parts_.size(); }

  friend bool operator==(const SegmentCache&, const SegmentCache&) = default;

 private:
  struct Part {
    Integer bytes = 0;
    Integer segment = 0;  ///< Its address.
    Integer segment_bytes = 0;
    bool is_small = false;
    bool is_free = true;

    [[nodiscard]] bool is_empty_segment() const { return is_free && bytes == segment_bytes; }
    friend bool operator==(const Part&, const Part&) = default;
  };

  void join_next(std::map<Integer, Part>::iterator part);

  std::map<Integer, Part> parts_;
  Integer top_ = 0;
  Integer mapped_ = 0;
};

}  // namespace vramfit
