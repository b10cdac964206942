#pragma once

#include "analyzer/exec/execute.h"
#include "analyzer/exec/memory/object_table.h"

namespace vramfit {

/// Tells a program how much GPU memory it holds. Along one path, it reads each event once.
class GpuMeter {
 public:
  GpuMeter(const ExecutionRequest& request, Recorder& recorder, ObjectTable& objects)
      : request_(request), recorder_(recorder), objects_(objects) {}

  Range bytes_in_use(const State& state, unsigned gpu) {
    if (!request_.make_meter) return {0, unbounded};
    objects_.mark_untracked();
    if (!meter_ || EventChains::common_start(metered_, state.events) != metered_) {
      meter_ = request_.make_meter(recorder_.footprint);
      metered_ = nullptr;
    }
    Events events;
    EventWriter(0).write({metered_, state.events}, {}, events);
    recorder_.steps += 8 * events.size();
    for (const Event& event : events) meter_->apply(event);
    metered_ = state.events;
    return meter_->bytes_in_use(gpu);
  }

 private:
  const ExecutionRequest& request_;
  Recorder& recorder_;
  ObjectTable& objects_;
  std::unique_ptr<UsageMeter> meter_;
  EventChain metered_ = nullptr;
};

}  // namespace vramfit
