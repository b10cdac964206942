// Finds the place and the names by which a user knows a call.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include "analyzer/program/element_notes.h"
#include "analyzer/program/fortran_statement.h"
#include "analyzer/program/name_part.h"
#include "analyzer/program/notes.h"
#include "analyzer/program/owners.h"
#include "analyzer/program/places.h"
#include "analyzer/program/program_parts.h"
#include "analyzer/support/signatures.h"

namespace vramfit {
namespace {

using notes::Receiver;

/// A request as one frame sees it.
struct View {
  Receiver receiver;
  std::string size_text;
  std::string size_pattern;
  bool in_thin_function = false;
};

std::string name_of(const llvm::Function& function) {
  if (function.hasFnAttribute(notes::name_attribute)) {
    return function.getFnAttribute(notes::name_attribute).getValueAsString().str();
  }
  // An OpenMP region is named after its function, with a suffix.
  const llvm::StringRef symbol = function.getName().split('.').first;
  if (symbol == "__cxx_global_var_init") return "a global initialiser";
  return std::string(without_parameters(llvm::demangle(symbol)));
}

std::string callee_of(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const auto* callee = call ? llvm::dyn_cast<llvm::Function>(call->getCalledOperand()) : nullptr;
  return callee ? name_of(*callee) : "";
}

/// `thrust::sort`, without its inner namespaces and template arguments.
std::optional<std::string> library_callee_of(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  const std::string symbol = callee ? callee->getName().str() : "";
  const auto scope = name_part(symbol, &Demangler::getFunctionDeclContextName);
  const auto name = name_part(symbol, &Demangler::getFunctionBaseName);
  if (!scope || !name) return std::nullopt;
  const llvm::StringRef library = llvm::StringRef(*scope).split("::").first;
  // The methods of `at::Tensor` are its bases'.
  if (scope->starts_with("c10::stand_in")) return "at::" + *name;
  return library.empty() ? *name : library.str() + "::" + *name;
}

/// `text`, made safe to stand beside an operator that binds tighter than those in `weaker`.
std::string as_operand(const std::string& text, llvm::StringRef weaker) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += llvm::StringRef("([").contains(text[i]) - llvm::StringRef(")]").contains(text[i]);
    if (text.compare(i, 2, "->") == 0) {
      ++i;
    } else if (depth == 0 && weaker.contains(text[i])) {
      return "(" + text + ")";
    }
  }
  return text;
}

constexpr llvm::StringLiteral weaker_than_product = "+-<>?&|^/%";

std::string product(const notes::Call& call, std::span<const unsigned> factors,
                    std::string notes::Argument::* form) {
  std::vector<std::string> parts;
  for (const unsigned index : factors) {
    if (index >= call.arguments.size()) return "";
    const std::string& text = call.arguments[index].*form;
    parts.push_back(factors.size() > 1 ? as_operand(text, weaker_than_product) : text);
  }
  return llvm::join(parts, " * ");
}

/// Puts the arguments of `call` in the place of its callee's parameters.
std::string substitute(llvm::StringRef pattern, const notes::Call& call,
                       std::string notes::Argument::* form) {
  std::string result;
  while (notes::has_placeholder(pattern)) {
    const auto [before, marked] = pattern.split('\1');
    const auto [number, after] = marked.split('\2');
    const size_t index = std::stoul(number.str()) + call.first_parameter;
    if (index >= call.arguments.size()) return "";
    const std::string& text = call.arguments[index].*form;
    const bool is_whole = result.empty() && before.empty() && after.empty();
    const bool is_divisor = before.rtrim().ends_with("/") || before.rtrim().ends_with("%");
    result += before;
    result += is_whole ? text : as_operand(text, is_divisor ? "*+-<>?&|^/%" : weaker_than_product);
    pattern = after;
  }
  return result + pattern.str();
}

View view_by_shape(const notes::Call& call, const CallShape& shape) {
  View view{.receiver = call.result,
            .size_text = product(call, shape.sizes, &notes::Argument::text),
            .size_pattern = product(call, shape.sizes, &notes::Argument::pattern),
            .in_thin_function = call.in_thin_function};
  if (shape.receiver) {
    const bool exists = *shape.receiver < call.arguments.size();
    view.receiver = exists ? call.arguments[*shape.receiver].target : Receiver{};
  }
  return view;
}

