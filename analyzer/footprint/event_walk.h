#pragma once

// The one place that knows which events hold others. Each function takes const events or not.

#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// Calls `visit` with each list of events directly inside `event`: a branch's two arms, or the body
/// of a loop or a thread.
template <class AnyEvent, class Visit>
void for_each_body(AnyEvent& event, const Visit& visit) {
  if (auto* branch = std::get_if<Branch>(&event)) {
    visit(branch->if_true);
    visit(branch->if_false);
  } else if (auto* loop = std::get_if<Loop>(&event)) {
    visit(loop->body);
  } else if (auto* thread = std::get_if<Thread>(&event)) {
    visit(thread->body);
  }
}

/// Calls `visit` with every event at any depth, in order, and with each before those inside it.
template <class AnyEvents, class Visit>
void for_each_event(AnyEvents& events, const Visit& visit) {
  for (auto& event : events) {
    visit(event);
    for_each_body(event, [&](auto& body) { for_each_event(body, visit); });
  }
}

/// The same, for the events of one kind: `for_each_of<Allocate>(events, ...)`.
template <class Kind, class AnyEvents, class Visit>
void for_each_of(AnyEvents& events, const Visit& visit) {
  for_each_event(events, [&](auto& event) {
    if (auto* found = std::get_if<Kind>(&event)) visit(*found);
  });
}

template <class... Kinds>
bool has_any(const Events& events) {
  bool has = false;
  for_each_event(events, [&](const Event& event) {
    has = has || (std::holds_alternative<Kinds>(event) || ...);
  });
  return has;
}

inline bool has_ranks(const Footprint& footprint) {
  const auto* first =
      footprint.events.empty() ? nullptr : std::get_if<Thread>(footprint.events.data());
  return first != nullptr && first->ranks > 0;
}

inline bool ends_in_failure(const Events& events) {
  return !events.empty() && std::holds_alternative<Fail>(events.back());
}

}  // namespace vramfit
