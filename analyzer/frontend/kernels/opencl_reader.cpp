#include "analyzer/frontend/kernels/opencl_reader.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticBuffer.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "analyzer/frontend/cache/child_processes.h"
#include "analyzer/frontend/command/system_headers.h"
#include "analyzer/program/device_graph.h"
#include "analyzer/program/kernel_survey.h"

namespace vramfit {
namespace {

constexpr ProcessLimits opencl_limits{.processor_time = std::chrono::seconds(30),
                                      .wall_time = std::chrono::seconds(300)};
constexpr const char* opencl_file = "/opencl/program.cl";
constexpr unsigned usual_registers = 255;
/// Where an option or a required work-group size may leave a work-item fewer.
constexpr unsigned fewest_registers = 16;

/// Of a build's options, only the macros and the language decide what the kernels hold.
std::vector<const char*> opencl_arguments(const std::string& options, llvm::StringSaver& saver) {
  llvm::SmallVector<const char*> own;
  llvm::cl::TokenizeGNUCommandLine(
      "-triple nvptx64-nvidia-nvcl -target-cpu sm_75 -x cl -cl-std=CL1.2 -O0 -w -Wno-everything "
      "-fno-caret-diagnostics -finclude-default-header -fdeclare-opencl-builtins -isystem /opencl "
      "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+cl_khr_3d_image_writes "
      "-D__OPENCL_VERSION__=300 -D__NV_CL_C_VERSION=120",
      saver, own);
  std::vector<const char*> arguments(own.begin(), own.end());
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(options, saver, words);
  for (size_t i = 0; i < words.size(); ++i) {
    const llvm::StringRef word = words[i];
    if ((word == "-D" || word == "-U") && i + 1 < words.size()) {
      arguments.push_back(saver.save(word + words[++i]).data());
    } else if (word.size() > 2 &&
               (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-cl-std="))) {
      arguments.push_back(word.data());
    }
  }
  arguments.push_back(opencl_file);
  return arguments;
}

/// Gives bitcode, or the first error. Clang may crash: call it in a child.
TaskResult compile_opencl(const std::string& text, const std::string& options) {
  auto header = llvm::MemoryBuffer::getFile(clang_headers() + "/opencl-c-base.h");
  if (!header) return {false, "Clang's `opencl-c-base.h` is not installed"};
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->addFile("/opencl/opencl-c-base.h", 0, std::move(*header));
  files->addFile(opencl_file, 0, llvm::MemoryBuffer::getMemBuffer(text));

  clang::TextDiagnosticBuffer errors;
  clang::DiagnosticOptions settings;
  clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), settings, &errors, false);
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  const bool is_valid = clang::CompilerInvocation::CreateFromArgs(
      *invocation, opencl_arguments(options, saver), engine);
  clang::CompilerInstance compiler(std::move(invocation));
  compiler.setVirtualFileSystem(files);
  compiler.createDiagnostics(&errors, false);
  llvm::LLVMContext context;
  clang::EmitLLVMOnlyAction action(&context);
  const std::unique_ptr<llvm::Module> module =
      is_valid && compiler.ExecuteAction(action) ? action.takeModule() : nullptr;
  if (!module)
    return {false, errors.err_begin() != errors.err_end() ? errors.err_begin()->second : ""};
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*module, stream);
  return {true, std::move(bitcode)};
}

OpenClProgram survey_opencl(llvm::Module& module, bool limits_registers) {
  OpenClProgram program;
  program.prints = module.getFunction("printf") || module.getFunction("vprintf");
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL && !variable.isConstant())
      program.failure = "has `__global` variables of its own";
  }
  DeviceGraph graph;
  KernelSurvey survey(graph);
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || !function.hasKernelCallingConv()) continue;
    const bool is_limited = limits_registers || function.hasMetadata("reqd_work_group_size");
    const Integer registers =
        register_bytes(function, is_limited ? fewest_registers : usual_registers);
    const KernelSizes sizes = survey.describe(function, registers).rough;
    if (sizes.has_open_stack) program.failure = "has a recursion";
    program.kernels[function.getName().str()] = {sizes.frame.high, sizes.shared.high};
  }
  return program;
}

}  // namespace

const OpenClProgram& OpenClReader::operator()(const std::string& text, const std::string& options) {
  const auto [entry, is_new] = programs_.try_emplace({text, options});
  OpenClProgram& program = entry->second;
  if (!is_new) return program;
  const TaskResult result = run_in_children(1, 1, opencl_limits, [&](size_t) {
                              return compile_opencl(text, options);
                            }).front();
  program.failure = "did not compile (" + (result.succeeded ? "" : result.text) + ")";
  if (!result.succeeded) return program;
  llvm::LLVMContext context;
  const auto module = llvm::expectedToOptional(
      llvm::parseBitcodeFile(llvm::MemoryBufferRef(result.text, ""), context));
  if (module) program = survey_opencl(**module, llvm::StringRef(options).contains("maxrregcount"));
  return program;
}

}  // namespace vramfit
