#include "analyzer/exec/observers/host_path.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

#include "analyzer/exec/entry/entry.h"
#include "analyzer/footprint/element.h"
#include "analyzer/program/notes.h"

namespace vramfit {
namespace {

constexpr std::uint64_t least_variable_bytes = 1 << 16;

std::shared_ptr<const Element> element_of(const llvm::Type* type) {
  while (type->isArrayTy()) type = type->getArrayElementType();
  if (!type->isFloatTy() && !type->isDoubleTy() && !type->isIntegerTy()) return nullptr;
  Element element;
  element.bytes = element.data_bytes = type->getScalarSizeInBits() / 8;
  element.scalars = 1;
  element.name = type->isFloatTy()    ? "float"
                 : type->isDoubleTy() ? "double"
                                      : "int" + std::to_string(element.bytes * 8) + "_t";
  return std::make_shared<const Element>(std::move(element));
}

}  // namespace

Focus find_focus(Image& image, const ExecutionRequest& request) {
  const auto find = [&](const std::string& name) {
    return name.empty() ? nullptr : image.function(find_entry(image, name));
  };
  Focus focus{find(request.focus), find(request.replaced)};
  if (focus.function == nullptr || focus.replaced == nullptr) return {focus.function, nullptr};
  const bool is_alike =
      focus.function->source->getFunctionType() == focus.replaced->source->getFunctionType() &&
      parameters_of(*focus.function) == parameters_of(*focus.replaced);
  if (!is_alike) focus.replaced = nullptr;
  return focus;
}

void note_focus_arguments(Machine& machine, const State& state, const Arguments& arguments) {
  for (const llvm::Argument& parameter : machine.focus.function->source->args()) {
    if (parameter.getArgNo() >= arguments.values.size()) break;
    const Value value = Values::resolve(arguments.values[parameter.getArgNo()], state.facts);
    if (!value.is_known() || !parameter.getType()->isIntegerTy()) continue;
    machine.uses.activity.focus_arguments.try_emplace(
        parameter.getName().str(),
        sign_extend(value.bits(), parameter.getType()->getIntegerBitWidth()));
  }
}

AllocationId count_host_block(Machine& machine, State& state, SiteId site, const Expr& bytes) {
  Allocation block;
  block.site = site;
  block.space = Space::Host;
  block.family = Family::Malloc;
  block.bytes = state.facts.bounded(bytes);
  return machine.take(state, std::move(block));
}

void count_host_variables(Machine& machine, State& state, Function& function) {
  Image& image = machine.image;
  const std::vector<ObjectId> reached = image.reach(function).variables;
  for (const llvm::GlobalVariable& variable : image.program().host().globals()) {
    if (!variable.hasAttribute(notes::user_attribute) || variable.isDeclaration() ||
        Program::lives_on_gpu(variable))
      continue;
    const std::uint64_t bytes = variable.getDataLayout().getTypeAllocSize(variable.getValueType());
    if (bytes < least_variable_bytes ||
        !llvm::is_contained(reached, image.constant(variable).object()))
      continue;
    std::vector<Site>& sites = machine.ledger.footprint.sites;
    const std::string qualified = llvm::demangle(variable.getName());
    sites.emplace_back().name = qualified.substr(qualified.rfind(':') + 1);
    sites.back().element = element_of(variable.getValueType());
    count_host_block(machine, state, sites.size() - 1, bytes);
  }
}

}  // namespace vramfit
