#include "analyzer/exec/code/image.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "analyzer/exec/code/inlining.h"
#include "analyzer/exec/code/reach.h"
#include "analyzer/exec/preparation.h"
#include "analyzer/exec/tuning.h"
#include "analyzer/program/kernel.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/lists.h"
#include "analyzer/support/signatures.h"

namespace vramfit {
namespace {

constexpr llvm::StringLiteral library_function_prefix = "__vramfit_library.";

/// The base of each exception class that the C++ library defines outside its headers.
std::string_view standard_base(llvm::StringRef type) {
  for (const char* logic :
       {"domain_error", "invalid_argument", "length_error", "out_of_range", "future_error"}) {
    if (type.ends_with(logic)) return "_ZTISt11logic_error";
  }
  for (const char* runtime : {"range_error", "flow_error", "system_error", "regex_error"}) {
    if (type.ends_with(runtime)) return "_ZTISt13runtime_error";
  }
  if (type.contains("ios_base7failure") || type.contains("filesystem_error"))
    return "_ZTISt12system_error";
  if (type.ends_with("bad_array_new_length")) return "_ZTISt9bad_alloc";
  return type.starts_with("_ZTISt") && type != "_ZTISt9exception" ? "_ZTISt9exception" : "";
}

std::unique_ptr<Function> preparation_of(const Function& function, ModelLookup find_model) {
  const auto model =
      find_model(std::string(preparation_prefix) + function.symbol, function.signature);
  if (!model) return nullptr;
  auto preparation = std::make_unique<Function>();
  preparation->source = function.source;
  preparation->symbol = function.symbol;
  preparation->signature = function.signature;
  preparation->model = model;
  return preparation;
}

/// The linker numbers a private function whose symbol another file has too: `fill(int) (.2)`.
std::string_view without_link_number(std::string_view signature) {
  return signature.substr(0, signature.find(" (."));
}

}  // namespace

std::string_view short_name(const Function& function) {
  return without_parameters(without_link_number(function.signature));
}

std::string_view parameters_of(const Function& function) {
  return without_link_number(function.signature).substr(short_name(function).size());
}

bool has_failing_status(const llvm::CallBase& call) {
  if (call.arg_size() != 1 || !call.getArgOperand(0)->getType()->isIntegerTy(32)) return true;
  const auto* status = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0));
  return status != nullptr && !status->isZero();
}

ObjectId Image::id_of(const llvm::GlobalValue& global) {
  const auto [entry, is_new] = ids_.try_emplace(&global, globals_.size());
  if (!is_new) return entry->second;
  Global& added = globals_.emplace_back();
  added.source = &global;
  added.shared_by_threads = !global.isThreadLocal();
  if (global.isThreadLocal()) thread_variables_.push_back(entry->second);
  if (const auto* source = llvm::dyn_cast<llvm::Function>(&global)) {
    added.function = std::make_unique<Function>();
    Function& function = *added.function;
    function.source = const_cast<llvm::Function*>(source);
    llvm::StringRef symbol = llvm::GlobalValue::dropLLVMManglingEscape(source->getName());
    symbol.consume_front(library_function_prefix);
    function.symbol = symbol;
    function.signature = llvm::demangle(function.symbol);
    function.has_body = !source->isDeclaration();
    function.is_standard = Program::is_standard(*source);
    function.returns_pointer = source->getReturnType()->isPointerTy();
    function.model = find_model_(function.symbol, function.signature);
    if (function.model && function.has_body && !function.model->replaces_body)
      function.model.reset();
    if (function.has_body) function.preparation = preparation_of(function, find_model_);
  }
  return entry->second;
}

Value Image::constant(const llvm::Constant& constant) {
  if (llvm::isa<llvm::UndefValue>(constant)) return Value::uninitialized();
  if (constant.isNullValue()) return Value::known(0);
  const llvm::Type* type = constant.getType();
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant);
      integer != nullptr && type->isIntegerTy()) {
    return integer->getBitWidth() <= 64 ? Value::known(integer->getZExtValue()) : Value::unknown(0);
  }
  if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(&constant);
      number != nullptr && type->isFloatingPointTy()) {
    const llvm::APInt bits = number->getValue().bitcastToAPInt();
    return bits.getBitWidth() <= 64 ? Value::known(bits.getZExtValue()) : Value::unknown(0);
  }
  if (const auto* cast = llvm::dyn_cast<llvm::ConstantExpr>(&constant);
      cast != nullptr && cast->isCast()) {
    return this->constant(*cast->getOperand(0));
  }
  if (!type->isPointerTy()) return Value::unknown(0);
  const llvm::DataLayout& layout = program_.host().getDataLayout();
  llvm::APInt offset(layout.getIndexTypeSizeInBits(constant.getType()), 0);
  const llvm::Value* base = constant.stripAndAccumulateConstantOffsets(layout, offset, true);
  if (const auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(base)) base = alias->getAliaseeObject();
  if (const auto* global = llvm::dyn_cast_or_null<llvm::GlobalValue>(base))
    return Value::pointer(id_of(*global), offset.getSExtValue());
  return llvm::isa_and_nonnull<llvm::ConstantPointerNull>(base)
             ? Value::known(offset.getZExtValue())
             : Value::unknown(0);
}

