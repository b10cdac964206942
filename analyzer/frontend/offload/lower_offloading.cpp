#include "analyzer/frontend/offload/lower_offloading.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclOpenMP.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "analyzer/frontend/annotate/source_queries.h"
#include "analyzer/frontend/command/source.h"
#include "analyzer/frontend/offload/offload_calls.h"
#include "analyzer/frontend/offload/offload_command.h"
#include "analyzer/frontend/offload/region_survey.h"
#include "analyzer/program/notes.h"

namespace vramfit::offload {
namespace {

using llvm::StringRef;

/// What every call of the runtime is given, in its order.
enum Operand { Count, Bases, Begins, Sizes, Types, Names, Mappers, OperandCount };
using Operands = std::array<llvm::Value*, OperandCount>;

const llvm::Constant* initializer_of(const llvm::Value* value) {
  const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(value);
  return variable && variable->hasInitializer() ? variable->getInitializer() : nullptr;
}

/// Clang describes items as `;text;file;line;column;;`, and places as
/// `;file;function;line;column;;`.
StringRef field_of(const llvm::Value* description, unsigned index) {
  StringRef text;
  if (!description || !llvm::getConstantStringInfo(description, text)) return "";
  for (unsigned i = 0; i <= index; ++i) text = text.split(';').second;
  return text.split(';').first;
}

/// What was stored in a member of a launch's arguments.
llvm::Value* launch_argument(llvm::CallInst& launch, unsigned member) {
  for (llvm::User* user : launch.getArgOperand(5)->users()) {
    auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
    const auto* index = address && address->getNumIndices() == 2
                            ? llvm::dyn_cast<llvm::ConstantInt>(address->getOperand(2))
                            : nullptr;
    if (!index || !index->equalsInt(member) || !address->hasOneUse()) continue;
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(address->user_back()))
      return store->getValueOperand();
  }
  return nullptr;
}

struct Item {
  unsigned index = 0;
  std::uint64_t flags = 0;
  StringRef text;  ///< Empty for the span of a struct that holds the members after it.

  [[nodiscard]] unsigned parent() const { return (flags >> item::parent_shift) - 1; }
};

/// `rows[i]` for `rows[i][0:n]`, and `grid` for the span that holds `grid.n`.
std::string buffer_name(const Item& item, std::span<const Item> all) {
  StringRef name = item.text;
  if (name.empty() && item.index + 1 < all.size()) {
    name = all[item.index + 1].text;
    return name.take_front(name.find_first_of(".-")).str();
  }
  const size_t colon = name.find(':', name.find('['));
  return name.take_front(colon == StringRef::npos ? colon : name.rfind('[', colon)).str();
}

/// One call of the runtime.
class Construct {
 public:
  explicit Construct(llvm::CallInst& call) : call_(call), builder_(&call) {}

  void lower_data(std::string_view function, bool is_deferred) {
    for (unsigned i = 0; i < OperandCount; ++i) operands_[i] = call_.getArgOperand(i + 2);
    if (!read_items(is_deferred ? item::deferred : 0)) return;
    emit(function);
    call_.eraseFromParent();
  }

  void lower_launch() {
    for (unsigned i = 0; i < OperandCount; ++i) operands_[i] = launch_argument(call_, i + 1);
    const auto* options = llvm::dyn_cast_or_null<llvm::ConstantInt>(launch_argument(call_, 9));
    // The region's identity is named `.FUNCTION.region_id`.
    llvm::Function* region = call_.getModule()->getFunction(
        call_.getArgOperand(4)->getName().drop_front().rsplit('.').first);
    if (!options || !region) return;
    if (!read_items(item::of_region | (options->getValue()[0] ? item::deferred : 0))) return;
    note_writes(*region);
    emit(enter_call);
    emit(imply_call);
    call_.replaceAllUsesWith(
        call_model(run_call, "target", builder_.getInt32Ty(),
                   {call_.getArgOperand(1), region, builder_.getInt64(0), builder_.getInt64(0),
                    llvm::Constant::getNullValue(builder_.getPtrTy())}));
    emit(leave_call);
    emit(exit_call);
    call_.eraseFromParent();
  }

