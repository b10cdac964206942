#include "analyzer/frontend/program.h"

#include "analyzer/frontend/notes.h"
#include "analyzer/frontend/program_parts.h"

namespace vramfit {

Program::Program(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

llvm::Module& Program::host() const { return *parts_->host; }

std::span<const Omission> Program::omissions() const { return parts_->omissions; }

std::span<const StaticData> Program::statics() const { return parts_->statics; }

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

}  // namespace vramfit
