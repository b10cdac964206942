#include "analyzer/exec/kernels/launch_runner.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/kernels/gpu_arithmetic.h"
#include "analyzer/exec/kernels/launch_memory.h"
#include "analyzer/exec/kernels/launch_variables.h"
#include "analyzer/exec/kernels/warp_exchange.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

constexpr Integer most_threads_of_block = 1024;
/// A kernel that copies more at once is not computing a size.
constexpr std::uint64_t longest_copy = 1 << 16;

/// One launch. Each function that returns a `bool` says whether the run can go on.
class GridRun {
 public:
  GridRun(Machine& machine, Image& image, State& state, const KernelLaunch& launch, CauseId cause,
          std::uint64_t budget)
      : machine_(machine),
        image_(image),
        state_(state),
        launch_(launch),
        memory_(state, machine.values, cause),
        unknown_(Value::unknown(cause)),
        budget_(budget) {
    for (unsigned axis = 0; axis < Grid::axes; ++axis)
      extents_[axis] = static_cast<std::uint64_t>(launch.grid.extents[axis].number());
  }

  /// Adds what it takes to `work`.
  bool run(std::uint64_t& work) {
    bool goes_on = read_arguments();
    for (block_ = 0; goes_on && block_ < extents_[0] * extents_[1] * extents_[2]; ++block_)
      goes_on = run_block();
    work += memory_.work;
    return goes_on;
  }

 private:
  /// A function, with the addresses that its variables have in the host's state.
  struct Routine {
    const Code* code = nullptr;
    std::vector<Value> constants;
    std::vector<BlockIndex>
        headers;  ///< For a loop's last block its header, else the block itself.
    DeviceBuiltin builtin;
  };
  struct Frame {
    const Routine* routine = nullptr;
    const Block* block = nullptr;
    const Instruction* next = nullptr;
    std::size_t first_register = 0;
    std::size_t first_local = 0;
  };
  struct GpuThread {
    std::uint64_t index = 0;
    std::vector<Frame> frames;
    std::vector<Value> registers;
    std::vector<ObjectId> locals;
    LaunchMemory::Time time = 0;
    /// The barrier or the operation of its warp that it waits in.
    const DeviceBuiltin* waits_in = nullptr;
  };

  bool read_arguments() {
    Access access = machine_.access(state_);
    const llvm::Function& body = *launch_.kernel->body;
    for (const llvm::Argument& parameter : body.args()) {
      const Value address = access.load(
          machine_.arithmetic(state_).advance(launch_.arguments, 8 * parameter.getArgNo()), 8);
      if (!address.is(Value::Kind::Pointer)) return false;
      const unsigned bytes = body.getDataLayout().getTypeStoreSize(parameter.getType());
      arguments_.push_back(parameter.hasByValAttr() ? address
                                                    : memory_.plain(access.load(address, bytes)));
    }
    return true;
  }

  bool run_block() {
    memory_.start_block();
    variables_.start_block();
    const Routine& kernel = routine_of(*image_.function(image_.constant(*launch_.kernel->body)));
    block_threads_.resize(extents_[3] * extents_[4] * extents_[5]);
    for (std::uint64_t index = 0; index < block_threads_.size(); ++index)
      block_threads_[index].index = index;
    const auto waits = [](const GpuThread& each) { return each.waits_in != nullptr; };
    for (bool is_first = true; is_first || std::ranges::any_of(block_threads_, waits);
         is_first = false) {
      memory_.start_phase();
      for (std::size_t first = 0; first < block_threads_.size(); first += warp_lanes) {
        const auto warp =
            std::span(block_threads_)
                .subspan(first, std::min<std::size_t>(warp_lanes, block_threads_.size() - first));
        if (!run_warp(warp, is_first ? &kernel : nullptr)) return false;
      }
    }
    return true;
  }

  /// Runs each thread to its end or to the next barrier, from the start of `kernel` if given.
  bool run_warp(std::span<GpuThread> warp, const Routine* kernel) {
    for (GpuThread& each : warp) {
      thread_ = &each;
      each.time = memory_.switch_thread();
      if ((kernel != nullptr && !enter(*kernel, arguments_)) || !resume()) return false;
    }
    const auto exchanges = [](const GpuThread& each) {
      return each.waits_in != nullptr && each.waits_in->kind == DeviceBuiltin::Kind::Warp;
    };
    while (std::ranges::any_of(warp, exchanges)) {
      std::array<LaneStop, warp_lanes> stops;
      for (GpuThread& each : warp) {
        thread_ = &each;
        LaneStop& stop = stops[each.index % warp_lanes];
        stop.has_ended = each.frames.empty();
        if (exchanges(each)) stop = {false, each.waits_in, arguments_of(latest_instruction())};
      }
      const auto results = exchange_in_warp(stops, unknown_);
      if (std::ranges::count(results, std::optional<Value>()) == warp_lanes) return false;
      memory_.work += warp_lanes * tuning::work_of_call;
      for (GpuThread& each : warp) {
        const std::optional<Value>& result = results[each.index % warp_lanes];
        if (!result) continue;
        thread_ = &each;
        memory_.return_to_thread(each.time);
        set(latest_instruction().result, *result);
        if (!resume()) return false;
      }
    }
    return true;
  }