 private:
  bool read_items(std::uint64_t more_flags) {
    if (llvm::is_contained(operands_, nullptr)) return false;
    const auto* count = llvm::dyn_cast<llvm::ConstantInt>(operands_[Count]);
    const llvm::Constant* types = initializer_of(operands_[Types]);
    const llvm::Constant* names = initializer_of(operands_[Names]);
    if (!count || (!count->isZero() && (!types || !names))) return false;
    set_place();
    if (!llvm::isa<llvm::ConstantPointerNull>(operands_[Mappers])) {
      const llvm::FunctionCallee dropped = call_.getModule()->getOrInsertFunction(
          dropped_code_function,
          llvm::FunctionType::get(builder_.getVoidTy(), {builder_.getPtrTy()}, true));
      builder_.CreateCall(dropped, builder_.CreateGlobalString("what a `declare mapper` maps"));
    }
    for (unsigned i = 0; i < count->getZExtValue(); ++i) {
      const StringRef text = field_of(names->getAggregateElement(i), 0);
      items_.push_back(
          {i, types->getAggregateElement(i)->getUniqueInteger().getZExtValue() | more_flags,
           text == "unknown" ? "" : text});
    }
    return true;
  }

  /// Clang gives some of these calls no line, and others that of the code before them.
  void set_place() {
    llvm::DISubprogram* scope = call_.getFunction()->getSubprogram();
    const llvm::Constant* place = initializer_of(call_.getArgOperand(0));
    const llvm::Value* text = place ? place->getAggregateElement(4) : nullptr;
    unsigned line = 0;
    unsigned column = 0;
    if (scope && !field_of(text, 2).getAsInteger(10, line) &&
        !field_of(text, 3).getAsInteger(10, column)) {
      builder_.SetCurrentDebugLocation(
          llvm::DILocation::get(call_.getContext(), line, column, scope));
    }
  }

  void note_writes(const llvm::Function& region) {
    const auto is_parameter = [](const Item& each) { return (each.flags & item::parameter) != 0; };
    if (static_cast<size_t>(llvm::count_if(items_, is_parameter)) != region.arg_size()) return;
    const llvm::Argument* parameter = region.arg_begin();
    for (Item& each : items_) {
      if (item::is_member(each.flags))
        each.flags |= items_[each.parent()].flags & (item::unwritten | item::reads_only);
      if (!is_parameter(each)) continue;
      // The region may be given a section's pointer itself, or only the way to it.
      const bool is_variable =
          each.text.empty() || ((each.flags & (item::to | item::from)) != 0 &&
                                each.text.find_first_of("[*.>") == StringRef::npos);
      if (!may_write(*parameter, Depth::Reachable)) {
        each.flags |= item::unwritten | item::reads_only;
      } else if (is_variable && !may_write(*parameter, Depth::Object)) {
        each.flags |= item::unwritten;
      }
      if (each.text.find_first_of(".>") == StringRef::npos && loads_pointer(*parameter))
        each.flags |= item::leads_on;
      ++parameter;
    }
  }

  llvm::CallInst* call_model(std::string_view symbol, StringRef shown, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments) {
    std::vector<llvm::Type*> types;
    for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
    llvm::FunctionCallee callee = call_.getModule()->getOrInsertFunction(
        symbol, llvm::FunctionType::get(result, types, false));
    llvm::cast<llvm::Function>(callee.getCallee())->addFnAttr(notes::name_attribute, shown);
    return builder_.CreateCall(callee, arguments);
  }

  /// A struct's members leave before the struct does.
  void emit(std::string_view function) {
    std::vector<Item> order = items_;
    if (function == exit_call) std::ranges::reverse(order);
    // A private copy is part of the region's frame, but its pointers lead on.
    const bool follows_pointers = function == imply_call || function == leave_call;
    const std::uint64_t unmapped =
        item::literal | item::attaches | (follows_pointers ? 0 : item::is_private);
    for (const Item& each : order) {
      if ((each.flags & unmapped) != 0) continue;
      const auto element = [&](Operand array) {
        return builder_.CreateConstGEP1_32(builder_.getInt64Ty(), operands_[array], each.index);
      };
      llvm::CallInst* call =
          call_model(function, "map", builder_.getVoidTy(),
                     {builder_.CreateLoad(builder_.getInt64Ty(), element(Sizes)),
                      builder_.CreateLoad(builder_.getPtrTy(), element(Begins)), element(Bases),
                      builder_.getInt64(each.flags), call_.getArgOperand(1)});
      notes::Call note;
      note.result.name = buffer_name(each, items_);
      note.arguments.emplace_back();
      notes::attach(*call, note);
    }
  }

