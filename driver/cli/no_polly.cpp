#include <llvm/Plugins/PassPlugin.h>

/// Debian's static Clang asks for this optimiser, which is in a package that vramfit has no use
/// for.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage): LLVM's own name.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder& /*passes*/) {}};
}
