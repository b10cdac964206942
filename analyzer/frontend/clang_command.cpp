#include "analyzer/frontend/clang_command.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/Version.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/footprint/input_error.h"
#include "analyzer/frontend/file_view.h"

namespace vramfit {
namespace {

using Words = std::vector<std::string>;

std::string built_in(llvm::StringRef name) { return (built_in_folder + name).str(); }

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words cuda_arguments(const Flags& flags, DevicePass pass) {
  // The prelude takes the place of Clang's own search for a toolkit, which needs more than headers.
  Words words{"-xcuda",
              pass == DevicePass::None ? "--cuda-host-only" : "--cuda-device-only",
              "--offload-arch=sm_90",
              "--no-offload-new-driver",
              "-nocudainc",
              "-nocudalib",
              "--cuda-path=" + built_in(""),
              "-fuse-cuid=none",
              "-Xclang",
              "-target-sdk-version=12.9",
              "-Xclang",
              "-fcuda-allow-variadic-functions",
              "-isystem",
              std::string(VRAMFIT_CLANG_HEADERS) + "/cuda_wrappers"};
  if (pass != DevicePass::None) words.emplace_back("--cuda-feature=+ptx88");
  if (flags.relocatable) append(words, {"-fgpu-rdc", "-D__CUDACC_RDC__"});
  if (flags.extended_lambdas) words.emplace_back("-D__CUDACC_EXTENDED_LAMBDA__");
  if (flags.relaxed_constexpr) words.emplace_back("-D__CUDACC_RELAXED_CONSTEXPR__");
  return words;
}

}  // namespace

Words clang_arguments(const Source& source, DevicePass pass) {
  const Flags& flags = source.flags;
  Words words{VRAMFIT_CLANG, "--no-default-config", "--target=x86_64-pc-linux-gnu"};
  append(words,
         {"-O0", "-Xclang", "-disable-O0-optnone", "-gline-tables-only",
          "-fdebug-compilation-dir=.", "-fcoverage-compilation-dir=.", "-fno-discard-value-names"});
  // Accept what GCC accepts, and never guess what a broken name meant.
  append(words, {"-w", "-Wno-everything", "-Werror=non-pod-varargs", "-fcommon",
                 "-fno-strict-return", "-fno-spell-checking", "-ferror-limit=0",
                 "-ftemplate-backtrace-limit=0", "-fno-caret-diagnostics"});
  if (source.language == Language::C) {
    append(words, {"-xc", "-std=" + flags.c_standard});
  } else {
    append(words, source.language == Language::Cuda ? cuda_arguments(flags, pass) : Words{"-xc++"});
    append(words, {"--driver-mode=g++", "-std=" + flags.cxx_standard});
  }
  append(words, {"-include", built_in("prelude.inc")});
  if (flags.for_windows) append(words, {"-include", built_in("windows_prelude.inc")});
  append(words, flags.dialect);
  append(words, flags.preprocessor);
  append(words, {"-isystem", source.cuda_headers, "-isystem", source.cuda_headers / "cccl"});
  // For the headers that stand in for missing ones.
  append(words, {"-idirafter", built_in("")});
  words.push_back(source.path);
  return words;
}

ClangCommand make_command(const Source& source, DevicePass pass, FileView& files) {
  const Words words = clang_arguments(source, pass);
  std::vector<const char*> arguments;
  for (const std::string& word : words) arguments.push_back(word.c_str());
  clang::DiagnosticOptions diagnostic_options;
  clang::TextDiagnosticBuffer diagnostics;
  ClangCommand command;
  clang::CreateInvocationOptions options;
  options.Diags = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
      clang::DiagnosticIDs::create(), diagnostic_options, &diagnostics, false);
  options.VFS = llvm::makeIntrusiveRefCnt<RecordingFileSystem>(files);
  options.CC1Args = &command.words;
  command.invocation = clang::createInvocation(arguments, options);
  if (diagnostics.err_begin() != diagnostics.err_end()) {
    command.invocation.reset();
    command.error = diagnostics.err_begin()->second;
  }
  return command;
}

Source empty_source() {
  Source source;
  source.path = built_in("empty");
  source.cuda_headers = built_in("");
  return source;
}

ClangEnvironment find_environment(FileView& files) {
  Source source = empty_source();
  source.language = Language::Cxx;
  const ClangCommand command = make_command(source, DevicePass::None, files);
  ClangEnvironment environment{
      digest(clang::getClangFullVersion() + llvm::join(command.words, "\n")), {}};
  if (!command.invocation) return environment;
  for (const auto& folder : command.invocation->getHeaderSearchOpts().UserEntries) {
    if (folder.Group != clang::frontend::Angled) environment.system_folders.push_back(folder.Path);
  }
  const auto require = [&](const char* header, const char* package) {
    const auto has_it = [&](const std::string& folder) { return !!files.status(folder + header); };
    if (llvm::none_of(environment.system_folders, has_it)) {
      throw InputError(fmt::format("cannot find the headers of {}", package));
    }
  };
  require("/__clang_cuda_runtime_wrapper.h",
          "Clang in " VRAMFIT_CLANG_HEADERS ": install libclang-common-22-dev");
  require("/cstdlib", "the C++ library: install g++, or libstdc++-12-dev");
  return environment;
}

}  // namespace vramfit