/// A library made the request, so the roles of the user's arguments follow from their types.
View view_by_types(const notes::Call& call, const CallShape& shape) {
  if (shape.sizes.empty()) {
    return view_by_shape(call, call.first_parameter == 0 ? CallShape{} : shape);
  }
  View view;
  view.in_thin_function = call.in_thin_function;
  if (shape.is_result) {
    view.receiver = call.callee.ends_with("_") ? call.object : call.result;
    if (!call.arguments.empty() && call.arguments[0].text.starts_with('{'))
      view.size_text = call.arguments[0].text;
    return view;
  }
  const auto out = llvm::find_if(call.arguments, [](const auto& a) { return a.receives_pointer; });
  auto count = llvm::find_if(call.arguments, [](const auto& a) { return a.is_integer; });
  // A class around a call that returns its allocation, such as `cl::Buffer`, takes flags before the
  // size.
  for (size_t i = 0; !shape.receiver && i <= shape.sizes[0] && i < call.arguments.size(); ++i) {
    if (call.arguments[i].is_integer) count = call.arguments.begin() + i;
  }
  if (out != call.arguments.end()) {
    view.receiver = out->target;
  } else if (!call.object.name.empty() || call.object.exit != Receiver::Exit::None) {
    view.receiver = call.object;
  } else if (call.result_can_own && count == call.arguments.begin()) {
    view.receiver = call.result;
  } else {
    return view;
  }
  if (count != call.arguments.end()) {
    view.size_text = count->text;
    view.size_pattern = count->pattern;
  }
  return view;
}

View view_from_caller(const View& inner, const notes::Call& call) {
  View view{.receiver = call.result,
            .size_text = substitute(inner.size_pattern, call, &notes::Argument::text),
            .size_pattern = substitute(inner.size_pattern, call, &notes::Argument::pattern),
            .in_thin_function = call.in_thin_function};
  if (inner.receiver.exit == Receiver::Exit::This) view.receiver = call.object;
  if (inner.receiver.exit == Receiver::Exit::Parameter) {
    const size_t index = inner.receiver.parameter + call.first_parameter;
    view.receiver = index < call.arguments.size() ? call.arguments[index].target : Receiver{};
  }
  return view;
}

bool hands_out(const View& view) {
  return view.in_thin_function && view.receiver.exit != Receiver::Exit::None;
}

struct UserFrame {
  const llvm::Instruction* instruction;
  size_t depth;  ///< Zero for the innermost call.
};

/// The C++ overloads of a C API, such as `cudaMalloc<T>`, keep the order of its arguments.
bool keeps_shape(const UserFrame& frame, const notes::Call& call) {
  return frame.depth == 0 || (call.is_global_function && frame.depth < 3);
}

/// Names the site, and moves it outwards past each wrapper.
void name_site(std::span<const llvm::Instruction* const> stack, std::span<const UserFrame> frames,
               const CallShape& shape, Site& site) {
  const std::optional<notes::Call> first = notes::call_at(*frames[0].instruction);
  if (!first) return;
  if (const auto* statement = frames[0].instruction->getMetadata(fortran::statement_metadata)) {
    site.call = llvm::cast<llvm::MDString>(statement->getOperand(0))->getString();
    site.name = first->result.name;
    site.size_text = first->arguments.at(0).text;
    return;
  }
  site.spelling = first->callee;
  const bool is_direct = !shape.is_result && keeps_shape(frames[0], *first);
  View view = is_direct ? view_by_shape(*first, shape) : view_by_types(*first, shape);
  site.name = view.receiver.name;
  site.size_text = view.size_text;
  const bool has_size = !shape.sizes.empty();
  // A library's temporary has no name of its own, so it goes by the call that needs it.
  if (has_size && !is_direct && (site.name.empty() || shape.is_result)) {
    site.call = library_callee_of(*frames[0].instruction).value_or(site.call);
  }
  std::optional<std::string> owner;
  const auto owner_from = [&](const UserFrame& frame) {
    return notes::owner_name(notes::keeper_of(view.receiver),
                             stack.first(stack.size() - 1 - frame.depth));
  };
  size_t i = 1;
  for (; i < frames.size() && hands_out(view); ++i) {
    // A class stands for its one buffer, but a parameter may have other members.
    const notes::Keeper& keeper = view.receiver.keeper;
    if (has_size && !owner && keeper.exit == notes::Exit::Parameter && !keeper.member.empty())
      owner = owner_from(frames[i - 1]);
    if (has_size && !notes::has_placeholder(view.size_pattern)) break;
    const std::optional<notes::Call> call = notes::call_at(*frames[i].instruction);
    if (!call) break;
    if (frames[i].depth == frames[i - 1].depth + 1) {
      // Without a size, only a helper that returns or stores a number it read is looked through.
      if (!has_size && view.receiver.exit == Receiver::Exit::This) return;
      // `options.rows` says more than the caller's name for `options`.
      if (!has_size && site.name.find_first_of(".>") != std::string::npos) return;
      view = view_from_caller(view, *call);
    } else {
      // A library called the wrapper, as `std::make_unique` calls a constructor.
      view = view_by_types(*call, shape);
      view.size_text.clear();
    }
    if (!view.receiver.name.empty()) site.name = view.receiver.name;
    if (!has_size) continue;
    site.where = site.path[i].where;
    site.size_text = view.size_text;
  }
  if (!has_size) return;
  site.owner = owner ? *owner : owner_from(frames[i - 1]);
  if (site.owner == site.name) site.owner.clear();
}