  [[nodiscard]] const Instruction& latest_instruction() const {
    return *std::prev(thread_->frames.back().next);
  }

  Value new_local(std::uint64_t bytes) {
    return Value::pointer(thread_->locals.emplace_back(variables_.take_local(bytes)));
  }

  const Routine& routine_of(Function& function) {
    std::unique_ptr<Routine>& slot = routines_[&function];
    if (slot) return *slot;
    Routine& routine = *(slot = std::make_unique<Routine>());
    if (!function.has_body) {
      routine.builtin = launch_.find_builtin(function.symbol);
      return routine;
    }
    const Code& code = *(routine.code = &image_.code(function));
    for (const Value constant : code.constants)
      routine.constants.push_back(variables_.in_host_state(constant));
    for (BlockIndex index = 0; index < code.blocks.size(); ++index)
      routine.headers.push_back(index);
    for (BlockIndex index = 0; index < code.blocks.size(); ++index) {
      if (code.blocks[index].loop) routine.headers[code.blocks[index].loop->back] = index;
    }
    return routine;
  }

  [[nodiscard]] Value get(Operand operand) const {
    const Frame& frame = thread_->frames.back();
    return operand >= 0 ? thread_->registers[frame.first_register + operand]
                        : frame.routine->constants[~operand];
  }
  void set(Operand operand, Value value) {
    thread_->registers[thread_->frames.back().first_register + operand] = value;
  }

