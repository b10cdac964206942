#pragma once

#include <deque>
#include <optional>

#include "analyzer/expr/facts.h"
#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// The latest event of a path, linked to those before it. Paths share what they have in common.
struct TraceNode {
  const TraceNode* earlier = nullptr;
  std::uint32_t depth = 0;
  /// How many events up to here could take memory, and how many could give it back.
  std::uint64_t takes = 0;
  std::uint64_t gives = 0;
  /// A `Branch`, `Loop` or `Thread` here has no events of its own: see `inner`.
  Event event;

  /// The events after `begin`, up to and including `end`.
  struct Stretch {
    const TraceNode* begin = nullptr;
    const TraceNode* end = nullptr;
  };
  std::array<Stretch, 2> inner{};
};
using Trace = const TraceNode*;
using Stretch = TraceNode::Stretch;

/// Makes and owns the traces of one execution.
class Traces {
 public:
  Trace start() { return &nodes_.emplace_back(); }
  Trace append(Trace trace, Event event, Stretch first = {}, Stretch second = {});
  Trace append(Trace trace, Stretch stretch);
  Trace merge(const Expr& condition, Trace if_true, Trace if_false);

  static Trace common_start(Trace one, Trace other);
  static std::vector<Trace> nodes_of(Stretch stretch);

 private:
  std::deque<TraceNode> nodes_;
};

/// Writes traces out as trees, leaving out the arms that the facts rule out.
class TraceWriter {
 public:
  /// `overflow` is the cause of the `Gap` that ends a tree which grows too large.
  explicit TraceWriter(CauseId overflow) : overflow_(overflow) {}
  void write(Stretch stretch, const Facts& facts, Events& out);
  void write(const TraceNode& node, const Facts& facts, Events& out);

 private:
  CauseId overflow_;
  std::int64_t room_ = 4'000'000;
};

}  // namespace vramfit