/// Follows the factors of the size outwards, for as long as they are parameters.
unsigned count_sizeofs(std::span<const UserFrame> frames, const CallShape& shape) {
  std::optional<notes::Call> call = notes::call_at(*frames[0].instruction);
  if (!call) return 0;
  std::vector<unsigned> factors = shape.sizes;
  unsigned sizeofs = 0;
  if (!keeps_shape(frames[0], *call)) {
    const auto count = llvm::find_if(call->arguments, [](const auto& a) { return a.is_integer; });
    if (!call->counts_elements || count == call->arguments.end()) return 0;
    factors = {static_cast<unsigned>(count - call->arguments.begin()) - call->first_parameter};
    sizeofs = 1;
  }
  for (size_t i = 1; call; ++i) {
    for (const unsigned factor : std::exchange(factors, {})) {
      if (factor + call->first_parameter >= call->arguments.size()) continue;
      const notes::Argument& argument = call->arguments[factor + call->first_parameter];
      sizeofs += argument.sizeofs;
      llvm::append_range(factors, argument.factors);
    }
    if (factors.empty() || i == frames.size() || frames[i].depth != frames[i - 1].depth + 1) break;
    call = notes::call_at(*frames[i].instruction);
  }
  return sizeofs;
}

/// That of the innermost call which shows one, up to the call that `site` goes by.
std::shared_ptr<const Element> element_at(std::span<const UserFrame> frames, const Site& site) {
  for (size_t i = 0; i < frames.size(); ++i) {
    if (auto element = notes::element_at(*frames[i].instruction)) return element;
    if (site.path[i].where == site.where) break;
  }
  return nullptr;
}

}  // namespace

Location place_of(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  // What the compiler adds has no line of its own; the code before it is the nearest.
  for (const auto* before = instruction.getPrevNode(); before && !(place && place->getLine());
       before = before->getPrevNode()) {
    place = before->getDebugLoc().get();
  }
  if (place && place->getLine() != 0) {
    return {notes::tidy_path(place->getFilename()), place->getLine(), place->getColumn()};
  }
  const llvm::DISubprogram* function = instruction.getFunction()->getSubprogram();
  if (!function || function->getLine() == 0) return {};
  return {notes::tidy_path(function->getFilename()), function->getLine(), 1};
}

std::vector<Location> Program::calls_by_users() const {
  std::vector<Location> places;
  for (const llvm::Function& function : host()) {
    if (!notes::is_users(function)) continue;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::isa<llvm::CallBase>(instruction)) places.push_back(place_of(instruction));
    }
  }
  return places;
}

Site Program::describe(std::span<const llvm::Instruction* const> stack,
                       const CallShape& shape) const {
  Site site;
  if (stack.empty()) return site;
  site.call = callee_of(*stack.back());
  std::vector<UserFrame> frames;
  for (size_t depth = 0; depth < stack.size(); ++depth) {
    const llvm::Instruction* instruction = stack[stack.size() - 1 - depth];
    const llvm::Function& function = *instruction->getFunction();
    // A launch is where `<<<...>>>` is, and not in the stub that Clang makes for it.
    if (function.hasFnAttribute(notes::library_attribute) || kernel(function)) continue;
    Location where = place_of(*instruction);
    if (!parts_->user_files.contains(where.file)) continue;
    site.path.push_back({std::move(where), name_of(function)});
    frames.push_back({instruction, depth});
  }
  if (frames.empty()) {
    site.where = place_of(*stack.back());
    return site;
  }
  site.where = site.path[0].where;
  name_site(stack, frames, shape, site);
  // A library's temporary has no name, and what the call shows is not its type.
  if (shape.sizes.empty() || site.name.empty() || shape.is_result) return site;
  site.element = element_at(frames, site);
  site.sizeofs = count_sizeofs(frames, shape);
  return site;
}

}  // namespace vramfit
