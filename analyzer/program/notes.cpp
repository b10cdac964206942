#include "analyzer/program/notes.h"

#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

#include <filesystem>

#include "analyzer/program/element_notes.h"
#include "analyzer/program/program_parts.h"

namespace vramfit::notes {
namespace {

constexpr llvm::StringLiteral call_kind = "vramfit.call";
constexpr llvm::StringLiteral element_kind = "vramfit.element";
constexpr llvm::StringLiteral signature_kind = "vramfit.signature";
constexpr llvm::StringLiteral shape_table = "vramfit.shapes";
constexpr llvm::StringLiteral missing_header_table = "vramfit.missing_headers";
constexpr llvm::StringLiteral omission_table = "vramfit.omissions";
constexpr llvm::StringLiteral static_table = "vramfit.statics";
constexpr llvm::StringLiteral field_table = "vramfit.fields";
constexpr llvm::StringLiteral device_pass_table = "vramfit.device_pass";
constexpr llvm::StringLiteral device_error_table = "vramfit.device_errors";
constexpr llvm::StringLiteral user_file_table = "vramfit.user_files";
constexpr llvm::StringLiteral export_table = "vramfit.exports";

// Each record lists its fields once, for both directions.
auto fields(Location& v) { return std::tie(v.file, v.line, v.column); }
auto fields(Omission& v) { return std::tie(v.where, v.what, v.chooses_code); }
auto fields(StaticData& v) { return std::tie(v.kind, v.name, v.where, v.bytes, v.module); }
auto fields(DeviceError& v) { return std::tie(v.function, v.error); }
auto fields(FieldLayout& v) { return std::tie(v.name, v.offset, v.bytes); }
auto fields(Keeper& v) { return std::tie(v.name, v.exit, v.parameter, v.member, v.is_pointer); }
auto fields(Receiver& v) { return std::tie(v.name, v.exit, v.parameter, v.keeper); }
auto fields(Argument& v) {
  return std::tie(v.text, v.pattern, v.target, v.is_integer, v.receives_pointer, v.sizeofs,
                  v.factors);
}
auto fields(Element& v) {
  return std::tie(v.name, v.where, v.bytes, v.data_bytes, v.scalars, v.holds_pointers,
                  v.tighter_order, v.tighter_bytes, v.sized_as, v.sized_as_bytes);
}
auto fields(Call& v) {
  return std::tie(v.callee, v.arguments, v.result, v.object, v.first_parameter,
                  v.is_global_function, v.result_can_own, v.in_thin_function, v.counts_elements);
}
auto fields(Shape::Member& v) { return std::tie(v.name, v.type, v.offset, v.is_closed, v.uses); }
auto fields(Shape& v) {
  return std::tie(v.kind, v.bytes, v.element, v.count, v.least, v.most, v.members, v.is_users,
                  v.is_abstract, v.virtuals, v.primary_bases);
}
auto fields(Signature::Parameter& v) { return std::tie(v.name, v.type); }
auto fields(Signature& v) {
  return std::tie(v.name, v.role, v.parameters, v.result, v.is_public, v.is_inline,
                  v.is_in_main_file);
}
template <typename T>
auto fields(std::pair<std::string, T>& v) {
  return std::tie(v.first, v.second);
}

template <typename T>
llvm::Metadata* encode(llvm::LLVMContext& context, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return llvm::MDString::get(context, value);
  } else if constexpr (std::is_scalar_v<T>) {
    return llvm::MDString::get(context, std::to_string(static_cast<std::uint64_t>(value)));
  } else {
    std::vector<llvm::Metadata*> parts;
    const auto add = [&](const auto&... part) { (parts.push_back(encode(context, part)), ...); };
    if constexpr (requires { value.size(); }) {
      for (const auto& element : value) add(element);
    } else {
      T copy = value;
      std::apply(add, fields(copy));
    }
    return llvm::MDTuple::get(context, parts);
  }
}

template <typename T>
void decode(const llvm::Metadata* node, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = llvm::cast<llvm::MDString>(node)->getString();
  } else if constexpr (std::is_scalar_v<T>) {
    value = static_cast<T>(std::stoull(llvm::cast<llvm::MDString>(node)->getString().str()));
  } else {
    const auto parts = llvm::cast<llvm::MDNode>(node)->operands();
    if constexpr (requires { value.size(); }) {
      for (const llvm::MDOperand& part : parts) decode(part.get(), value.emplace_back());
    } else {
      size_t i = 0;
      std::apply([&](auto&... field) { (decode(parts[i++].get(), field), ...); }, fields(value));
    }
  }
}

template <typename T>
void add_row(llvm::Module& module, llvm::StringRef table, const T& row) {
  module.getOrInsertNamedMetadata(table)->addOperand(
      llvm::MDTuple::get(module.getContext(), encode(module.getContext(), row)));
}

template <typename T>
std::vector<T> rows(const llvm::Module& module, llvm::StringRef table) {
  std::vector<T> result;
  std::set<const llvm::MDNode*> seen;
  if (const llvm::NamedMDNode* node = module.getNamedMetadata(table)) {
    for (const llvm::MDNode* row : node->operands()) {
      if (seen.insert(row).second) decode(row->getOperand(0).get(), result.emplace_back());
    }
  }
  return result;
}

}  // namespace

std::string placeholder(unsigned parameter) { return '\1' + std::to_string(parameter) + '\2'; }

