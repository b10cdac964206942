#include "analyzer/frontend/command/predefined_macros.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <array>

#include "analyzer/frontend/command/architectures.h"

namespace vramfit {
namespace {

using Family = CompilerFamily;
using std::to_string;

bool is_built_by_nvcc(const Source& source) {
  const Family driver = source.flags.driver;
  if (driver == Family::Nvcc || driver == Family::NvccWrapper) return true;
  return source.language == Language::Cuda &&
         !(source.host.family == Family::Clang && source.flags.host_compiler == source.compiler);
}

void add_device_macros(const Source& source, Macros& macros) {
  const auto [number, suffix] = device_architecture(source);
  macros["__CUDA_ARCH__"] = to_string(number * 10);
  if (suffix == 'a') macros[fmt::format("__CUDA_ARCH_FEAT_SM{}_ALL", number)] = "1";
  if (!is_built_by_nvcc(source)) return;
  macros["CUDA_DOUBLE_MATH_FUNCTIONS"] = "1";
  if (source.toolkit < Version{12, 9}) return;
  if (suffix == 'a') macros["__CUDA_ARCH_SPECIFIC__"] = to_string(number * 10);
  if (suffix != 0) macros["__CUDA_ARCH_FAMILY_SPECIFIC__"] = to_string(number * 10);
}

void add_version(Macros& macros, std::array<const char*, 3> names, const Version& version) {
  macros[names[0]] = to_string(version.major);
  macros[names[1]] = to_string(version.minor);
  macros[names[2]] = to_string(version.patch);
}

/// Clang offers these features of later standards as extensions, and says so; GCC does not.
void hide_later_features(const Source& source, Macros& macros) {
  const auto year = llvm::StringRef(source.flags.cxx_standard).split("++").second;
  if (llvm::is_contained({"23", "2b", "26", "2c"}, year)) return;
  for (const char* name :
       {"__cpp_deleted_function", "__cpp_named_character_escapes", "__cpp_pack_indexing",
        "__cpp_placeholder_variables", "__cpp_static_call_operator", "__cpp_trivial_relocatability",
        "__cpp_variadic_friend", "__cpp_modules"}) {
    macros[name] = std::nullopt;
  }
}

void add_gcc(const Source& source, const Version& version, Macros& macros) {
  for (const char* name : {"__clang__", "__clang_major__", "__clang_minor__",
                           "__clang_patchlevel__", "__clang_version__", "__llvm__"}) {
    macros[name] = std::nullopt;
  }
  add_version(macros, {"__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"}, version);
  macros["__VERSION__"] = fmt::format("\"{}\"", to_string(version));
  // Distributions build GCC to make position-independent programs.
  for (const char* name : {"__PIC__", "__pic__", "__PIE__", "__pie__"}) macros.emplace(name, "2");
  if (source.flags.openmp) {
    macros["_OPENMP"] = "201511";
    macros["_REENTRANT"] = "1";
  }
  if (source.language == Language::C) return;
  macros["__GNUG__"] = to_string(version.major);
  hide_later_features(source, macros);
}

/// Those of Visual Studio 2022, which nvcc needs on Windows, and those that its projects add.
void add_windows(const Source& source, Macros& macros) {
  add_gcc(source, {}, macros);
  for (const char* name : {"__GNUC__",
                           "__GNUC_MINOR__",
                           "__GNUC_PATCHLEVEL__",
                           "__GNUG__",
                           "__VERSION__",
                           "__linux__",
                           "__linux",
                           "linux",
                           "__gnu_linux__",
                           "__unix__",
                           "__unix",
                           "unix",
                           "__ELF__",
                           "__LP64__",
                           "_LP64",
                           "__x86_64__",
                           "__x86_64",
                           "__amd64__",
                           "__amd64",
                           "__SIZEOF_INT128__"}) {
    macros[name] = std::nullopt;
  }
  for (const char* name : {"_WIN32", "_WIN64", "WIN32", "WIN64"}) macros[name] = "1";
  macros["_M_X64"] = macros["_M_AMD64"] = "100";
  macros["_MSC_VER"] = "1940";
  macros["_MSC_FULL_VER"] = "194033811";
  macros["__SIZEOF_LONG__"] = "4";
  if (source.language == Language::C) return;
  const auto year = llvm::StringRef(source.flags.cxx_standard).split("++").second;
  const bool is_early = llvm::is_contained({"11", "14"}, year);
  macros["_MSVC_LANG"] = is_early ? "201402L" : year.starts_with("2") ? "202002L" : "201703L";
}

void add_host_compiler(const Source& source, Macros& macros) {
  if (source.flags.for_windows) return add_windows(source, macros);
  const auto [family, version] = source.host;
  if (family == Family::Gcc) return add_gcc(source, version, macros);
  if (family == Family::Clang)
    return add_version(macros, {"__clang_major__", "__clang_minor__", "__clang_patchlevel__"},
                       version);
  if (family == Family::IntelLlvm) {
    macros["__INTEL_LLVM_COMPILER"] =
        to_string(version.major * 10000 + version.minor * 100 + version.patch);
    return;
  }
  // The rest pass for the GCC whose library they use.
  add_gcc(source, {_GLIBCXX_RELEASE, 1, 0}, macros);
  if (family == Family::Intel) {
    macros["__INTEL_COMPILER"] = macros["__ICC"] = to_string(std::min(version.major, 2021U));
  } else {
    macros["__NVCOMPILER"] = macros["__PGI"] = "1";
    add_version(macros,
                {"__NVCOMPILER_MAJOR__", "__NVCOMPILER_MINOR__", "__NVCOMPILER_PATCHLEVEL__"},
                version);
  }
}

}  // namespace

Macros shared_macros(const Source& source, DevicePass pass) {
  const Flags& flags = source.flags;
  Macros macros;
  const auto define_if = [&](bool holds, const char* name) {
    if (holds) macros[name] = "1";
  };
  define_if(flags.per_thread_stream, "CUDA_API_PER_THREAD_DEFAULT_STREAM");
  if (pass != DevicePass::None) add_device_macros(source, macros);
  if (!is_built_by_nvcc(source)) return macros;
  macros["__NVCC__"] = macros["__NVCC_DIAG_PRAGMA_SUPPORT__"] = "1";
  add_version(macros, {"__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__", "__CUDACC_VER_BUILD__"},
              source.toolkit);
  macros["__CUDA_API_VER_MAJOR__"] = to_string(source.toolkit.major);
  macros["__CUDA_API_VER_MINOR__"] = to_string(source.toolkit.minor);
  define_if(source.toolkit >= Version{12, 8}, "__CUDACC_DEVICE_ATOMIC_BUILTINS__");
  if (source.language != Language::Cuda) return macros;
  define_if(flags.relocatable, "__CUDACC_RDC__");
  define_if(flags.whole_program, "__CUDACC_EWP__");
  define_if(flags.extended_lambdas, "__CUDACC_EXTENDED_LAMBDA__");
  define_if(flags.relaxed_constexpr, "__CUDACC_RELAXED_CONSTEXPR__");
  define_if(flags.device_debug && !flags.device_optimised, "__CUDACC_DEBUG__");
  return macros;
}

Macros program_macros(const Source& source) {
  Macros macros = source.flags.host_macros;
  add_host_compiler(source, macros);
  if (is_built_by_nvcc(source)) {
    std::set<unsigned> numbers;
    for (const Architecture& each : architectures_of(source)) numbers.insert(each.number * 10);
    macros["__CUDA_ARCH_LIST__"] = fmt::format("{}", fmt::join(numbers, ","));
    macros["__CUDA__"] = macros["__NVPTX__"] = macros["__PTX__"] = std::nullopt;
  }
  // A flag has the last word.
  const std::vector<std::string>& words = source.flags.preprocessor;
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    if (words[i] == "-D" || words[i] == "-U")
      macros.erase(words[i + 1].substr(0, words[i + 1].find('=')));
  }
  return macros;
}

}  // namespace vramfit