  llvm::CallInst& call_;
  llvm::IRBuilder<> builder_;
  Operands operands_{};
  std::vector<Item> items_;
};

std::vector<llvm::CallInst*> calls_of(llvm::Module& module, const std::string& name) {
  std::vector<llvm::CallInst*> calls;
  llvm::Function* function = module.getFunction(name);
  if (!function) return calls;
  for (llvm::User* user : function->users()) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) calls.push_back(call);
  }
  return calls;
}

/// Calls `simpler` with the first `count` arguments wherever `name` is called.
void redirect_calls(llvm::Module& module, const char* name, const char* simpler, unsigned count) {
  for (llvm::CallInst* call : calls_of(module, name)) {
    const llvm::FunctionCallee callee = module.getOrInsertFunction(
        simpler, llvm::FunctionType::get(
                     call->getType(), call->getFunctionType()->params().take_front(count), false));
    const std::vector<llvm::Value*> arguments(call->arg_begin(), call->arg_begin() + count);
    call->replaceAllUsesWith(llvm::IRBuilder<>(call).CreateCall(callee, arguments));
    call->eraseFromParent();
  }
}

llvm::Instruction* first_terminator(llvm::BasicBlock& block) {
  const auto found = llvm::find_if(block, [](const auto& each) { return each.isTerminator(); });
  return found == block.end() ? nullptr : &*found;
}

/// The first block without an end that `branch` leads to.
llvm::BasicBlock* open_block_after(llvm::Instruction& branch) {
  llvm::SetVector<llvm::BasicBlock*> reached;
  reached.insert_range(llvm::successors(&branch));
  for (size_t i = 0; i < reached.size(); ++i) {
    llvm::Instruction* end = first_terminator(*reached[i]);
    if (!end) return reached[i];
    reached.insert_range(llvm::successors(end));
  }
  return nullptr;
}

/// Where a clause of `target data` has a branch, as in `a[0:n ? n : 1]` or a call that may throw,
/// Clang 22 goes on writing in the block before that branch. This moves that code to its place.
void mend_blocks(llvm::Function& function) {
  for (llvm::BasicBlock& start : function) {
    for (llvm::BasicBlock* block = &start; block;) {
      llvm::Instruction* branch = first_terminator(*block);
      llvm::BasicBlock* open =
          branch && branch->getNextNode() ? open_block_after(*branch) : nullptr;
      if (open) {
        open->splice(open->end(), block, std::next(branch->getIterator()), block->end());
        for (llvm::Instruction& moved : *open) {
          if (!moved.isTerminator()) continue;
          for (llvm::BasicBlock* next : llvm::successors(&moved))
            next->replacePhiUsesWith(block, open);
        }
      }
      block = open;
    }
  }
  // Without a body it may take any amount, whereas a broken module cannot be read at all.
  if (!llvm::verifyFunction(function)) return;
  function.deleteBody();
  function.setComdat(nullptr);
}

void lower_constructs(llvm::Module& module) {
  llvm::SetVector<llvm::Function*> with_data_regions;
  for (llvm::CallInst* call : calls_of(module, "__tgt_target_data_begin_mapper"))
    with_data_regions.insert(call->getFunction());
  for (llvm::Function* function : with_data_regions) mend_blocks(*function);
  for (const auto& [name, function] : {std::pair("begin", enter_call), std::pair("end", exit_call),
                                       std::pair("update", update_call)}) {
    const std::string stem = std::string("__tgt_target_data_") + name;
    for (llvm::CallInst* call : calls_of(module, stem + "_mapper"))
      Construct(*call).lower_data(function, false);
    for (llvm::CallInst* call : calls_of(module, stem + "_nowait_mapper"))
      Construct(*call).lower_data(function, true);
  }
  for (llvm::CallInst* call : calls_of(module, "__tgt_target_kernel"))
    Construct(*call).lower_launch();
  // A task runs where it is made, which keeps to any `depend` clause.
  redirect_calls(module, "__kmpc_omp_target_task_alloc", "__kmpc_omp_task_alloc", 6);
  redirect_calls(module, "__kmpc_omp_task_with_deps", "__kmpc_omp_task", 3);
  for (llvm::CallInst* call : calls_of(module, "__kmpc_omp_taskwait")) {
    llvm::IRBuilder<> builder(call);
    builder.CreateCall(module.getOrInsertFunction(wait_call, builder.getVoidTy()));
  }
}

