#include "analyzer/exec/kernels/launch_runner.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/kernels/gpu_arithmetic.h"
#include "analyzer/exec/kernels/launch_memory.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Scope = LaunchMemory::Scope;

constexpr unsigned shared_address_space = 3;
constexpr Integer most_threads_of_block = 1024;
/// A kernel that copies more at once is not computing a size.
constexpr std::uint64_t longest_copy = 1 << 16;

/// The linker renames one of two private variables, and may not pick the same in both modules.
bool has_namesake(const llvm::GlobalVariable& variable) {
  const llvm::StringRef stem = variable.getName().split('.').first;
  return variable.hasLocalLinkage() &&
         llvm::any_of(variable.getParent()->globals(), [&](const llvm::GlobalVariable& other) {
           return &other != &variable && other.getName().split('.').first == stem;
         });
}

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

  bool run() {
    const std::uint32_t stack_base = machine_.objects.stack_top;
    bool goes_on = read_arguments();
    for (block_ = 0; goes_on && block_ < extents_[0] * extents_[1] * extents_[2]; ++block_)
      goes_on = run_block();
    while (machine_.objects.stack_top > stack_base)
      state_.memory.erase(object_id(Region::Stack, --machine_.objects.stack_top));
    return goes_on;
  }

  [[nodiscard]] std::uint64_t work() const { return memory_.work; }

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
    bool waits = false;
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
    memory_.start_phase();
    for (const ObjectId id : shared_) renew(id, object_limit, Scope::Block);
    const Routine& kernel = routine_of(*image_.function(image_.constant(*launch_.kernel->body)));
    std::vector<GpuThread> waiting;
    for (std::uint64_t index = 0; index < extents_[3] * extents_[4] * extents_[5]; ++index) {
      thread_.index = index;
      memory_.switch_thread();
      if (!enter(kernel, arguments_) || !resume()) return false;
      if (thread_.waits) waiting.push_back(std::exchange(thread_, {}));
    }
    while (!waiting.empty()) {
      memory_.start_phase();
      for (GpuThread& each : waiting) {
        std::swap(thread_, each);
        memory_.switch_thread();
        if (!resume()) return false;
        std::swap(thread_, each);
      }
      std::erase_if(waiting, [](const GpuThread& each) { return !each.waits; });
    }
    return true;
  }

  void renew(ObjectId id, const Expr& bytes, Scope scope) {
    state_.memory.create(id, Object(bytes, unknown_));
    memory_.add(id, scope);
    memory_.work += tuning::work_of_stack_object;
  }

  ObjectId new_id() { return object_id(Region::Stack, machine_.objects.stack_top++); }

  Value new_local(std::uint64_t bytes) {
    const ObjectId id = spare_locals_.empty() ? new_id() : spare_locals_.pop_back_val();
    renew(id, bytes, Scope::Thread);
    thread_.locals.push_back(id);
    return Value::pointer(id);
  }

  /// Empty where the variable's contents are not followed.
  std::optional<ObjectId> place_variable(ObjectId own, const llvm::GlobalVariable& variable) {
    if (variable.getAddressSpace() == shared_address_space) {
      // All `extern __shared__` arrays are one.
      if (variable.isDeclaration() && dynamic_shared_) return dynamic_shared_;
      renew(shared_.emplace_back(new_id()), object_limit, Scope::Block);
      if (variable.isDeclaration()) dynamic_shared_ = shared_.back();
      return shared_.back();
    }
    if (const auto* shadow = image_.program().host().getNamedGlobal(variable.getName());
        shadow != nullptr && Program::lives_on_gpu(*shadow)) {
      if (has_namesake(*shadow) || has_namesake(variable)) return std::nullopt;
      return machine_.image.constant(*shadow).object();
    }
    if (!variable.isConstant() || !variable.hasDefinitiveInitializer()) return std::nullopt;
    Object contents = image_.initial_contents(own, machine_.values);
    bool has_pointers = false;
    contents.for_each_pointer(whole_object, machine_.values, [&](Value) { has_pointers = true; });
    if (has_pointers) return std::nullopt;
    const ObjectId id = new_id();
    state_.memory.create(id, std::move(contents));
    return id;
  }

  Value in_host_state(Value constant) {
    if (!constant.has_object()) return memory_.plain(constant);
    const auto* variable =
        llvm::dyn_cast_or_null<llvm::GlobalVariable>(image_.source_of(constant.object()));
    if (variable == nullptr) return unknown_;
    const auto [entry, is_new] = variables_.try_emplace(constant.object());
    if (is_new) entry->second = place_variable(constant.object(), *variable);
    return entry->second ? Value::pointer(*entry->second, constant.offset()) : unknown_;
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
      routine.constants.push_back(in_host_state(constant));
    for (BlockIndex index = 0; index < code.blocks.size(); ++index)
      routine.headers.push_back(index);
    for (BlockIndex index = 0; index < code.blocks.size(); ++index) {
      if (code.blocks[index].loop) routine.headers[code.blocks[index].loop->back] = index;
    }
    return routine;
  }

  [[nodiscard]] Value get(Operand operand) const {
    const Frame& frame = thread_.frames.back();
    return operand >= 0 ? thread_.registers[frame.first_register + operand]
                        : frame.routine->constants[~operand];
  }
  void set(Operand operand, Value value) {
    thread_.registers[thread_.frames.back().first_register + operand] = value;
  }

  bool enter(const Routine& routine, std::span<const Value> arguments) {
    const Code& code = *routine.code;
    if (thread_.frames.size() == tuning::max_gpu_call_depth ||
        arguments.size() != code.copied_parameters.size())
      return false;
    const std::size_t first = thread_.registers.size();
    thread_.frames.push_back({&routine, code.blocks.data(), code.blocks[0].instructions.data(),
                              first, thread_.locals.size()});
    thread_.registers.resize(first + code.registers);
    memory_.work += code.registers / 8;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::uint64_t bytes = code.copied_parameters[i];
      const Value own = thread_.registers[first + i] = bytes != 0 ? new_local(bytes) : arguments[i];
      if (!memory_.copy(own, arguments[i], bytes)) return false;
    }
    return true;
  }

  void leave(Value result) {
    const Frame frame = thread_.frames.back();
    thread_.frames.pop_back();
    spare_locals_.append(thread_.locals.begin() + static_cast<std::ptrdiff_t>(frame.first_local),
                         thread_.locals.end());
    thread_.locals.resize(frame.first_local);
    thread_.registers.resize(frame.first_register);
    if (!thread_.frames.empty()) set(std::prev(thread_.frames.back().next)->result, result);
  }

  /// Runs the thread to its end or to a barrier.
  bool resume() {
    for (thread_.waits = false; !thread_.frames.empty() && !thread_.waits;) {
      if (++memory_.work > budget_ || !step(*thread_.frames.back().next++)) return false;
    }
    return true;
  }

  bool jump(const Instruction& end) {
    Frame& frame = thread_.frames.back();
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
    const std::vector<Argument>& all = thread_.frames.back().routine->code->arguments;
    for (std::uint32_t i = 0; i < instruction.argument_count; ++i)
      values.push_back(get(all[instruction.first_argument + i].operand));
    return values;
  }

  [[nodiscard]] std::uint64_t index_along(unsigned axis) const {
    const bool is_thread = axis >= Grid::first_thread_axis;
    std::uint64_t index = is_thread ? thread_.index : block_;
    for (unsigned lower = is_thread ? Grid::first_thread_axis : 0; lower < axis; ++lower)
      index /= extents_[lower];
    return index % extents_[axis];
  }

  bool call(const Instruction& instruction) {
    const Code& code = *thread_.frames.back().routine->code;
    Function* callee =
        instruction.a < 0 ? image_.function(code.constants[~instruction.a]) : nullptr;
    if (callee == nullptr) return false;
    const Routine& routine = routine_of(*callee);
    const auto arguments = arguments_of(instruction);
    if (routine.code != nullptr) return enter(routine, arguments);
    const DeviceBuiltin& builtin = routine.builtin;
    Value result = unknown_;
    switch (builtin.kind) {
      using enum DeviceBuiltin::Kind;
      case Index:
      case Extent:
        result = Value::known(builtin.kind == Index ? index_along(builtin.axis)
                                                    : extents_[builtin.axis]);
        break;
      case Barrier:
        thread_.waits = true;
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
    using enum DeviceBuiltin::Kind;
    const auto* call = llvm::dyn_cast<llvm::CallBase>(instruction.source);
    llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
    const auto kind = name.consume_front("llvm.") ? launch_.find_builtin(name).kind : Unfollowed;
    set(instruction.result, unknown_);
    thread_.waits = kind == Barrier;
    return (instruction.number == 0 || kind == Barrier || kind == Pure) &&
           std::ranges::none_of(arguments_of(instruction), holds_pointer);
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
  GpuThread thread_;
  llvm::DenseMap<const Function*, std::unique_ptr<Routine>> routines_;
  std::map<ObjectId, std::optional<ObjectId>> variables_;
  std::vector<ObjectId> shared_;
  std::optional<ObjectId> dynamic_shared_;
  llvm::SmallVector<ObjectId> spare_locals_;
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
  GridRun run(machine_, *image_, after, launch, cause, budget);
  const bool has_ended = run.run();
  machine_.recorder.steps = steps;
  work_ += run.work();
  if (has_ended) {
    state = std::move(after);
  } else {
    ++failures_[launch.kernel];
  }
  return has_ended;
}

}  // namespace vramfit
