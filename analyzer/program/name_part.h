#pragma once

#include <llvm/Demangle/Demangle.h>

#include <memory>
#include <optional>
#include <string>

namespace vramfit {

using Demangler = llvm::ItaniumPartialDemangler;

/// What `part`, such as `&Demangler::getFunctionBaseName`, gives. Empty unless `symbol` is that of
/// a C++ function.
inline std::optional<std::string> name_part(const std::string& symbol,
                                            char* (Demangler::*part)(char*, size_t*) const) {
  Demangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction()) return std::nullopt;
  const std::unique_ptr<char, decltype(&std::free)> text((demangler.*part)(nullptr, nullptr),
                                                         std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

inline bool is_constructor_or_destructor(const std::string& symbol) {
  Demangler demangler;
  return !demangler.partialDemangle(symbol.c_str()) && demangler.isCtorOrDtor();
}

}  // namespace vramfit