void add_mark(llvm::Module& module, StringRef name) {
  if (module.getNamedGlobal(name)) return;
  llvm::Type* type = llvm::Type::getInt8Ty(module.getContext());
  module.insertGlobalVariable(new llvm::GlobalVariable(
      type, true, llvm::GlobalValue::WeakAnyLinkage, llvm::Constant::getNullValue(type), name));
}

bool requires_unified_memory(const clang::Decl& decl) {
  const auto* directive = llvm::dyn_cast<clang::OMPRequiresDecl>(&decl);
  return directive && llvm::any_of(directive->clauselists(), [](const clang::OMPClause* clause) {
           return llvm::isa<clang::OMPUnifiedSharedMemoryClause>(clause);
         });
}

/// One that is only linked takes memory where it is mapped.
bool is_resident(const clang::VarDecl& variable) {
  const auto kind = clang::OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(&variable);
  return kind && *kind != clang::OMPDeclareTargetDeclAttr::MT_Link && variable.hasGlobalStorage() &&
         !variable.isTemplated() && !variable.getType()->isIncompleteType() &&
         variable.isThisDeclarationADefinition() != clang::VarDecl::DeclarationOnly;
}

/// Statics count in every run, so one that may stay on the host cannot be among them.
void note_doubtful_resident(llvm::Module& module, const StaticData& data) {
  // Smaller ones are part of what the runtime is allowed for itself.
  constexpr std::uint64_t most_small_bytes = 1 << 20;
  if (data.bytes <= most_small_bytes) return;
  notes::add_omission(module, {data.where, "whether GCC has an offload compiler for `" + data.name +
                                               "`, which `-foffload` would say"});
}

void note_residents(std::span<clang::Decl* const> declarations, clang::CodeGenerator& generator,
                    bool is_in_doubt) {
  llvm::Module& module = *generator.GetModule();
  std::vector<llvm::Constant*> addresses;
  for (const clang::Decl* decl : declarations) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(decl);
    if (!variable || !is_resident(*variable)) continue;
    // A constant that nothing addresses is folded away.
    llvm::GlobalVariable* global = module.getNamedGlobal(generator.GetMangledName(variable));
    if (!global) continue;
    addresses.push_back(global);
    global->addAttribute(resident_attribute);
    const std::string owner = global->hasLocalLinkage() ? module.getSourceFileName() : "";
    const StaticData data{
        StaticData::Kind::Device, variable->getNameAsString(),
        location_of(variable->getLocation(), variable->getASTContext().getSourceManager()),
        module.getDataLayout().getTypeAllocSize(global->getValueType())};
    if (is_in_doubt) {
      note_doubtful_resident(module, data);
    } else {
      notes::add_static(module, data, global->getName().str() + " in " + owner);
    }
  }
  if (addresses.empty()) return;
  auto* type = llvm::ArrayType::get(addresses[0]->getType(), addresses.size());
  module.insertGlobalVariable(
      new llvm::GlobalVariable(type, true, llvm::GlobalValue::AppendingLinkage,
                               llvm::ConstantArray::get(type, addresses), resident_table));
}

}  // namespace

void lower_offloading(const Source& source, std::span<clang::Decl* const> user_declarations,
                      clang::CodeGenerator& generator) {
  const std::vector<std::string> marks = marks_of(source.flags, source.language);
  if (marks.empty()) return;
  llvm::Module& module = *generator.GetModule();
  for (const std::string& mark : marks) add_mark(module, mark);
  for (const clang::Decl* decl : user_declarations) {
    if (!requires_unified_memory(*decl)) continue;
    add_mark(module, unified_mark);
    notes::add_omission(module,
                        {location_of(decl->getLocation(), decl->getASTContext().getSourceManager()),
                         "what `unified_shared_memory` moves to the GPU"});
  }
  note_residents(user_declarations, generator, source.flags.offload_in_doubt);
  lower_constructs(module);
}

}  // namespace vramfit::offload
