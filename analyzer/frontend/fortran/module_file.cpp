#include "analyzer/frontend/fortran/module_file.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace vramfit::fortran {
namespace {

StringRef declared_name(StringRef line) {
  return line.split("::").second.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
}

/// The derived type that is open after `line`, given the one before it.
StringRef open_type(StringRef line, StringRef type) {
  if (line.starts_with("type::") || line.starts_with("type,")) return declared_name(line);
  return line == "end type" ? "" : type;
}

/// FNV-1a.
std::uint64_t checksum(StringRef text) {
  std::uint64_t sum = 0xCBF2'9CE4'8422'2325;
  for (const unsigned char byte : text) sum = (sum ^ byte) * 0x100'0000'01B3;
  return sum;
}

}  // namespace

std::string readable_module(StringRef written) {
  const auto [header, rest] = written.split('\n');
  std::string text;
  size_t last_line = 0;
  StringRef type;
  for (StringRef line : llvm::split(rest.rtrim('\n'), '\n')) {
    // The checksums of the modules that it needs may have changed too.
    if (line.starts_with("!need$") && line.contains(" n ")) continue;
    type = open_type(line, type);
    if (!type.empty() && line.consume_front("attributes(")) {
      text.insert(std::min(text.find("::", last_line), text.size()),
                  "," + line.split(')').first.str());
      continue;
    }
    last_line = text.size();
    text += line.str() + '\n';
  }
  return fmt::format("{}:{:016x}\n{}", header.split(':').first.str(), checksum(text), text);
}

void note_components(StringRef module, std::map<std::string, Memory>& components) {
  StringRef type;
  for (const StringRef line : llvm::split(module, '\n')) {
    type = open_type(line, type);
    const bool is_pinned = line.contains(",pinned::");
    if (!type.empty() && (is_pinned || line.contains(",managed::")))
      components[(type + "%" + declared_name(line)).str()] =
          is_pinned ? Memory::Pinned : Memory::Managed;
  }
}

}  // namespace vramfit::fortran
