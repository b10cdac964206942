#include "analyzer/exec/kernels/device_code.h"

#include <algorithm>

#include "analyzer/exec/kernels/kernel_thread.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

constexpr Integer most_block_threads = 1024;
/// A kernel may launch itself, to a depth that its data decides.
constexpr unsigned deepest_nesting = 4;

void record_overruns(Call& call, const ThreadRun& run, const KernelInputs& inputs) {
  for (const auto& [index, end] : run.overruns) {
    const KernelInputs::Buffer& buffer = inputs.buffers[index];
    const SiteId site = call.site({});
    Footprint& tables = call.tables();
    const auto id = static_cast<AllocationId>(call.gpu().allocation_of(buffer.start) -
                                              tables.allocations.data());
    const bool is_known = std::ranges::any_of(
        tables.overruns, [&](const Overrun& earlier) { return earlier.allocation == id; });
    if (!is_known) tables.overruns.push_back({id, site, end, buffer.bytes.value_or(0)});
  }
}

device_heap::Demand for_host(device_heap::Demand demand, const KernelInputs& inputs) {
  for (Expr* amount :
       {&demand.peak.low, &demand.peak.high, &demand.likely_peak, &demand.kept.low,
        &demand.kept.high, &demand.threads, &demand.each, &demand.leeway, &demand.most_leeway,
        &demand.spoiled, &demand.one_each, &demand.kept_spots, &demand.only_cost, &demand.holes,
        &demand.launch.grid_blocks, &demand.launch.block_threads}) {
    *amount = inputs.for_host(*amount);
  }
  for (HeapBlocks& blocks : demand.launch.blocks) {
    for (Expr* amount : {&blocks.bytes, &blocks.taken, &blocks.kept})
      *amount = inputs.for_host(*amount);
  }
  return demand;
}

device_heap::Demand unknown_demand() { return {{0, endless}, 0, {0, endless}, 0, 0, true}; }

}  // namespace

struct DeviceCode::Result {
  ThreadRun run;
  std::optional<device_heap::Demand> demand;
  Amount held;
};

DeviceCode::DeviceCode(Image& host, bool loads_kernels)
    : host_(host), loads_kernels_(loads_kernels) {}
DeviceCode::~DeviceCode() = default;

const Kernel* DeviceCode::kernel_at(Value stub) const {
  const Function* function = host_.function(stub);
  const Kernel* kernel = function != nullptr ? host_.program().kernel(*function->source) : nullptr;
  if (const auto load = kernel != nullptr && loads_kernels_ ? kernel->load : nullptr) (*load)();
  return kernel;
}

std::uint64_t DeviceCode::code_bytes() const { return host_.program().code_bytes(); }

std::vector<const Kernel*> DeviceCode::kernels() const { return host_.program().kernels(); }

const OpenClProgram& DeviceCode::read_opencl(const std::string& text,
                                             const std::string& options) const {
  return host_.program().read_opencl(text, options);
}

bool DeviceCode::is_worth_running(const KernelLaunch& launch) {
  if (launch.kernel == nullptr || launch.kernel->body == nullptr) return false;
  if (launch.kernel->uses_heap) return true;
  return launch.grid.threads().constant() > 0 &&
         launch.grid.block_threads().range().high <= most_block_threads &&
         other_steps_ < tuning::steps_for_all_other_kernels &&
         looks_[launch.kernel]++ < tuning::runs_of_other_kernel;
}

const DeviceCode::Result* DeviceCode::run(Call& call, const KernelLaunch& launch,
                                          const KernelInputs& inputs) {
  const Kernel& kernel = *launch.kernel;
  std::unique_ptr<Result>& result = results_[{&kernel, launch.question, inputs.key()}];
  const bool is_needed = kernel.uses_heap || launch.question != Question::Heap;
  const std::uint64_t budget =
      nesting_ == 0 ? tuning::steps_for_all_heap_kernels : tuning::steps_for_heap_kernel;
  const auto has_size = [](const KernelInputs::Buffer& buffer) { return buffer.bytes.has_value(); };
  if (result || nesting_ > deepest_nesting ||
      (is_needed ? needed_steps_ >= budget : std::ranges::none_of(inputs.buffers, has_size))) {
    return result.get();
  }
  std::unique_ptr<Image>& image = images_[launch.question];
  if (!image) image = std::make_unique<Image>(host_.program(), launch.find_model);
  result = std::make_unique<Result>();
  result->run = run_kernel_thread(
      *image, kernel, inputs, call.target(),
      is_needed ? tuning::steps_for_heap_kernel : tuning::steps_for_other_kernel, nesting_);
  (is_needed ? needed_steps_ : other_steps_) += result->run.steps + tuning::kernel_run_cost;
  const Footprint& thread = result->run.footprint;
  if (launch.question != Question::Heap) {
    result->held = device_heap::highest_peak(thread, inputs.grid, result->run.notes.held);
  } else if (kernel.uses_heap) {
    result->demand = device_heap::demand_of(
        thread, inputs.grid, launch.resident_blocks.range().high, call.target().device.heap);
    device_heap::add_children(thread, inputs.grid, result->run.notes.children, *result->demand);
  }
  result->run.notes = {};
  result->run.footprint = {};
  return result.get();
}