bool has_placeholder(llvm::StringRef pattern) { return pattern.contains('\1'); }

std::string tidy_path(llvm::StringRef path) {
  return std::filesystem::path(path.str()).lexically_normal();
}

bool is_users(const llvm::Function& function) {
  return function.hasFnAttribute(name_attribute) && !function.hasFnAttribute(library_attribute);
}

void attach(llvm::Instruction& instruction, const Call& call) {
  instruction.setMetadata(call_kind,
                          llvm::cast<llvm::MDNode>(encode(instruction.getContext(), call)));
}

std::optional<Call> call_at(const llvm::Instruction& instruction) {
  const llvm::MDNode* node = instruction.getMetadata(call_kind);
  if (!node) return std::nullopt;
  Call call;
  decode(node, call);
  return call;
}

void attach(llvm::Instruction& instruction, const Element& element) {
  instruction.setMetadata(element_kind,
                          llvm::cast<llvm::MDNode>(encode(instruction.getContext(), element)));
}

std::shared_ptr<const Element> element_at(const llvm::Instruction& instruction) {
  const llvm::MDNode* node = instruction.getMetadata(element_kind);
  if (!node) return nullptr;
  auto element = std::make_shared<Element>();
  decode(node, *element);
  return element;
}

void attach(llvm::Function& function, const Signature& signature) {
  function.setMetadata(signature_kind,
                       llvm::cast<llvm::MDNode>(encode(function.getContext(), signature)));
}

std::optional<Signature> signature_of(const llvm::Function& function) {
  const llvm::MDNode* node = function.getMetadata(signature_kind);
  if (!node) return std::nullopt;
  Signature signature;
  decode(node, signature);
  return signature;
}

void add_shape(llvm::Module& module, const std::string& type, const Shape& shape) {
  add_row(module, shape_table, std::pair(type, shape));
}

void add_missing_header(llvm::Module& module, const std::string& what, const std::string& header) {
  add_row(module, missing_header_table, std::pair(what, header));
}

void add_omission(llvm::Module& module, const Omission& omission) {
  add_row(module, omission_table, omission);
}

void add_static(llvm::Module& module, const StaticData& data, const std::string& identity) {
  add_row(module, static_table, std::pair(identity, data));
}

void add_field(llvm::Module& module, const std::string& record, const FieldLayout& field) {
  add_row(module, field_table, std::pair(record, field));
}

void add_device_error(llvm::Module& module, const DeviceError& error) {
  add_row(module, device_error_table, error);
}

std::vector<DeviceError> device_errors_of(const llvm::Module& module) {
  return rows<DeviceError>(module, device_error_table);
}

void add_export(llvm::Function& function) {
  function.getParent()
      ->getOrInsertNamedMetadata(export_table)
      ->addOperand(
          llvm::MDNode::get(function.getContext(), {llvm::ValueAsMetadata::get(&function)}));
}

std::vector<const llvm::Function*> exports_of(const llvm::Module& module) {
  std::vector<const llvm::Function*> functions;
  const llvm::NamedMDNode* table = module.getNamedMetadata(export_table);
  for (unsigned i = 0; table != nullptr && i < table->getNumOperands(); ++i) {
    if (const auto* function =
            llvm::mdconst::dyn_extract_or_null<llvm::Function>(table->getOperand(i)->getOperand(0)))
      functions.push_back(function);
  }
  return functions;
}

void add_user_file(llvm::Module& module, const std::string& path) {
  add_row(module, user_file_table, path);
}

void add_device_pass(llvm::Module& module, DevicePass pass) {
  add_row(module, device_pass_table, pass);
}

DevicePass device_pass_of(const llvm::Module& module) {
  const auto passes = rows<DevicePass>(module, device_pass_table);
  return passes.empty() ? DevicePass::None : passes.front();
}

void read_tables(Program::Parts& parts) {
  const llvm::Module& module = *parts.host;
  parts.omissions = rows<Omission>(module, omission_table);
  // Whatever else device code loses is marked in the kernels that need it.
  for (const std::unique_ptr<llvm::Module>& device : parts.devices) {
    for (Omission& omission : rows<Omission>(*device, omission_table)) {
      const auto is_same = [&](const Omission& other) { return other.where == omission.where; };
      if (omission.chooses_code && llvm::none_of(parts.omissions, is_same))
        parts.omissions.push_back(std::move(omission));
    }
  }
  std::set<std::string> identities;
  for (auto& [identity, data] : rows<std::pair<std::string, StaticData>>(module, static_table)) {
    if (identities.insert(identity).second) parts.statics.push_back(std::move(data));
  }
  for (auto& [record, field] : rows<std::pair<std::string, FieldLayout>>(module, field_table)) {
    parts.layouts[record].push_back(std::move(field));
  }
  for (auto& [type, shape] : rows<std::pair<std::string, Shape>>(module, shape_table)) {
    // Only the file that defines a class's functions knows all the uses of its members.
    const bool knows_uses = std::ranges::any_of(shape.members, &Shape::Member::is_closed);
    if (knows_uses || !parts.shapes.contains(type)) parts.shapes[type] = std::move(shape);
  }
  for (auto& row : rows<std::pair<std::string, std::string>>(module, missing_header_table))
    parts.missing_headers.insert(std::move(row));
  for (std::string& path : rows<std::string>(module, user_file_table)) {
    parts.user_files.insert(std::move(path));
  }
}

}  // namespace vramfit::notes