  bool enter(const Routine& routine, std::span<const Value> arguments) {
    const Code& code = *routine.code;
    if (thread_->frames.size() == tuning::max_gpu_call_depth ||
        arguments.size() != code.copied_parameters.size())
      return false;
    const std::size_t first = thread_->registers.size();
    thread_->frames.push_back({&routine, code.blocks.data(), code.blocks[0].instructions.data(),
                               first, thread_->locals.size()});
    thread_->registers.resize(first + code.registers);
    memory_.work += code.registers / 8;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::uint64_t bytes = code.copied_parameters[i];
      const Value own = thread_->registers[first + i] =
          bytes != 0 ? new_local(bytes) : arguments[i];
      if (!memory_.copy(own, arguments[i], bytes)) return false;
    }
    return true;
  }

  void leave(Value result) {
    const Frame frame = thread_->frames.back();
    thread_->frames.pop_back();
    variables_.give_back(std::span(thread_->locals).subspan(frame.first_local));
    thread_->locals.resize(frame.first_local);
    thread_->registers.resize(frame.first_register);
    if (!thread_->frames.empty()) set(latest_instruction().result, result);
  }

  /// Runs the thread until it ends or waits.
  bool resume() {
    for (thread_->waits_in = nullptr; !thread_->frames.empty() && thread_->waits_in == nullptr;) {
      if (++memory_.work > budget_ || !step(*thread_->frames.back().next++)) return false;
    }
    return true;
  }

  bool jump(const Instruction& end) {
    Frame& frame = thread_->frames.back();
    const Edge* edge = frame.block->edges.data();
    if (end.opcode != Opcode::Jump) {
      const Value value = get(end.a);
      if (!value.is_known()) return false;
      if (end.opcode == Opcode::Branch) {
        edge += 1 - value.bits() % 2;
      } else {
        for (const Edge& arm : std::span(frame.block->edges).subspan(1)) {
          if (arm.label == value.bits()) edge = &arm;
        }
      }
    }
    llvm::SmallVector<Value, 8> values;
    for (const Operand value : edge->values) values.push_back(get(value));
    frame.block = &frame.routine->code->blocks[frame.routine->headers[edge->target]];
    frame.next = frame.block->instructions.data();
    for (std::size_t i = 0; i < values.size(); ++i) set(frame.block->phis[i], values[i]);
    return true;
  }

  [[nodiscard]] llvm::SmallVector<Value, 8> arguments_of(const Instruction& instruction) const {
    llvm::SmallVector<Value, 8> values;
    const std::vector<Argument>& all = thread_->frames.back().routine->code->arguments;
    for (std::uint32_t i = 0; i < instruction.argument_count; ++i)
      values.push_back(get(all[instruction.first_argument + i].operand));
    return values;
  }

  [[nodiscard]] std::uint64_t index_along(unsigned axis) const {
    const bool is_thread = axis >= Grid::first_thread_axis;
    std::uint64_t index = is_thread ? thread_->index : block_;
    for (unsigned lower = is_thread ? Grid::first_thread_axis : 0; lower < axis; ++lower)
      index /= extents_[lower];
    return index % extents_[axis];
  }

  bool call(const Instruction& instruction) {
    const Code& code = *thread_->frames.back().routine->code;
    Function* callee =
        instruction.a < 0 ? image_.function(code.constants[~instruction.a]) : nullptr;
    if (callee == nullptr) return false;
    const Routine& routine = routine_of(*callee);
    const auto arguments = arguments_of(instruction);
    if (routine.code != nullptr) return enter(routine, arguments);
    return run_builtin(routine.builtin, instruction, arguments);
  }

  bool run_builtin(const DeviceBuiltin& builtin, const Instruction& instruction,
                   std::span<const Value> arguments) {
    Value result = unknown_;
    switch (builtin.kind) {
      using enum DeviceBuiltin::Kind;
      case Index:
      case Extent:
        result = Value::known(builtin.kind == Index ? index_along(builtin.axis)
                                                    : extents_[builtin.axis]);
        break;
      case Lane:
        result = Value::known(thread_->index % warp_lanes);
        break;
      case Barrier:
      case Warp:
        thread_->waits_in = &builtin;
        break;
      case Pure:
        if (std::ranges::any_of(arguments, holds_pointer)) return false;
        if (builtin.compute != nullptr && std::ranges::all_of(arguments, &Value::is_known)) {
          const auto operand = [&](std::size_t i) {
            return i < arguments.size() ? arguments[i].bits() : 0;
          };
          result =
              Value::known(low_bits(builtin.compute(operand(0), operand(1)), instruction.bits));
        }
        break;
      case Inert:
        break;
      case Unfollowed:
        return false;
    }
    set(instruction.result, result);
    return true;
  }

  bool store(const Instruction& instruction) {
    const auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(instruction.source);
    if (atomic == nullptr) {
      return llvm::isa<llvm::StoreInst>(instruction.source) &&
             memory_.store(get(instruction.a), get(instruction.b), instruction.bytes());
    }
    // The order of threads decides what it returns, and which exchange comes last.
    const bool exchanges = atomic->getOperation() == llvm::AtomicRMWInst::Xchg;
    const Value value = exchanges ? havoc({get(instruction.b)}) : get(instruction.b);
    set(instruction.result, havoc({get(instruction.result)}));
    return memory_.store(get(instruction.a), value, instruction.bytes(),
                         1 + atomic->getOperation());
  }

  Value havoc(std::initializer_list<Value> sources) {
    return machine_.values.havoc(sources, unknown_.cause());
  }

  Value advance(Value base, Value count, unsigned bits, std::int64_t stride) {
    if (!base.has_object() || holds_pointer(count)) return havoc({base, count});
    if (!base.is(Value::Kind::Pointer) || !count.is_known())
      return memory_.anywhere_in(base.object());
    const std::uint64_t bytes =
        static_cast<std::uint64_t>(sign_extend(count.bits(), bits)) * stride;
    return Value::pointer(base.object(), static_cast<std::int64_t>(base.bits() + bytes));
  }

  Value evaluate(const Instruction& instruction) {
    const Value a = get(instruction.a);
    const Value b = instruction.b != no_operand ? get(instruction.b) : Value();
    const unsigned whole_bytes = (instruction.from_bits + 7) / 8;
    const auto offset = static_cast<unsigned>(instruction.number);
    switch (instruction.opcode) {
      case Opcode::Move:
        return a;
      case Opcode::Select:
        if (!get(instruction.c).is_known()) return havoc({a, b});
        return get(instruction.c).bits() % 2 == 1 ? a : b;
      case Opcode::Offset:
        return advance(a, Value::known(1), 64, instruction.number);
      case Opcode::Index:
        return advance(a, b, instruction.bits, instruction.number);
      case Opcode::Slice:
        return memory_.plain(machine_.values.slice(a, whole_bytes, offset, instruction.bytes()));
      case Opcode::Splice:
        return memory_.plain(
            machine_.values.replace_part(a, whole_bytes, {offset, instruction.bytes(), b}));
      default:
        break;
    }
    const auto is_exact = [](Value each) {
      return each.is_known() || each.is(Value::Kind::Pointer);
    };
    if (!is_exact(a) || !is_exact(b) || instruction.bits > 64 || instruction.from_bits > 64)
      return havoc({a, b});
    const Value result = GpuArithmetic(machine_.arithmetic(state_), unknown_, memory_.work)
                             .compute(instruction, a, b);
    return result.is_known() ? result : memory_.plain(result);
  }

  bool move_bytes(const Instruction& instruction) {
    const Value bytes = get(instruction.c);
    if (!bytes.is_known() || bytes.bits() > longest_copy) return false;
    return instruction.opcode == Opcode::Copy
               ? memory_.copy(get(instruction.a), get(instruction.b), bytes.bits())
               : memory_.fill(get(instruction.a), get(instruction.b), bytes.bits());
  }

  /// Barriers and the operations of warps are intrinsics, which are not lowered as calls.
  bool run_opaque(const Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(instruction.source);
    llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
    const auto [entry, is_new] = intrinsics_.try_emplace(name);
    if (is_new && name.consume_front("llvm.")) entry->second = launch_.find_builtin(name);
    const auto arguments = arguments_of(instruction);
    if (entry->second.kind != DeviceBuiltin::Kind::Unfollowed)
      return run_builtin(entry->second, instruction, arguments);
    set(instruction.result, unknown_);
    return instruction.number == 0 && std::ranges::none_of(arguments, holds_pointer);
  }

  bool step(const Instruction& instruction) {
    switch (instruction.opcode) {
      using enum Opcode;
      case Fold:
      case Opaque:
        return run_opaque(instruction);
      case Alloca:
        if (!get(instruction.a).is_known()) return false;
        set(instruction.result, new_local(get(instruction.a).bits() * instruction.number));
        return true;
      case Load:
      case LoadReal: {
        const auto value = memory_.load(get(instruction.a), instruction.bytes(),
                                        llvm::isa<llvm::AtomicRMWInst>(instruction.source));
        if (!value) return false;
        set(instruction.result,
            value->is_known() ? Value::known(low_bits(value->bits(), instruction.bits)) : *value);
        return true;
      }
      case Store:
        return store(instruction);
      case Copy:
      case Fill:
        return move_bytes(instruction);
      case Call:
        return call(instruction);
      case Jump:
      case Branch:
      case Switch:
        return jump(instruction);
      case Return:
        leave(instruction.a != no_operand ? get(instruction.a) : Value());
        return true;
      default:
        if (instruction.opcode > Splice) return false;
        set(instruction.result, evaluate(instruction));
        return true;
    }
  }

  Machine& machine_;
  Image& image_;
  State& state_;
  const KernelLaunch& launch_;
  LaunchMemory memory_;
  Value unknown_;
  std::uint64_t budget_;
  std::array<std::uint64_t, Grid::axes> extents_{};
  std::vector<Value> arguments_;
  std::uint64_t block_ = 0;
  std::vector<GpuThread> block_threads_;
  GpuThread* thread_ = nullptr;
  llvm::DenseMap<const Function*, std::unique_ptr<Routine>> routines_;
  LaunchVariables variables_{machine_, image_, state_, memory_, unknown_};
  /// By name, for the intrinsics that are not lowered as calls.
  llvm::StringMap<DeviceBuiltin> intrinsics_;
};

