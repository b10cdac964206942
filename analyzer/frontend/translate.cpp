#include "analyzer/frontend/translate.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "analyzer/frontend/cache.h"
#include "analyzer/frontend/parse.h"
#include "embedded/preludes.h"

namespace vramfit {
namespace {

using Words = std::vector<std::string>;

/// A folder that exists only in memory.
constexpr const char* built_in_folder = "/vramfit-built-in/";
/// Each round removes the errors that the last one uncovered.
constexpr unsigned round_limit = 40;

std::string built_in(std::string_view name) { return built_in_folder + std::string(name); }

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

Words clang_arguments(const Source& source, const Toolchain& toolchain) {
  const Flags& flags = toolchain.flags;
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
    append(words, source.language == Language::Cuda ? cuda_arguments(flags, source.device_pass)
                                                    : Words{"-xc++"});
    append(words, {"--driver-mode=g++", "-std=" + flags.cxx_standard});
  }
  append(words, {"-include", built_in("prelude.inc")});
  append(words, flags.dialect);
  append(words, flags.preprocessor);
  append(words, {"-isystem", toolchain.cuda_headers, "-isystem", toolchain.cuda_headers / "cccl"});
  words.push_back(source.path.starts_with('-') ? "./" + source.path : source.path);
  return words;
}

struct Command {
  std::shared_ptr<clang::CompilerInvocation> invocation;  ///< Null where Clang refuses the flags.
  Words words;  ///< With all that the driver found in the environment.
  std::string error;
};

Command make_command(const Source& source, const Toolchain& toolchain,
                     llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files) {
  const Words words = clang_arguments(source, toolchain);
  std::vector<const char*> arguments;
  for (const std::string& word : words) arguments.push_back(word.c_str());
  clang::DiagnosticOptions diagnostic_options;
  clang::TextDiagnosticBuffer diagnostics;
  Command command;
  clang::CreateInvocationOptions options;
  options.Diags = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
      clang::DiagnosticIDs::create(), diagnostic_options, &diagnostics, false);
  options.VFS = std::move(files);
  options.CC1Args = &command.words;
  command.invocation = clang::createInvocation(arguments, options);
  if (diagnostics.err_begin() != diagnostics.err_end()) {
    command.invocation.reset();
    command.error = diagnostics.err_begin()->second;
  }
  return command;
}

/// The real files, watched, under the built-in ones.
struct Files {
  llvm::IntrusiveRefCntPtr<RecordingFileSystem> real = new RecordingFileSystem;
  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> memory =
      new llvm::vfs::InMemoryFileSystem;
  llvm::IntrusiveRefCntPtr<llvm::vfs::OverlayFileSystem> all =
      new llvm::vfs::OverlayFileSystem(real);

  Files() {
    all->pushOverlay(memory);
    for (const embedded::File& file : embedded::preludes()) add(file.name, file.content);
    add("empty.cu", "");
  }

  void add(std::string_view name, std::string_view content) const {
    memory->addFile(built_in(name), 0, llvm::MemoryBuffer::getMemBufferCopy(content));
  }
};

/// Parsing the CUDA prelude is half the work for a small file.
void use_precompiled_prelude(clang::CompilerInvocation& invocation, const Toolchain& toolchain,
                             DevicePass pass, const Cache& cache, const Files& files) {
  const Files own_files;
  const Command command =
      make_command({built_in("empty.cu"), Language::Cuda, pass}, toolchain, Files().all);
  std::optional<CacheEntry> entry = cache.find(command.words);
  if (!entry) {
    std::optional<std::string> header = precompile(*command.invocation, own_files.all);
    if (!header) return;
    entry = {std::move(*header), own_files.real->dependencies()};
    cache.store(command.words, *entry);
  }
  files.add("prelude.pch", entry->content);
  files.real->depend_on(entry->dependencies);
  clang::PreprocessorOptions& options = invocation.getPreprocessorOpts();
  options.Includes.clear();
  options.ImplicitPCHInclude = built_in("prelude.pch");
  // The cache has compared contents; Clang would compare times.
  options.DisablePCHOrModuleValidation = clang::DisableValidationForModuleKind::PCH;
}

TaskResult compile_with_repairs(const clang::CompilerInvocation& invocation, DevicePass pass,
                                const Files& files) {
  Repairs repairs;
  std::string error;
  for (unsigned round = 0; round < round_limit; ++round) {
    Attempt attempt = parse(invocation, files.all, pass, repairs);
    if (attempt.bitcode && attempt.is_empty && !repairs.omissions.empty()) break;
    if (attempt.bitcode) return {true, std::move(*attempt.bitcode)};
    if (round == 0 || !attempt.repaired) error = attempt.first_error;
    if (!attempt.repaired) break;
  }
  return {false, error};
}

}  // namespace

TaskResult translate(const Source& source, const Toolchain& toolchain) {
  Command command = make_command(source, toolchain, Files().all);
  if (!command.invocation) return {false, command.error};
  const Files files;
  if (!toolchain.cache_dir)
    return compile_with_repairs(*command.invocation, source.device_pass, files);

  const Cache cache(*toolchain.cache_dir);
  std::error_code ignored;
  command.words.push_back(std::filesystem::current_path(ignored));
  if (source.device_pass == DevicePass::Whole) command.words.emplace_back("whole");
  if (std::optional<CacheEntry> entry = cache.find(command.words)) {
    return {true, std::move(entry->content)};
  }
  // Paths and macros change the prelude, and one that no other program shares does not pay.
  if (source.language == Language::Cuda && toolchain.flags.preprocessor.empty()) {
    use_precompiled_prelude(*command.invocation, toolchain, source.device_pass, cache, files);
  }
  TaskResult result = compile_with_repairs(*command.invocation, source.device_pass, files);
  if (result.succeeded) cache.store(command.words, {result.text, files.real->dependencies()});
  return result;
}

}  // namespace vramfit