std::optional<Value> Image::global(std::string_view symbol) {
  const llvm::GlobalValue* found = program_.host().getNamedValue(symbol);
  return found != nullptr ? std::optional(constant(*found)) : std::nullopt;
}

Value Image::library_function(std::string_view symbol) {
  llvm::Module& module = program_.host();
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(module.getContext()), true);
  auto* function = llvm::cast<llvm::Function>(
      module.getOrInsertFunction((library_function_prefix + symbol).str(), type).getCallee());
  function->addFnAttr(notes::name_attribute, symbol);
  return constant(*function);
}

void Image::note_unnamed_callees() {
  if (std::exchange(has_unnamed_callees_, true)) return;
  reach_by_pattern_.clear();
  gpu_reaches_.clear();
  for (const Global& global : globals_) {
    if (global.function) global.function->reach.reset();
  }
}

ObjectId Image::hidden_variable(std::string_view name, bool for_each_thread) {
  if (const auto found = hidden_.find(name); found != hidden_.end()) return found->second;
  const auto id = static_cast<ObjectId>(globals_.size());
  globals_.emplace_back();
  hidden_.emplace(name, id);
  if (for_each_thread) thread_variables_.push_back(id);
  return id;
}

ObjectId Image::foreign_object(std::string_view name) {
  const ObjectId id = hidden_variable(name, false);
  globals_[id].shared_by_threads = true;
  return id;
}

const std::vector<ObjectId>& Image::exported_variables() {
  if (exported_) return *exported_;
  std::vector<ObjectId>& ids = exported_.emplace();
  for (const llvm::GlobalVariable& variable : program_.host().globals()) {
    const bool is_exported = variable.hasExternalLinkage() || variable.hasCommonLinkage();
    if (is_exported && !variable.isConstant() && !variable.isDeclaration())
      ids.push_back(id_of(variable));
  }
  return ids;
}

bool Image::has_thread_locals() {
  if (!has_thread_locals_) {
    has_thread_locals_ =
        llvm::any_of(program_.host().globals(),
                     [](const llvm::GlobalVariable& variable) { return variable.isThreadLocal(); });
  }
  return *has_thread_locals_;
}

bool Image::is_vtable(ObjectId id) const {
  const llvm::GlobalValue* source = region_of(id) == Region::Global ? globals_[id].source : nullptr;
  return source != nullptr &&
         (source->getName().starts_with("_ZTV") || source->getName().starts_with("_ZTC"));
}

std::vector<Value> Image::by_priority(std::string_view table) {
  const llvm::GlobalVariable* list = program_.host().getNamedGlobal(table);
  if (list == nullptr || !list->hasInitializer()) return {};
  std::multimap<std::uint64_t, Value> sorted;
  for (const llvm::Value* entry : list->getInitializer()->operands()) {
    const auto* fields = llvm::cast<llvm::Constant>(entry);
    sorted.emplace(constant(*fields->getAggregateElement(0U)).bits(),
                   constant(*fields->getAggregateElement(1U)));
  }
  return values_in(sorted);
}

void Image::write_constant(Object& object, std::uint64_t offset, const llvm::Constant& constant,
                           const llvm::DataLayout& layout, Values& values) {
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return;
  llvm::Type* type = constant.getType();
  if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
    const unsigned bytes = data->getElementByteSize();
    for (std::uint64_t i = 0; i < data->getNumElements(); ++i) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, data->getRawDataValues().data() + i * bytes, bytes);
      object.write(offset + i * bytes, bytes, Value::known(bits), values);
    }
  } else if (llvm::isa<llvm::ConstantAggregate>(constant)) {
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0; i < constant.getNumOperands(); ++i) {
      const llvm::Constant& element = *constant.getAggregateElement(i);
      const std::uint64_t at = record != nullptr
                                   ? layout.getStructLayout(record)->getElementOffset(i)
                                   : i * layout.getTypeAllocSize(element.getType());
      write_constant(object, offset + at, element, layout, values);
    }
  } else {
    object.write(offset, layout.getTypeStoreSize(type), this->constant(constant), values);
  }
}