bool is_runnable(const KernelLaunch& launch) {
  const Kernel* kernel = launch.kernel;
  const auto is_given = [](const Expr& extent) { return extent.constant() > 0; };
  return launch.find_builtin != nullptr && kernel != nullptr && kernel->body != nullptr &&
         kernel->missing_code.empty() && !kernel->uses_heap && kernel->children.empty() &&
         launch.arguments.is(Value::Kind::Pointer) &&
         std::ranges::all_of(launch.grid.extents, is_given) &&
         launch.grid.block_threads().number() <= most_threads_of_block;
}

}  // namespace

LaunchRunner::LaunchRunner(Machine& machine) : machine_(machine) {}
LaunchRunner::~LaunchRunner() = default;

bool LaunchRunner::run(State& state, const KernelLaunch& launch, CauseId cause) {
  LoopPolicy& policy = machine_.policy;
  if (!is_runnable(launch) || machine_.observers.threads_overlap()) return false;
  const std::uint64_t budget = policy.kernel_work() - std::min(work_, policy.kernel_work());
  const Integer threads = launch.grid.threads().range().high;
  if (threads > budget / tuning::least_work_of_gpu_thread) return false;
  policy.note_launch(static_cast<std::uint64_t>(threads));
  policy.note_kernel_result(cause);
  if (!policy.runs_kernels() || failures_[launch.kernel] == tuning::max_failed_runs_of_kernel)
    return false;
  if (!image_) image_ = std::make_unique<Image>(machine_.image.program(), launch.find_model);
  State after = state;
  // The work has a budget of its own.
  const std::uint64_t steps = machine_.recorder.steps;
  const bool has_ended = GridRun(machine_, *image_, after, launch, cause, budget).run(work_);
  machine_.recorder.steps = steps;
  if (has_ended) {
    state = std::move(after);
  } else {
    ++failures_[launch.kernel];
  }
  return has_ended;
}

}  // namespace vramfit
