#include "analyzer/library/tensor_shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/expr/polynomial.h"
#include "analyzer/expr/witness.h"
#include "analyzer/library/tensor_kinds.h"
#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"

namespace vramfit {
namespace {

using Extent = TensorSpec::Extent;

/// The extents that a function's checks make equal, and their names.
class ExtentClasses {
 public:
  ExtentClasses(const Execution& probe, const TensorSpecs& given, const InputValues& settings)
      : footprint_(probe.footprint) {
    for (const Input& input : footprint_.inputs) taken_.insert(input.name);
    for (const auto& [name, value] : settings) fixed_.insert(name);
    for (const auto& [path, tensor] : given) {
      for (const Extent& extent : tensor.extents) {
        if (const auto* name = std::get_if<std::string>(&extent)) fixed_.insert(*name);
      }
    }
    for (const Expr& each : probe.conditions) {
      const Expr condition = with_optionals(without_wraps(each), footprint_);
      add_condition(condition, condition);
    }
    for (const auto& [input, name] : footprint_.tensor_hints.value_or(TensorHints()).names)
      add_name(input, name);
  }

  [[nodiscard]] Extent resolve(Extent extent) const {
    for (const auto* name = std::get_if<std::string>(&extent);
         name != nullptr && links_.contains(*name); name = std::get_if<std::string>(&extent))
      extent = Extent(links_.at(*name));
    return extent;
  }

  /// Empty unless inputs alone decide it.
  [[nodiscard]] std::string text_of(const Expr& formula) const {
    if (formula.mentions(Symbol::Kind::Unknown) || formula.mentions(Symbol::Kind::Iteration))
      return "";
    std::vector<std::string> names;
    const Expr renamed = rewrite(formula, [&](const Expr& part) -> std::optional<Expr> {
      if (part.op() != Op::Symbol) return std::nullopt;
      const Extent extent = resolve(footprint_.inputs[part.symbol().id].name);
      if (const auto* number = std::get_if<Integer>(&extent)) return *number;
      const auto id = static_cast<std::uint32_t>(
          std::ranges::find(names, std::get<std::string>(extent)) - names.begin());
      if (id == names.size()) names.push_back(std::get<std::string>(extent));
      return Expr({Symbol::Kind::Input, id}, part.range());
    });
    return to_string(renamed, [&](const Symbol& symbol) { return names[symbol.id]; });
  }

 private:
  [[nodiscard]] std::optional<Extent> class_of(const Expr& input) const {
    const origins::Caller* caller = tensor_facet(input, footprint_);
    if (caller == nullptr || caller->facet != origins::Caller::Facet::Extent) return std::nullopt;
    return resolve(footprint_.inputs[input.symbol().id].name);
  }

  /// The user's names and numbers stay.
  bool link(const Extent& from, const Extent& to) {
    const auto* name = std::get_if<std::string>(&from);
    return name != nullptr && from != to && !fixed_.contains(*name) &&
           links_.emplace(*name, to).second;
  }

  /// Takes each equality in `part` without which `condition` cannot hold.
  void add_condition(const Expr& condition, const Expr& part) {
    for (const Expr& operand : part.operands()) add_condition(condition, operand);
    if (part.op() == Op::Zero && rewrite(condition, [&](const Expr& each) {
                                   return each == part ? std::optional(Expr(0)) : std::nullopt;
                                 }) == Expr(0))
      add_equality(Polynomial(part.operands()[0]));
  }

  void add_equality(const Polynomial& sum) {
    const std::optional<Extent> first =
        sum.terms.empty() ? std::nullopt : class_of(sum.terms[0].monomial);
    if (!first) return;
    const Integer factor = sum.terms[0].coefficient;
    if (sum.terms.size() == 1 && sum.constant % factor == 0) link(*first, -sum.constant / factor);
    if (sum.terms.size() != 2 || sum.constant != 0 || sum.terms[1].coefficient != -factor) return;
    const std::optional<Extent> second = class_of(sum.terms[1].monomial);
    if (second && !link(*second, *first)) link(*first, *second);
  }

  void add_name(const Expr& input, const std::string& receiver) {
    const std::string name = receiver.substr(receiver.find_last_of(".>") + 1);
    const std::optional<Extent> extent = class_of(input);
    if (!extent || name.find_first_of("[(*") != std::string::npos || taken_.contains(name) ||
        !link(*extent, name))
      return;
    taken_.insert(name);
    fixed_.insert(name);
  }

  const Footprint& footprint_;
  std::set<std::string> taken_;
  std::set<std::string> fixed_;
  std::map<std::string, Extent> links_;
};

/// Finds the copies on the paths that the chosen tensors do not take.
class CopySearch {
 public:
  CopySearch(const Footprint& footprint, const TensorSpecs& tensors, const ExtentClasses& extents)
      : footprint_(footprint), tensors_(tensors), extents_(extents) {
    for (std::uint32_t id = 0; id < footprint.inputs.size(); ++id) {
      const Expr input({Symbol::Kind::Input, id}, Range());
      const origins::Caller* caller = tensor_facet(input, footprint);
      if (caller == nullptr || !tensors.contains(caller->tensor)) continue;
      if (caller->facet == origins::Caller::Facet::Layout) chosen_.emplace_back(input, 1);
      if (caller->facet == origins::Caller::Facet::Type)
        chosen_.emplace_back(input, tensors.at(caller->tensor).type->code);
    }
  }

