#include "analyzer/frontend/command/clang_command.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/Version.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/frontend/command/predefined_macros.h"
#include "analyzer/frontend/command/system_headers.h"
#include "analyzer/frontend/offload/offload_command.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

using Words = std::vector<std::string>;

std::string built_in(llvm::StringRef name) { return (built_in_folder + name).str(); }

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words cuda_arguments(const Source& source, DevicePass pass) {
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
              clang_headers() + "/cuda_wrappers"};
  if (pass != DevicePass::None) words.emplace_back("--cuda-feature=+ptx88");
  if (source.flags.relocatable) words.emplace_back("-fgpu-rdc");
  words.push_back(fmt::format("-D__VRAMFIT_CUDA_VERSION={}",
                              source.toolkit.major * 1000 + source.toolkit.minor * 10));
  return words;
}

std::string standard_of(const Source& source) {
  const bool is_c = source.language == Language::C;
  const std::string& given = is_c ? source.flags.c_standard : source.flags.cxx_standard;
  if (!given.empty()) return given;
  const unsigned gcc = source.host.family == CompilerFamily::Gcc ? source.host.version.major : 0;
  if (is_c) return gcc >= 15 ? "gnu23" : "gnu17";
  return gcc >= 16 ? "gnu++20" : gcc == 0 || gcc >= 11 ? "gnu++17" : "gnu++14";
}

Words search_arguments(const Source& source) {
  // In the system's own folder, CUDA's headers must not bring the C library's ahead of libstdc++.
  const bool is_shared = llvm::is_contained(source.last_folders, source.cuda_headers.native());
  Words words{is_shared ? "-idirafter" : "-isystem", source.cuda_headers, "-isystem",
              source.cuda_headers / "cccl"};
  // For the headers that stand in for missing ones.
  append(words, {"-idirafter", built_in("")});
  // The stand-ins for Python's hold only what PyTorch's extensions use.
  const auto has = [&](const char* word) { return llvm::StringRef(source.text).contains(word); };
  if (llvm::any_of(std::array{"torch", "ATen/", "at::Tensor"}, has))
    append(words, {"-idirafter", built_in("python")});
  for (const std::string& folder : source.last_folders) append(words, {"-idirafter", folder});
  return words;
}

}  // namespace

Words clang_arguments(const Source& source, DevicePass pass) {
  const Flags& flags = source.flags;
  Words words = system_arguments();
  append(words,
         {"-O0", "-Xclang", "-disable-O0-optnone", "-gline-tables-only",
          "-fdebug-compilation-dir=.", "-fcoverage-compilation-dir=.", "-fno-discard-value-names"});
  // Accept what GCC accepts, and never guess what a broken name meant.
  append(words,
         {"-w", "-Wno-everything", "-Werror=non-pod-varargs", "-fcommon", "-fno-strict-return",
          "-fno-spell-checking", "-ferror-limit=0", "-ftemplate-backtrace-limit=0",
          "-fno-caret-diagnostics", "-fconstexpr-steps=16777216"});
  if (source.language == Language::C) {
    append(words, {"-xc", "-std=" + standard_of(source)});
  } else {
    append(words,
           source.language == Language::Cuda ? cuda_arguments(source, pass) : Words{"-xc++"});
    append(words, {"--driver-mode=g++", "-std=" + standard_of(source)});
  }
  append(words, {"-include", built_in("prelude.inc")});
  if (flags.for_windows) {
    append(words, {"-fdeclspec", "-mms-bitfields", "-include", built_in("windows_prelude.inc"),
                   "-idirafter", built_in("windows")});
  }
  if (flags.openmp) words.emplace_back("-fopenmp=libomp");
  if (pass == DevicePass::None) append(words, offload::arguments_for(flags, source.language));
  append(words, flags.dialect);
  for (const auto& [name, value] : shared_macros(source, pass))
    words.push_back(value ? fmt::format("-D{}={}", name, *value) : "-U" + name);
  append(words, flags.preprocessor);
  append(words, search_arguments(source));
  words.push_back(source.path);
  return words;
}

Words identity_of(const Source& source, DevicePass pass) {
  Words words = clang_arguments(source, pass);
  for (const auto& [name, value] : program_macros(source))
    words.push_back(value ? name + '=' + *value : name);
  append(words, source.system_folders);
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
  const auto require = [&](const char* header, const std::string& package) {
    const auto has_it = [&](const std::string& folder) { return !!files.status(folder + header); };
    if (llvm::none_of(environment.system_folders, has_it)) {
      throw InputError(fmt::format("cannot find the headers of {}", package));
    }
  };
  require("/__clang_cuda_runtime_wrapper.h",
          "Clang in " + clang_headers() + ": install libclang-common-22-dev");
  require("/cstdlib", "the C++ library: install g++, or libstdc++-12-dev");
  return environment;
}

}  // namespace vramfit