Object Image::initial_contents(ObjectId global, Values& values) {
  const llvm::GlobalValue* source = globals_[global].source;
  if (source == nullptr) return {object_limit, Value::known(0)};
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(source);
  const bool on_gpu = variable != nullptr && Program::lives_on_gpu(*variable);
  if (variable == nullptr || !variable->hasInitializer() || on_gpu) {
    const std::string name = llvm::demangle(source->getName());
    const CauseId cause =
        variable == nullptr
            ? 0
            : values.recorder().cause_at(
                  on_gpu ? Cause::Kind::Gpu : Cause::Kind::Unmodelled,
                  "`" + name +
                      (on_gpu ? "`, which lives on the GPU" : "`, which has no definition"));
    const std::uint64_t bytes =
        on_gpu && variable->hasInitializer()
            ? variable->getDataLayout().getTypeAllocSize(variable->getValueType()).getFixedValue()
            : object_limit;
    Object object(bytes, Value::unknown(cause));
    object.read_only = variable == nullptr || (variable->isConstant() && !on_gpu);
    object.gpu_writable = on_gpu;
    object.blank = true;
    return object;
  }
  const llvm::DataLayout& layout = variable->getParent()->getDataLayout();
  Object object(layout.getTypeAllocSize(variable->getValueType()).getFixedValue(), Value::known(0));
  write_constant(object, 0, *variable->getInitializer(), layout, values);
  object.read_only = variable->isConstant();
  return object;
}

const Code& Image::code(Function& function) {
  if (!function.code) {
    simplify(function, *this);
    function.code = std::make_unique<Code>(lower(*function.source, *this));
  }
  return *function.code;
}

const std::vector<const llvm::Function*>& Image::targets_of(const llvm::CallBase& call) {
  const CallPattern pattern = CallPattern::of(call);
  const auto [entry, is_new] = targets_by_pattern_.try_emplace(pattern);
  if (!is_new) return entry->second;
  for (const llvm::Function& candidate : *call.getModule()) {
    if (pattern.admits(candidate) && (pattern.may_launch || program_.kernel(candidate) == nullptr))
      entry->second.push_back(&candidate);
  }
  return entry->second;
}

bool Image::may_take_memory(const Kernel& kernel) {
  if (kernel.rough.frame.high > default_stack_bytes && !sized_kernels_.contains(&kernel)) {
    if (sized_kernels_.size() == tuning::max_kernels_sized_ahead) return true;
    sized_kernels_.insert(&kernel);
  }
  return kernel.takes_memory();
}

const Reach& Image::reach(Function& function) {
  if (!function.reach) function.reach = reach_of(*this, *function.source);
  return *function.reach;
}

GpuReach Image::gpu_reach(const llvm::Function& function) {
  if (gpu_reaches_.empty()) gpu_reaches_ = gpu_reaches_of(*this);
  return gpu_reaches_.lookup(&function);
}

const Reach& Image::reach(const llvm::CallBase& call) {
  const auto [entry, is_new] = reach_by_pattern_.try_emplace(CallPattern::of(call));
  if (is_new) entry->second = reach_of(*this, call);
  return entry->second;
}

Value Image::type_info(std::string_view symbol) {
  llvm::Module& module = program_.host();
  return constant(
      *module.getOrInsertGlobal(symbol, llvm::PointerType::getUnqual(module.getContext())));
}

bool Image::catches(ObjectId handler, ObjectId type) {
  if (handler == type) return true;
  const auto* info = llvm::dyn_cast_or_null<llvm::GlobalVariable>(globals_[type].source);
  if (info == nullptr) return false;
  if (!info->hasInitializer()) {
    const std::string_view base = standard_base(info->getName());
    return !base.empty() && catches(handler, type_info(base).object());
  }
  return !info->getName().starts_with("_ZTIP") &&
         std::ranges::any_of(info->getInitializer()->operands(), [&](const llvm::Value* field) {
           const auto* base = llvm::dyn_cast<llvm::GlobalVariable>(field);
           return base != nullptr && base->getName().starts_with("_ZTI") &&
                  catches(handler, id_of(*base));
         });
}

}  // namespace vramfit
