#pragma once

// Unless a size depends on them (launch_runner.h), kernels are followed only for what they take
// from the device heap and from their stack, for the kernels that they launch, and for the buffers
// that they overrun. One thread stands for a whole launch: its indexes are symbols, it runs in a
// `Machine` of its own, and it reads no number back from memory that threads share.
//
//   __global__ void fill(int* out) { out[threadIdx.x] = 0; }
//
// with 256 threads reaches byte `4*x + 4`, at most 1024, and so overruns a buffer of 512 bytes.

#include <map>
#include <memory>
#include <tuple>

#include "analyzer/estimate/device_heap.h"
#include "analyzer/exec/call.h"
#include "analyzer/program/kernel.h"

namespace vramfit {

class Image;
class KernelInputs;

/// The variable from which models read a thread's place: for each axis of its `Grid`, four bytes of
/// its index and four of the extent.
inline constexpr std::string_view thread_place_variable = "thread place";

/// What a run of a thread is for. Each has its own models of the functions that device code calls.
enum class Question : std::uint8_t {
  Heap,         ///< And overruns.
  Stack,        ///< How deep recursion and `alloca` go.
  ChildShared,  ///< The shared memory of the kernels that it launches.
};

/// What models have said of the allocations in a thread's events.
struct ThreadNotes {
  device_heap::Children children;
  std::map<AllocationId, Amount> held;
};

inline constexpr unsigned warp_lanes = 32;
/// Of one operation, by lane. Empty for a lane that takes no part.
using WarpArguments = std::array<std::span<const Value>, warp_lanes>;

/// What a function without a body does, where all the threads of a launch are run.
struct DeviceBuiltin {
  enum class Kind : std::uint8_t {
    Unfollowed,
    Index,   ///< Gives the thread's, along `axis` of the `Grid`.
    Extent,  ///< Likewise.
    Lane,
    Barrier,
    Warp,   ///< It waits for the lanes in its argument `axis`.
    Pure,   ///< It touches no memory unless it is given a pointer.
    Inert,  ///< It writes no memory at all.
  };
  Kind kind = Kind::Unfollowed;
  unsigned axis = 0;
  /// The result of a pure one, from its first two arguments. Null where that is unknown.
  std::uint64_t (*compute)(std::uint64_t, std::uint64_t) = nullptr;
  /// What a warp's operation gives one lane. Empty where that is unknown.
  std::optional<Value> (*across)(const WarpArguments&, unsigned lane) = nullptr;
};

struct KernelLaunch {
  const Kernel* kernel = nullptr;
  Grid grid;
  Expr resident_blocks;              ///< At most this many of its blocks are on the card at once.
  Value arguments;                   ///< Points to the address of each.
  ModelLookup find_model = nullptr;  ///< For the functions that device code calls.
  Question question = Question::Heap;
  /// Null where the launch may not run now, as in a graph.
  DeviceBuiltin (*find_builtin)(std::string_view symbol) = nullptr;
};

/// Follows launches into their kernels, for one pass over the host's code.
class DeviceCode {
 public:
  /// Unless it `loads_kernels`, those whose device code waits stay unknown.
  DeviceCode(Image& host, bool loads_kernels);
  DeviceCode(const DeviceCode&) = delete;
  DeviceCode& operator=(const DeviceCode&) = delete;
  ~DeviceCode();

  /// Null unless `stub` launches a kernel that the program defines.
  [[nodiscard]] const Kernel* kernel_at(Value stub) const;
  [[nodiscard]] std::vector<const Kernel*> kernels() const;
  [[nodiscard]] std::uint64_t code_bytes() const;
  [[nodiscard]] const OpenClProgram& read_opencl(const std::string& text,
                                                 const std::string& options) const;
  /// Makes unknown what the kernel may write, but for the heap pointers that it leaves, and records
  /// the buffers that it overruns. Returns what it needs of the heap, if it uses it.
  std::optional<device_heap::Demand> launch(Call& call, const KernelLaunch& launch, CauseId result);

  /// The most that a thread of the launch gives to `hold`.
  Amount most_held(Call& call, const KernelLaunch& launch);

  // For the models of device code, whose machine has a `DeviceCode` of its own.

  /// The machine runs a thread of `kernel`, which `nesting` other kernels have led to.
  void start_thread(const Kernel& kernel, unsigned nesting);
  [[nodiscard]] const Kernel& running_kernel() const { return *running_; }
  /// Null unless the running kernel may launch `function`.
  [[nodiscard]] const Kernel* child_at(Value function) const;
  /// Notes a launch by the thread, of a kernel that uses the heap.
  void launch_child(Call& call, const KernelLaunch& launch);
  /// Notes that the thread needs `bytes` here, of what its run asks about.
  void hold(Call& call, const Amount& bytes);
  ThreadNotes take_notes() { return std::move(notes_); }
  /// Those that the runs of the thread's children took.
  [[nodiscard]] std::uint64_t child_steps() const { return needed_steps_; }

  /// Where it was allocated, if `value` is a pointer that a kernel got from the heap.
  struct HeapPointer {
    Location origin;
    bool certain = false;
  };
  [[nodiscard]] std::optional<HeapPointer> heap_pointer(Value value) const;

 private:
  struct Result;

  [[nodiscard]] bool is_worth_running(const KernelLaunch& launch);
  const Result* run(Call& call, const KernelLaunch& launch, const KernelInputs& inputs);
  void leave_heap_pointers(Call& call, const Result& result, const KernelInputs& inputs);
  CauseId cause_for(Call& call, const HeapPointer& pointer);

  Image& host_;
  bool loads_kernels_;
  std::map<Question, std::unique_ptr<Image>> images_;
  std::map<std::tuple<const Kernel*, Question, std::string>, std::unique_ptr<Result>> results_;
  std::map<const Kernel*, unsigned> looks_;
  const Kernel* running_ = nullptr;
  unsigned nesting_ = 0;  ///< Of the launches that this follows. Zero for the host's.
  ThreadNotes notes_;
  std::uint64_t needed_steps_ = 0;  ///< Of the runs that decide a verdict.
  std::uint64_t other_steps_ = 0;
  /// A heap pointer is an unknown value with one of these causes.
  std::map<CauseId, HeapPointer> heap_pointers_;
  std::vector<Value> heap_pointer_slots_;
};

}  // namespace vramfit
