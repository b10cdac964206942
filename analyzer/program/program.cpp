#include "analyzer/program/program.h"

#include <algorithm>

#include "analyzer/program/notes.h"
#include "analyzer/program/program_parts.h"

namespace vramfit {

Program::Program(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

llvm::Module& Program::host() const { return *parts_->host; }

std::span<const Omission> Program::omissions() const { return parts_->omissions; }

std::span<const std::string> Program::assumptions() const { return parts_->assumptions; }

std::span<const StaticData> Program::statics() const { return parts_->statics; }

const Kernel* Program::kernel(const llvm::Function& stub) const {
  if (stub.getParent() != parts_->host.get()) return nullptr;
  const auto found = parts_->kernels.find(
      std::string_view(stub.getFnAttribute(notes::kernel_attribute).getValueAsString()));
  return found != parts_->kernels.end() ? &found->second : nullptr;
}

std::vector<const Kernel*> Program::kernels() const {
  std::vector<const Kernel*> all;
  for (const auto& [key, kernel] : parts_->kernels) all.push_back(&kernel);
  return all;
}

std::uint64_t Program::code_bytes() const { return parts_->code_bytes; }

bool Program::has_tensors() const {
  return std::ranges::any_of(
      parts_->shapes, [](const auto& each) { return each.second.kind == Shape::Kind::Tensor; });
}

const OpenClProgram& Program::read_opencl(const std::string& text,
                                          const std::string& options) const {
  return parts_->read_opencl(text, options);
}

bool Program::lives_on_gpu(const llvm::GlobalVariable& variable) {
  return variable.hasAttribute(notes::gpu_attribute);
}

bool Program::is_standard(const llvm::Function& function) {
  return function.hasFnAttribute(notes::standard_attribute);
}

std::span<const FieldLayout> Program::layout(std::string_view record) const {
  const auto found = parts_->layouts.find(record);
  if (found == parts_->layouts.end()) return {};
  return found->second;
}

const Shape& Program::shape(std::string_view type) const {
  static const Shape opaque;
  const auto found = parts_->shapes.find(type);
  return found != parts_->shapes.end() ? found->second : opaque;
}

std::vector<std::string> Program::overriders(std::string_view type) const {
  std::vector<std::string> found;
  for (const auto& [name, shape] : parts_->shapes) {
    if (!shape.is_abstract && (name == type || std::ranges::count(shape.primary_bases, type) != 0))
      found.push_back(name);
  }
  return found;
}

std::string Program::missing_header(std::string_view what) const {
  const auto found = parts_->missing_headers.find(what);
  return found != parts_->missing_headers.end() ? found->second : "";
}

}  // namespace vramfit
