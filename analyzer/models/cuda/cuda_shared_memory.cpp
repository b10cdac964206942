// The shared memory of a block, and the opt-in to more of it.

#include "analyzer/models/cuda/cuda_shared_memory.h"

#include <string>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/cuda/cuda_limits.h"
#include "analyzer/models/cuda/gpu_state.h"

namespace vramfit::models {
namespace {

constexpr Integer most_dynamic_shared_attribute = 8;

/// Differs before and after a reset of the GPU, and is zero until a kernel has opted in there.
Value era_of(Call& call, unsigned gpu) { return opt_in_state(call, gpu); }

/// Not zero once a kernel that could be any has opted in.
Value any_opt_in(Call& call, unsigned gpu) { return at(call, opt_in_state(call, gpu), 8); }

/// Holds the dynamic shared memory that the kernel opted in to, then in which era, then where.
Value opt_in_of(Call& call, Value stub, unsigned gpu) {
  return call.variable("shared opt-in " + std::to_string(stub.object()) + " " +
                       std::to_string(gpu));
}

Expr of_current_gpu(Call& call, const std::function<Expr(unsigned)>& value) {
  const Expr current = current_gpu(call);
  if (const auto known = ordinal(call, current)) return value(*known);
  Expr result = value(0);
  for (unsigned gpu = 1; gpu < call.target().gpus; ++gpu)
    result = select(equal(current, gpu), value(gpu), result);
  return result;
}

Expr has_opted_in(Call& call, Value stub, unsigned gpu) {
  const Expr era = load_int(call, opt_in_of(call, stub, gpu), 8);
  return both(negate(equal(era, 0)), equal(era, load_int(call, era_of(call, gpu))));
}

/// Compiles the kernel only where its code as written may not fit in `room`.
Range static_bytes(Call& call, const Kernel& kernel, const Expr& room) {
  const Range rough = kernel.rough.shared;
  return rough.high == 0 || rough.high <= call.bounded(room).range().low ? rough
                                                                         : kernel.sizes().shared;
}

/// `low` or `high`, by what only the compiler knows.
Expr either_size(Call& call, const Kernel& kernel, const Expr& low, const Expr& high) {
  if (low == high) return low;
  const CauseId cause =
      call.cause(Cause::Kind::Library, "the shared memory under `" + kernel.name + "`");
  return select(maybe(call, cause), high, low);
}

LimitCheck shared_demand(LimitCheck::Kind kind, const Kernel& kernel, Integer fixed,
                         const Expr& dynamic) {
  LimitCheck check;
  check.kind = kind;
  check.kernel = kernel.name;
  check.origin = kernel.where;
  check.each = fixed;
  check.least = check.likely = check.most = dynamic + fixed;
  return check;
}

/// A library fits its own requests to the card, by sizes that the analysis does not know.
bool is_worth_checking(const Kernel& kernel, const Expr& dynamic) {
  return kernel.body != nullptr || dynamic.constant();
}

void note_opt_in(Call& call, Value stub, unsigned gpu, const Expr& bytes) {
  const Expr earlier = load_int(call, era_of(call, gpu));
  const Expr era = select(equal(earlier, 0), call.control().fresh_id(), earlier);
  call.store_integer(era_of(call, gpu), era, 4);
  if (!stub.has_object()) return call.store(any_opt_in(call, gpu), Value::known(1), 4);
  const Value state = opt_in_of(call, stub, gpu);
  call.store_integer(state, bytes, 8);
  call.store_integer(at(call, state, 8), era, 4);
  call.store_integer(at(call, state, 12), call.site({}), 4);
}

void opt_in(Call& call, Value stub, const Expr& gpu, const Expr& bytes) {
  const Kernel* kernel = call.gpu().device_code().kernel_at(stub);
  Expr is_refused = 0;
  if (kernel != nullptr && is_worth_checking(*kernel, bytes)) {
    const Expr limit = property(call, "sharedMemPerBlockOptin");
    const Range fixed = static_bytes(call, *kernel, limit - bytes);
    LimitCheck check = shared_demand(LimitCheck::Kind::SharedOptIn, *kernel, fixed.low, bytes);
    check.most = bytes + either_size(call, *kernel, fixed.low, fixed.high);
    check.limit = limit;
    check_limit(call, check);
    is_refused = call.bounded(less(limit, check.least));
  }
  when(
      call, is_refused, [&] { fail(call, Status::InvalidValue); },
      [&] {
        on_gpu(call, gpu, [&](unsigned known) { note_opt_in(call, stub, known, bytes); });
        succeed(call);
      });
}

}  // namespace

void check_shared_memory(Call& call, Value stub, const Kernel& kernel, const Expr& dynamic) {
  if (!is_worth_checking(kernel, dynamic) || dynamic + kernel.rough.shared.high == Expr(0)) return;
  const Expr usual = property(call, "sharedMemPerBlock");
  const Expr most = property(call, "sharedMemPerBlockOptin");
  const auto state_of = [&](unsigned gpu) { return opt_in_of(call, stub, gpu); };
  Expr has_own = of_current_gpu(call, [&](unsigned gpu) { return has_opted_in(call, stub, gpu); });
  const Expr own =
      of_current_gpu(call, [&](unsigned gpu) { return load_size(call, state_of(gpu)); });
  const Expr is_covered = call.bounded(both(has_own, less(dynamic, own + 1)));
  const Range fixed = static_bytes(call, kernel, select(is_covered, usual, usual - dynamic));
  LimitCheck check = shared_demand(LimitCheck::Kind::Shared, kernel, fixed.low, dynamic);
  check.limit = kernel.is_architecture_specific ? max(usual, min(fixed.high, most)) : usual;
  // A library mostly opts in once, in another function than the one that launches.
  if (call.surroundings().is_library() && call.global("cudaFuncSetAttribute") &&
      !dynamic.is_same_node(0) && has_own != Expr(1) &&
      call.bounded(less(usual, check.least)) != Expr(0)) {
    call.assume(
        "an earlier call has opted each kernel in to the shared memory that it is launched with");
    if (fixed.low <= check.limit.range().high) check.limit = most;
  }
  // No call raises the limit for static shared memory.
  if (fixed.low > check.limit.range().high) has_own = 0;
  check.limit = select(has_own, own + fixed.low, check.limit);
  check.most =
      dynamic + either_size(call, kernel, fixed.low, select(has_own, fixed.low, fixed.high));
  const Expr has_any =
      of_current_gpu(call, [&](unsigned gpu) { return load_int(call, any_opt_in(call, gpu)); });
  if (has_any != Expr(0)) {
    const CauseId cause = call.cause(Cause::Kind::Approximation, "which kernel has opted in");
    check.limit = select(both(less(0, has_any), maybe(call, cause)), most, check.limit);
  }
  const Expr site =
      of_current_gpu(call, [&](unsigned gpu) { return load_int(call, state_of(gpu), 12); });
  check.earlier = static_cast<SiteId>(select(has_own, site, 0).constant().value_or(0));
  check_limit(call, check);
}

void check_shared_memory_of_children(Call& call, const KernelLaunch& launch) {
  const Kernel& parent = *launch.kernel;
  if (parent.children.empty()) return;
  const Expr usual = property(call, "sharedMemPerBlock");
  Integer most = 0;
  for (const Kernel* child : parent.children) {
    const Range fixed = static_bytes(call, *child, usual - parent.child_dynamic_shared);
    most = std::max(most, fixed.high + parent.child_dynamic_shared);
  }
  if (most <= usual.range().low) return;
  const Amount bytes = call.gpu().device_code().most_held(call, launch);
  LimitCheck check;
  if (const Kernel& only = *parent.children.front(); parent.children.size() == 1) {
    check.kernel = only.name;
    check.origin = only.where;
    check.each = only.sizes().shared.low;
  }
  check.kind = LimitCheck::Kind::Shared;
  check.least = check.likely = bytes.low;
  check.most = either_size(call, parent, bytes.low, min(bytes.high, most));
  // Any opt-in on this GPU may have been for the child.
  const Expr era =
      of_current_gpu(call, [&](unsigned gpu) { return load_int(call, era_of(call, gpu)); });
  const Expr most_allowed = select(equal(era, 0), usual, property(call, "sharedMemPerBlockOptin"));
  check.limit = either_size(call, parent, usual, most_allowed);
  check_limit(call, check);
}

void set_kernel_attribute(Call& call) {
  // `cuKernelSetAttribute` names the kernel after the value, and then its GPU.
  const bool names_gpu = call.symbol() == "cuKernelSetAttribute" && call.arity() > 3;
  const unsigned first = names_gpu ? 0 : 1;
  when(
      call, equal(call.integer(first), most_dynamic_shared_attribute),
      [&] {
        for_each_choice(call, call.arg(names_gpu ? 2 : 0), [&](Value stub) {
          opt_in(call, stub, names_gpu ? call.integer(3) : current_gpu(call), call.size(first + 1));
        });
      },
      [&] { succeed(call); });
}

}  // namespace vramfit::models
