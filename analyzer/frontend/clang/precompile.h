#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/frontend/clang/clang_run.h"

namespace clang {
class CompilerInstance;
class Decl;
}  // namespace clang

namespace vramfit {

/// Each list has its items between newlines.
struct Precompiled {
  std::string header;
  /// Of a prelude: every identifier in it, and every name of a header that it looked for.
  std::string identifiers;
  std::string header_names;
  /// Of a preamble: what `load_declarations` needs.
  std::string user_declarations;
};

/// The text as a precompiled header: a preamble if the invocation asks for one, else a prelude.
/// Empty on any error, and where using the header might not equal reading the text.
std::optional<Precompiled> precompile(const Compilation& compilation);

/// The outermost declarations of user code in the preamble that `compiler` has loaded.
std::vector<clang::Decl*> load_declarations(clang::CompilerInstance& compiler,
                                            llvm::StringRef user_declarations);

/// Whether a preamble has a function, `decl`, that is an error to generate code for. Clang holds
/// back such an error, as for a call to the host in device code, and does not precompile it.
bool had_deferred_error(const clang::Decl* decl);

}  // namespace vramfit
