#pragma once

// Where a size depends on what a kernel computes, whole launches are run on the host's state,
// thread by thread. Values may be unknown, but no branch may depend on one, and no two threads may
// race. What an atomic update returns depends on the order of threads, so it is unknown.
//
//   if (cells[i] > 0) out[atomicAdd(count, 1)] = i;
//
// leaves `*count` known and `out` unknown.

#include <map>
#include <memory>

#include "analyzer/exec/kernels/device_code.h"
#include "analyzer/exec/memory/state.h"

namespace vramfit {

class Machine;

class LaunchRunner {
 public:
  explicit LaunchRunner(Machine& machine);
  ~LaunchRunner();

  /// Gives `state` the effect of the launch, if this pass runs kernels and can run this one. What
  /// the kernel computes from unknown values has `cause`.
  bool run(State& state, const KernelLaunch& launch, CauseId cause);
  /// In plain instructions, so far.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  Machine& machine_;
  std::unique_ptr<Image> image_;
  std::map<const Kernel*, unsigned> failures_;
  std::uint64_t work_ = 0;
};

}  // namespace vramfit
