#pragma once

// The runtimes behind OpenMP's `target` and OpenACC. frontend/offload/offload_calls.h has the calls
// that directives become, and the present table turns them into allocations:
//
//   #pragma omp target data map(to: a[0:n])   // Allocates `a`, and counts one reference.
//   #pragma omp target map(a[0:n])            // Finds it present, and allocates nothing.
//
// What a runtime takes for itself is an allocation of no bytes whose leeway is the bound, so it
// raises the most that the card shows and never makes an error.

#include <functional>
#include <string>

#include "analyzer/frontend/offload/offload_calls.h"
#include "analyzer/models/support.h"

namespace vramfit::models {

/// `mark` is one of offload_calls.h.
bool is_built_with(Call& call, std::string_view mark);
bool is_openacc_device(const Expr& device);
/// How many GPUs OpenMP can offload to.
Expr openmp_gpus(Call& call);
/// OpenMP's, for the calling thread.
Expr default_offload_device(Call& call);
void set_default_offload_device(Call& call, const Expr& device);

/// Runs `action` for the GPU that a directive's device number stands for, with its runtime started,
/// or else `on_host`.
void on_offload_device(Call& call, const Expr& device, const std::function<void(unsigned)>& action,
                       const std::function<void()>& on_host = {});

/// A region runs. Each of its threads has a frame of `thread_bytes`, and all share `data_bytes`.
void reserve_for_region(Call& call, unsigned gpu, const Expr& thread_bytes, const Expr& data_bytes);
/// A runtime needs up to `most` bytes for a while, and may keep them for its next such need.
void reserve_scratch(Call& call, unsigned gpu, const Expr& most);
/// A region runs that takes any amount. `what` completes "depends on ...".
void reserve_unknown(Call& call, unsigned gpu, const std::string& what);

Allocation offload_request(unsigned gpu, Space space, const Expr& bytes);

/// A runtime may hold a buffer after the program has given it up: the HPC SDK's until one of that
/// size is wanted again, and any until deferred work has been waited for.
class HeldMemory {
 public:
  /// `bytes` is the most that the buffer has. `host` is the data that it mirrors, if any.
  HeldMemory(Call& call, unsigned gpu, Expr bytes, Value host = Value::known(0));

  void before_allocation();
  void after_release(bool is_deferred);
  /// The calling thread has waited for all its deferred work.
  static void end_deferred(Call& call);

 private:
  [[nodiscard]] bool is_listed() const;
  [[nodiscard]] Value list_of_size();
  [[nodiscard]] std::optional<Value> slot_of_host();
  void on_slot(const Expr& index, const std::function<void(std::optional<Value>)>& action);
  void hold(std::optional<Value> slot);

  Call& call_;
  unsigned gpu_;
  Expr bytes_;
  Value host_;
};

}  // namespace vramfit::models