  /// `turn` is the last test on the way that the chosen tensors fail.
  void walk(const Events& events, const Expr& turn) {
    for (const Event& event : events) {
      if (const auto* loop = std::get_if<Loop>(&event)) walk(loop->body, turn);
      if (const auto* request = std::get_if<Allocate>(&event))
        add(footprint_.allocations[request->id], turn);
      if (const auto* branch = std::get_if<Branch>(&event)) {
        const Expr usual = at_values(branch->condition, chosen_);
        walk(branch->if_true, usual == Expr(0) ? branch->condition : turn);
        walk(branch->if_false, usual == Expr(1) ? branch->condition : turn);
      }
    }
    if (&events != &footprint_.events) return;
    // A copy that the chosen tensors need as well is among the sizes.
    std::erase_if(found,
                  [this](const HiddenCopy& each) { return usual_.contains(each.size.site.where); });
  }

  std::vector<HiddenCopy> found;

 private:
  void add(const Allocation& request, const Expr& turn) {
    if (!request.is_copy) return;
    const Site& site = footprint_.sites[request.site];
    if (turn.constant()) usual_.insert(site.where);
    const auto is_here = [&](const HiddenCopy& each) { return each.size.site.where == site.where; };
    if (turn.constant() || std::ranges::any_of(found, is_here)) return;
    std::vector<std::string> reasons;
    for (const auto& [input, value] : chosen_) {
      if (!mentions(turn, input)) continue;
      const origins::Caller& caller = *tensor_facet(input, footprint_);
      reasons.push_back(fmt::format("`{}` is not {}", caller.tensor,
                                    caller.facet == origins::Caller::Facet::Layout
                                        ? "contiguous"
                                        : tensors_.at(caller.tensor).type->name));
    }
    found.push_back(
        {{site, request.space, extents_.text_of(at_values(without_wraps(request.bytes), chosen_))},
         fmt::format("{}", fmt::join(reasons, " or "))});
  }

  const Footprint& footprint_;
  const TensorSpecs& tensors_;
  const ExtentClasses& extents_;
  Assignment chosen_;
  std::set<Location> usual_;
};

InputValues dimensions_in(const Footprint& footprint) {
  InputValues dimensions;
  for (const auto& [input, value] : footprint.tensor_hints.value_or(TensorHints()).wanted) {
    if (tensor_facet(input, footprint) == nullptr)
      dimensions[footprint.inputs[input.symbol().id].name] = value;
  }
  return dimensions;
}

/// Whether a value of the type may lead to a tensor, or to an optional that `none` empties.
bool may_hold_tensor(const Program& program, const std::string& type) {
  const Shape& shape = program.shape(type);
  if (shape.kind == Shape::Kind::Pointer || shape.kind == Shape::Kind::Reference)
    return may_hold_tensor(program, shape.element);
  return shape.kind >= Shape::Kind::Array;
}

void check_tensor_names(const Program& program, const Signature& entry, const TensorSpecs& given) {
  std::vector<std::string> names;
  for (const Signature::Parameter& parameter : entry.parameters) {
    if (!may_hold_tensor(program, parameter.type)) continue;
    names.push_back(parameter.name);
    if (parameter.name != "this") continue;
    for (const Shape::Member& member : program.shape(program.shape(parameter.type).element).members)
      names.push_back(member.name);
  }
  for (const auto& [path, tensor] : given) {
    if (std::ranges::count(names, path.substr(0, path.find_first_of(".["))) != 0) continue;
    throw InputError(fmt::format("--tensor: the entry takes no tensor named '{}'{}{}", path,
                                 names.empty() ? "" : "; known: ", fmt::join(names, ", ")));
  }
}

}  // namespace

TensorShapes find_tensor_shapes(const Program& program, ExecutionRequest request,
                                const InputValues& settings) {
  const TensorSpecs given = request.choices.tensors;
  if (given.empty() && !program.has_tensors()) return {};
  Executor executor(program, request.find_model);
  for (const LibraryFunction& function :
       given.empty() ? std::vector<LibraryFunction>() : executor.functions()) {
    if (function.source == &executor.entry(request.entry))
      check_tensor_names(program, function.signature, given);
  }
  request.records_uses = false;
  request.choices.probes_tensors = true;
  request.choices.fixed = settings;
  // Its extents are not known by these names yet.
  std::erase_if(request.choices.fixed, [](const auto& each) { return each.first.ends_with(')'); });
  Execution first = executor.run(request);
  const InputValues dimensions = dimensions_in(first.footprint);
  request.choices.fixed.insert(dimensions.begin(), dimensions.end());
  if (!dimensions.empty()) first = executor.run(request);
  TensorSpecs& tensors = request.choices.tensors;
  tensors.merge(choose_tensor_kinds(first));
  if (tensors.size() == given.size()) return {given, {}, dimensions};

  const Execution probe = Executor(program, request.find_model).run(request);
  const ExtentClasses extents(probe, given, settings);
  CopySearch copies(probe.footprint, tensors, extents);
  copies.walk(probe.footprint.events, 1);
  for (auto& [path, tensor] : tensors)
    tensor.extents =
        mapped(tensor.extents, [&](const Extent& each) { return extents.resolve(each); });
  return {tensors, std::move(copies.found), dimensions};
}

}  // namespace vramfit
