#include "analyzer/frontend/command/system_headers.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/support/installation.h"

namespace vramfit {

std::string clang_path() {
  return bundled_headers() ? (installation_prefix() / "bin/clang").string() : VRAMFIT_CLANG;
}

const std::string& clang_headers() {
  static const std::string folder =
      bundled_headers() ? (*bundled_headers() / "clang/include").string() : VRAMFIT_CLANG_HEADERS;
  return folder;
}

std::vector<std::string> system_arguments() {
  std::vector<std::string> words{clang_path(), "--no-default-config",
                                 "--target=x86_64-pc-linux-gnu"};
  const std::optional<FilePath>& bundle = bundled_headers();
  if (!bundle) return words;
  llvm::append_values(words, "--sysroot", *bundle, "-resource-dir", *bundle / "clang");
  for (const char* folder : {"c++", "c++/backward"})
    llvm::append_values(words, "-stdlib++-isystem", *bundle / folder);
  // The machine's other libraries lie among its C library, which the bundled one hides.
  for (const char* folder : {"/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include"})
    llvm::append_values(words, "-idirafter", folder);
  return words;
}

const std::optional<std::string>& gcc_headers() {
  static const std::vector<FilePath> marks =
      glob("/usr/lib/gcc", "x86_64-*linux*/*/include/syslimits.h");
  static const auto folder =
      marks.empty() ? std::nullopt : std::optional(marks.back().parent_path().string());
  return folder;
}

}  // namespace vramfit