std::optional<device_heap::Demand> DeviceCode::launch(Call& call, const KernelLaunch& launch,
                                                      CauseId result) {
  const bool uses_heap = launch.kernel != nullptr && launch.kernel->uses_heap;
  std::optional<KernelInputs> inputs;
  if (is_worth_running(launch)) inputs.emplace(call, *launch.kernel, launch.grid, launch.arguments);
  // A kernel that does not use the heap is taken to leave the pointers into it where they are.
  std::vector<std::pair<Value, Value>> staying;
  for (const Value slot : heap_pointer_slots_) {
    const Value held = call.load(slot, 8);
    if (!uses_heap && heap_pointer(held)) staying.emplace_back(slot, held);
  }
  call.gpu().run_launch(launch, result);
  for (const auto& [slot, held] : staying) call.store(slot, held, 8);

  const Result* found = inputs ? run(call, launch, *inputs) : nullptr;
  if (found == nullptr) return uses_heap ? std::optional(unknown_demand()) : std::nullopt;
  record_overruns(call, found->run, *inputs);
  leave_heap_pointers(call, *found, *inputs);
  return found->demand ? std::optional(for_host(*found->demand, *inputs)) : std::nullopt;
}

Amount DeviceCode::most_held(Call& call, const KernelLaunch& launch) {
  const KernelInputs inputs(call, *launch.kernel, launch.grid, launch.arguments);
  const Result* found = run(call, launch, inputs);
  if (found == nullptr) return {0, endless};
  return {inputs.for_host(found->held.low), inputs.for_host(found->held.high)};
}

void DeviceCode::start_thread(const Kernel& kernel, unsigned nesting) {
  running_ = &kernel;
  nesting_ = nesting + 1;
}

const Kernel* DeviceCode::child_at(Value function) const {
  const Function* found = host_.function(function);
  if (found == nullptr) return nullptr;
  const auto child = std::ranges::find(running_->children, found->source, &Kernel::body);
  return child != running_->children.end() ? *child : nullptr;
}

void DeviceCode::launch_child(Call& call, const KernelLaunch& launch) {
  const KernelInputs inputs(call, *launch.kernel, launch.grid, launch.arguments);
  const Result* found = run(call, launch, inputs);
  Allocation marker;
  marker.space = Space::Library;
  marker.bytes = 1;
  std::ignore = call.gpu().allocate(marker, {});
  notes_.children[call.tables().allocations.size() - 1] =
      found != nullptr ? for_host(*found->demand, inputs) : unknown_demand();
}

void DeviceCode::hold(Call& call, const Amount& bytes) {
  Allocation marker;
  marker.bytes = 1;
  const Value held = call.gpu().allocate(marker, {});
  notes_.held[call.tables().allocations.size() - 1] = {call.bounded(bytes.low),
                                                       call.bounded(bytes.high)};
  call.release(held, Family::Device);
}

void DeviceCode::leave_heap_pointers(Call& call, const Result& result, const KernelInputs& inputs) {
  for (const ThreadRun::Slot& slot : result.run.heap_pointers) {
    const std::optional<Value> start =
        slot.buffer ? inputs.buffers[*slot.buffer].start : call.global(slot.variable);
    if (!start) continue;
    const Value address = call.advance(*start, slot.offset);
    call.store(address, Value::unknown(cause_for(call, {slot.origin, slot.certain})), 8);
    if (heap_pointer_slots_.size() < tuning::max_slots_of_pass &&
        !llvm::is_contained(heap_pointer_slots_, address))
      heap_pointer_slots_.push_back(address);
  }
}

CauseId DeviceCode::cause_for(Call& call, const HeapPointer& pointer) {
  for (const auto& [cause, known] : heap_pointers_) {
    if (known.origin == pointer.origin && known.certain == pointer.certain) return cause;
  }
  Footprint& tables = call.tables();
  const auto cause = static_cast<CauseId>(tables.causes.size());
  tables.causes.push_back({Cause::Kind::Gpu, static_cast<SiteId>(tables.sites.size()),
                           "a pointer into the device heap"});
  tables.sites.emplace_back().where = pointer.origin;
  heap_pointers_[cause] = pointer;
  return cause;
}

std::optional<DeviceCode::HeapPointer> DeviceCode::heap_pointer(Value value) const {
  // A comparison with null gives an unknown value a name.
  const bool is_named = value.is(Value::Kind::Formula) && value.expr().op() == Op::Symbol;
  if (!is_named && !value.is(Value::Kind::Unknown)) return std::nullopt;
  const auto found = heap_pointers_.find(is_named ? value.expr().symbol().cause : value.cause());
  return found != heap_pointers_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace vramfit
