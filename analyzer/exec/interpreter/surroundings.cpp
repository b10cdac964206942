#include "analyzer/exec/interpreter/surroundings.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

#include "analyzer/exec/code/inlining.h"
#include "analyzer/exec/code/load_names.h"
#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {

const std::string& Surroundings::input_folder() const { return machine_.request.input_folder; }
bool Surroundings::keeps_library_inputs() const {
  return machine_.request.choices.keeps_library_inputs;
}
void Surroundings::note_input_path(const std::string& path) const {
  if (machine_.request.on_input_path) machine_.request.on_input_path(path);
}
const std::optional<std::string>* Surroundings::input_stand_in(const std::string& path) const {
  const auto* overlay = machine_.request.input_overlay;
  return overlay != nullptr && overlay->contains(path) ? &overlay->at(path) : nullptr;
}

const RankChoice& Surroundings::rank() const { return machine_.request.rank; }
bool Surroundings::is_library() const { return machine_.request.is_library(); }
bool Surroundings::threads_overlap() const { return machine_.observers.threads_overlap(); }
std::uint32_t Surroundings::thread() const { return machine_.observers.thread(); }

bool Surroundings::counts_host() const { return machine_.request.counts_host; }

bool Surroundings::is_called_by_program(Value function) const {
  const Function* found = machine_.image.function(function);
  return found == nullptr || is_named_by_program(*found->source);
}

bool Surroundings::is_defined(Value function) const {
  const Function* found = machine_.image.function(function);
  return found != nullptr && found->has_body;
}

std::string Surroundings::source_named(std::string_view name) const {
  namespace path = llvm::sys::path;
  const llvm::Module& module = machine_.image.program().host();
  const auto file_of = [](const llvm::Function* function) {
    const llvm::DISubprogram* place = function != nullptr ? function->getSubprogram() : nullptr;
    return place != nullptr ? place->getFilename() : "";
  };
  const llvm::StringRef main = file_of(module.getFunction("main"));
  for (const llvm::Function& function : module) {
    const llvm::StringRef file = file_of(&function);
    if (!function.hasExternalLinkage() || file.empty() || file == main) continue;
    const llvm::StringRef folder = path::parent_path(file);
    if (path::stem(file) == llvm::StringRef(name) ||
        (path::filename(folder) == llvm::StringRef(name) && folder != path::parent_path(main)))
      return path::filename(file).str();
  }
  return {};
}

void Surroundings::note_looked_up(Value function) {
  Function* found = machine_.image.function(function);
  if (found == nullptr || !found->source->hasAddressTaken()) machine_.image.note_unnamed_callees();
}

bool Surroundings::wants_pointer() const {
  const llvm::Instruction* call = machine_.recorder.here;
  return call != nullptr && call->getType()->isPointerTy();
}

bool Surroundings::note_library_class(Value vtable) {
  if (!vtable.is(Value::Kind::Pointer) || !machine_.image.is_vtable(vtable.object())) return false;
  library_classes_.insert(vtable.object());
  return true;
}

bool Surroundings::has_thread_locals() const { return machine_.image.has_thread_locals(); }

bool Surroundings::is_thread_local(Value pointer) const {
  return pointer.has_object() && machine_.image.is_thread_local(pointer.object());
}

const std::string* Surroundings::given_variable(const std::string& name) const {
  const auto found = machine_.request.environment.find(name);
  return found != machine_.request.environment.end() ? &found->second : nullptr;
}

bool Surroundings::is_unset(const std::string& name) { return machine_.environment.is_unset(name); }

const std::string& Surroundings::program_file() const { return machine_.request.program_file; }

bool Surroundings::is_bare_run() const {
  return machine_.request.choices.rest == InputChoices::Rest::Absent;
}

void Surroundings::note_input_file() { machine_.policy.enter_concrete_mode(); }

std::uint64_t Surroundings::bytes_to_copy(std::uint64_t bytes, CauseId left_out) {
  if (bytes <= tuning::bytes_always_copied) return bytes;
  if (copied_bytes_ + bytes <= tuning::bytes_copied_unasked) {
    copied_bytes_ += bytes;
    return bytes;
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a key is only compared.
  const auto key = reinterpret_cast<LoopPolicy::Key>(machine_.recorder.context());
  if (!machine_.policy.has_fuel(key)) {
    machine_.policy.note_partial_read(key, left_out);
    return tuning::bytes_always_copied;
  }
  const std::uint64_t room = tuning::max_bytes_copied - copied_bytes_;
  const std::uint64_t copied = bytes <= room ? bytes : std::min(room, tuning::max_copied_prefix);
  copied_bytes_ += copied;
  return copied;
}

CauseId Surroundings::unnamed_inputs(CauseId source) {
  std::vector<Cause>& causes = machine_.recorder.footprint.causes;
  const auto [entry, is_new] = unnamed_of_source_.try_emplace(source, causes.size());
  if (is_new) {
    causes.push_back(Cause(causes[source]));
    source_of_unnamed_[entry->second] = source;
  }
  return entry->second;
}

Value Surroundings::name_loaded(State& state, const Instruction& load, Value address, Value value) {
  if (machine_.recorder.kind_of(value.cause()) == Cause::Kind::Loop)
    machine_.policy.note_read(value.cause());
  const auto found = source_of_unnamed_.find(value.cause());
  if (found == source_of_unnamed_.end()) return value;
  const CauseId source = found->second;
  const bool is_number =
      load.source->getType()->isIntegerTy() && load.bits >= 16 && load.bits <= 64;
  if (!is_number || !address.is(Value::Kind::Pointer) || machine_.summaries > 0)
    return Value::unknown(source);
  Recorder& recorder = machine_.recorder;
  const Cause from = recorder.footprint.causes[source];
  const std::uint64_t key = llvm::hash_combine(from.what, recorder.context());
  std::vector<Expr>& earlier = machine_.inputs.by_place[key];
  if (earlier.size() >= tuning::max_inputs_at_one_place) return Value::unknown(source);
  const Range range = Range::of_type(load.bits, true);
  KnownInput input{.key = llvm::hash_combine(key, earlier.size()),
                   .name = name_of_load(*load.source),
                   .origin = from.origin,
                   .range = range};
  earlier.push_back(
      machine_.inputs.read(state.facts, std::move(input), recorder.site(), source, range));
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
