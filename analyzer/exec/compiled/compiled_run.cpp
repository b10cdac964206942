#include "analyzer/exec/compiled/compiled_run.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "analyzer/exec/compiled/flat_memory.h"
#include "analyzer/exec/compiled/loop_compiler.h"
#include "analyzer/exec/interpreter/model_call.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

/// Null where the loop has no code that this pass may use.
const CompiledLoop* code_for(Machine& machine, const Activation& activation, BlockIndex header) {
  std::shared_ptr<LoopCompiler>& compiler = machine.image.compiler;
  if (!compiler) compiler = std::make_shared<LoopCompiler>(machine.image);
  const CompiledLoop& loop = compiler->compile(activation.code(), header);
  // Every pass pays, so that none depends on what those before it have compiled.
  if (machine.compiled_loops.insert(&*activation.block(header).loop).second)
    machine.policy.note_compiling(loop.instructions);
  const Focus& focus = machine.calls.focus;
  const bool has_focus = llvm::is_contained(loop.callees, focus.function) ||
                         llvm::is_contained(loop.callees, focus.replaced);
  return loop.run != nullptr && !has_focus ? &loop : nullptr;
}

std::vector<Shortcut> shortcuts_of(Machine& machine, const CompiledLoop& loop, const State& state) {
  std::vector<Shortcut> shortcuts;
  for (const CompiledLoop::ModelSite& site : loop.shortcuts) {
    const Arguments arguments{{}, site.types, site.result_bytes};
    ModelCall call(machine, *site.function, arguments, std::make_unique<State>(state));
    shortcuts.push_back(site.function->model->shortcut(call));
  }
  return shortcuts;
}

// The sanitizer looks for a signature in front of the function.
[[clang::no_sanitize("function")]] bool enter(const CompiledLoop& loop,
                                              compiled::Runtime& runtime) {
  return loop.run(&runtime);
}

}  // namespace

CompiledStretch run_compiled(Machine& machine, const Activation& activation, BlockIndex header,
                             Path& path, std::uint64_t steps) {
  const CompiledLoop* loop = code_for(machine, activation, header);
  if (loop == nullptr) return {};
  const std::vector<Shortcut> shortcuts = shortcuts_of(machine, *loop, *path.state);
  const auto fuel = static_cast<std::int64_t>(steps * machine.policy.compiled_per_step());
  compiled::Runtime runtime{.fuel = fuel, .shortcuts = shortcuts.data()};
  compiled::FlatMemory memory(machine, *path.state, runtime);
  auto phis = llvm::map_to_vector(path.values, [&](Value value) { return memory.to_word(value); });
  const auto inputs = llvm::map_to_vector(loop->inputs, [&](const CompiledLoop::Input& input) {
    return memory.to_word(input.operand != no_operand ? activation.get(input.operand)
                                                      : input.constant);
  });
  const auto counters = llvm::map_to_vector(shortcuts, [&](const Shortcut& shortcut) {
    return memory.to_word(shortcut.counter.value_or(Value()));
  });
  const auto watched = llvm::map_to_vector(loop->overflowing, [&](const Instruction* instruction) {
    return static_cast<std::uint8_t>(machine.observers.overflows().watches(*instruction));
  });
  runtime.phis = phis.data();
  runtime.inputs = inputs.data();
  runtime.counters = counters.data();
  runtime.watched = watched.data();

  const bool has_failed = !enter(*loop, runtime);
  if (has_failed) memory.undo();
  memory.commit();
  for (std::size_t i = 0; i < phis.size(); ++i) path.values[i] = memory.to_value(phis[i]);
  const std::uint64_t kept = fuel - runtime.fuel_of_iteration;
  const std::uint64_t work = fuel - runtime.fuel + memory.work();
  machine.policy.note_compiled(work, memory.new_slabs() * Slab::size);
  const bool has_paid =
      kept >= tuning::least_compiled_work && work < kept * tuning::max_compiled_overhead;
  return {runtime.iterations, has_paid, has_paid && !has_failed};
}

}  // namespace vramfit
