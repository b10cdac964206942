#include "analyzer/exec/interpreter/surroundings.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instruction.h>

#include "analyzer/exec/code/load_names.h"
#include "analyzer/exec/entry/inputs.h"
#include "analyzer/exec/loops/loop_sources.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

/// Enough for a header.
constexpr std::uint64_t bytes_always_copied = 4096;
constexpr std::uint64_t most_bytes_copied = 64 << 20;
/// Of a read that is too large to copy whole, such as a mapped checkpoint.
constexpr std::uint64_t longest_start = 8 << 20;

}  // namespace

const std::string& Surroundings::input_folder() const { return machine_.request.input_folder; }
bool Surroundings::threads_overlap() const { return machine_.races.active(); }
std::uint32_t Surroundings::thread() const { return machine_.races.running(); }

bool Surroundings::counts_host() const { return machine_.request.counts_host; }

bool Surroundings::is_called_by_program(Value function) const {
  const Function* found = machine_.image.function(function);
  return found == nullptr || llvm::any_of(found->source->users(), [](const llvm::User* user) {
           const auto* use = llvm::dyn_cast<llvm::Instruction>(user);
           return use == nullptr || !use->getFunction()->hasFnAttribute(notes::library_attribute);
         });
}

void Surroundings::note_input_file() { machine_.be_patient(); }

std::uint64_t Surroundings::bytes_to_copy(std::uint64_t bytes, CauseId left_out) {
  if (bytes <= bytes_always_copied) return bytes;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a key is only compared.
  const auto key = reinterpret_cast<Effort::Key>(machine_.ledger.context());
  if (!machine_.effort.is_granted(key)) {
    machine_.effort.note_summary(key, left_out, 0);
    return bytes_always_copied;
  }
  const std::uint64_t room = most_bytes_copied - copied_bytes_;
  const std::uint64_t copied = bytes <= room ? bytes : std::min(room, longest_start);
  copied_bytes_ += copied;
  return copied;
}

CauseId Surroundings::unnamed_inputs(CauseId source) {
  std::vector<Cause>& causes = machine_.ledger.footprint.causes;
  const auto [entry, is_new] = unnamed_of_source_.try_emplace(source, causes.size());
  if (is_new) {
    causes.push_back(Cause(causes[source]));
    source_of_unnamed_[entry->second] = source;
  }
  return entry->second;
}

Value Surroundings::name_loaded(State& state, const Instruction& load, Value address, Value value) {
  if (machine_.ledger.kind_of(value.cause()) == Cause::Kind::Loop)
    memo<LoopSources>().note_read(value.cause(), machine_.ledger.steps);
  const auto found = source_of_unnamed_.find(value.cause());
  if (found == source_of_unnamed_.end()) return value;
  const CauseId source = found->second;
  const bool is_number =
      load.source->getType()->isIntegerTy() && load.bits >= 16 && load.bits <= 64;
  if (!is_number || !address.is(Value::Kind::Pointer) || machine_.summaries > 0)
    return Value::unknown(source);
  Ledger& ledger = machine_.ledger;
  const std::string origin = ledger.footprint.causes[source].what;
  const std::uint64_t key = llvm::hash_combine(origin, ledger.context());
  std::vector<Expr>& earlier = machine_.inputs[key];
  if (earlier.size() >= max_inputs_at_one_place) return Value::unknown(source);
  const Range range = Range::of_type(load.bits, true);
  KnownInput input{.key = llvm::hash_combine(key, earlier.size()),
                   .name = name_of_load(*load.source),
                   .origin = origin,
                   .range = range};
  earlier.push_back(
      read_input(machine_, state.facts, std::move(input), ledger.site(), source, range));
  value = machine_.values.integer(earlier.back(), load.bits);
  // The next load finds the same number. No thread has written anything.
  const bool was_watching = std::exchange(machine_.watching, false);
  machine_.access(state).store(address, value, load.bytes());
  machine_.watching = was_watching;
  return value;
}

void Surroundings::forget(State& state, std::string_view variable, CauseId cause) {
  state.memory.forget(machine_.image.hidden_variable(variable, false), whole_object, cause);
}

}  // namespace vramfit
