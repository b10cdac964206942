#include "analyzer/exec/memory/event_chain.h"

#include <algorithm>
#include <utility>

namespace vramfit {
namespace {

/// Weighing a condition takes about as long as writing this many events.
constexpr std::int64_t room_of_branch = 40;

template <class... Kinds>
bool is_one_of(const Event& event) {
  return (std::holds_alternative<Kinds>(event) || ...);
}

/// Whether the event changes nothing, because it already happened and nothing has since.
bool repeats(Trace trace, const Event& event) {
  const auto* use = std::get_if<UseGpu>(&event);
  if (use == nullptr && !is_one_of<Synchronize>(event)) return false;
  for (; trace->earlier != nullptr && is_one_of<UseGpu, Synchronize>(trace->event);
       trace = trace->earlier) {
    const auto* earlier = std::get_if<UseGpu>(&trace->event);
    if (use == nullptr ? earlier == nullptr : earlier != nullptr && earlier->gpu == use->gpu)
      return true;
  }
  return false;
}

}  // namespace

Trace Traces::append(Trace trace, Event event, Stretch first, Stretch second) {
  if (repeats(trace, event)) return trace;
  TraceNode node{trace,        trace->depth + 1, trace->takes,
                 trace->gives, std::move(event), {first, second}};
  if (is_one_of<Allocate, Gap>(node.event)) ++node.takes;
  if (is_one_of<Release, ReleaseUntracked, Reset>(node.event)) ++node.gives;
  for (const auto [begin, end] : node.inner) {
    if (begin == end) continue;
    node.takes += end->takes != begin->takes ? 1 : 0;
    node.gives += end->gives != begin->gives ? 1 : 0;
  }
  return &nodes_.emplace_back(std::move(node));
}

Trace Traces::append(Trace trace, Stretch stretch) {
  if (trace == stretch.begin) return stretch.end;
  for (const Trace node : nodes_of(stretch))
    trace = append(trace, node->event, node->inner[0], node->inner[1]);
  return trace;
}

Trace Traces::merge(const Expr& condition, Trace if_true, Trace if_false) {
  if (if_true == if_false) return if_true;
  const Trace start = common_start(if_true, if_false);
  return append(start, Branch{condition, {}, {}}, {start, if_true}, {start, if_false});
}

Trace Traces::common_start(Trace one, Trace other) {
  while (one != other) {
    Trace& deeper = one->depth >= other->depth ? one : other;
    deeper = deeper->earlier;
  }
  return one;
}

std::vector<Trace> Traces::nodes_of(Stretch stretch) {
  std::vector<Trace> nodes;
  for (Trace node = stretch.end; node != stretch.begin && node->earlier != nullptr;
       node = node->earlier) {
    nodes.push_back(node);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

void TraceWriter::write(Stretch stretch, const Facts& facts, Events& out) {
  if (room_ < 0) return;
  for (const Trace node : Traces::nodes_of(stretch)) {
    write(*node, facts, out);
    if (--room_ >= 0) continue;
    out.emplace_back(Gap{overflow_});
    return;
  }
}

void TraceWriter::write(const TraceNode& node, const Facts& facts, Events& out) {
  Event event = node.event;
  if (auto* branch = std::get_if<Branch>(&event)) {
    Facts if_true = facts;
    Facts if_false = facts;
    const bool may_hold = if_true.assume(branch->condition);
    if (!may_hold || !if_false.assume(negate(branch->condition))) {
      write(node.inner[may_hold ? 0 : 1], facts, out);
      return;
    }
    room_ -= room_of_branch;
    write(node.inner[0], if_true, branch->if_true);
    write(node.inner[1], if_false, branch->if_false);
  } else if (auto* loop = std::get_if<Loop>(&event)) {
    loop->trips = facts.bounded(loop->trips);
    write(node.inner[0], facts, loop->body);
  } else if (auto* thread = std::get_if<Thread>(&event)) {
    write(node.inner[0], facts, thread->body);
  }
  out.push_back(std::move(event));
}

}  // namespace vramfit
