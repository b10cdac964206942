#include "analyzer/frontend/flags.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/StringSaver.h>

#include <array>

#include "analyzer/footprint/input_error.h"

namespace vramfit {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

constexpr unsigned nesting_limit = 16;

enum class Meaning {
  Path,
  Macro,
  Standard,
  Language,
  HostFlags,
  File,
  Rdc,
  CudaPath,
  Directory,
  Nothing
};

/// A flag that takes a value: as the next word, after `=`, or, where `joins`, directly.
struct Option {
  StringRef spelling;
  Meaning meaning;
  StringRef for_clang = "";
  bool joins = false;
};

constexpr auto options = std::to_array<Option>({
    {"-I", Meaning::Path, "-I", true},
    {"--include-path", Meaning::Path, "-I"},
    {"--include-directory", Meaning::Path, "-I"},
    {"-isystem", Meaning::Path, "-isystem", true},
    {"--system-include", Meaning::Path, "-isystem"},
    {"-iquote", Meaning::Path, "-iquote", true},
    {"-idirafter", Meaning::Path, "-idirafter", true},
    {"-include", Meaning::Path, "-include"},
    {"--include", Meaning::Path, "-include"},
    {"--pre-include", Meaning::Path, "-include"},
    {"-imacros", Meaning::Path, "-imacros"},
    {"-D", Meaning::Macro, "-D", true},
    {"--define-macro", Meaning::Macro, "-D"},
    {"-U", Meaning::Macro, "-U", true},
    {"--undefine-macro", Meaning::Macro, "-U"},
    {"-std", Meaning::Standard},
    {"--std", Meaning::Standard},
    {"-x", Meaning::Language},
    {"--x", Meaning::Language},
    {"-Xcompiler", Meaning::HostFlags},
    {"--compiler-options", Meaning::HostFlags},
    {"-Xarch_host", Meaning::HostFlags},
    {"-Wp,", Meaning::HostFlags, "", true},
    {"-optf", Meaning::File},
    {"--options-file", Meaning::File},
    {"@", Meaning::File, "", true},
    {"-rdc", Meaning::Rdc},
    {"--relocatable-device-code", Meaning::Rdc},
    {"--cuda-path", Meaning::CudaPath},
    {"-working-directory", Meaning::Directory},
    // Their values look like flags, but are another tool's.
    {"-Xptxas", Meaning::Nothing},
    {"--ptxas-options", Meaning::Nothing},
    {"-Xlinker", Meaning::Nothing},
    {"--linker-options", Meaning::Nothing},
    {"-Xnvlink", Meaning::Nothing},
    {"--nvlink-options", Meaning::Nothing},
    {"-Xcudafe", Meaning::Nothing},
    {"-Xfatbin", Meaning::Nothing},
    {"-Xcuda-ptxas", Meaning::Nothing},
    {"-Xarch_device", Meaning::Nothing},
    {"-mllvm", Meaning::Nothing},
    {"-o", Meaning::Nothing},
});

bool is_one_of(StringRef word, std::initializer_list<StringRef> choices) {
  return llvm::is_contained(choices, word);
}

bool changes_dialect(StringRef word) {
  // Matching is slow, and a database has thousands of words.
  const bool may_match = word.starts_with("-f") || word.starts_with("-m") || word == "-pthread";
  if (!may_match || word.starts_with("-forward") || word.starts_with("-fP")) return false;
  static const llvm::Regex pattern(
      "^-(pthread|f(no-)?(signed-char|unsigned-char|short-enums|short-wchar|wrapv|ms-extensions|"
      "char8_t|gnu89-inline|operator-names)|fpack-struct(=[0-9]+)?|"
      "f(template-depth|constexpr-depth|constexpr-steps)=[0-9]+|march=[a-z0-9-]+|"
      "m(sse[234]?|sse4\\.[12]|ssse3|avx2?|avx512(f|bw|dq|vl)|fma|f16c|bmi2?|popcnt|aes))$");
  // A database may come from a machine of another kind, and programs are analysed as x86-64.
  return pattern.match(word) && !word.starts_with("-march=armv") && !word.starts_with("-march=rv");
}

Words split_as_shell(StringRef text) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

Words split_at_commas(StringRef text) {
  llvm::SmallVector<StringRef> parts;
  text.split(parts, ',', -1, false);
  return {parts.begin(), parts.end()};
}

/// nvcc reads `-DA,B=1` as two macros, and Clang reads `-DPAIR=1,2` as one.
Words split_macros(StringRef text) {
  static const llvm::Regex list("^[A-Za-z_][^,(\"<{\\]*(,[A-Za-z_][A-Za-z_0-9]*(=[^,]*)?)+$");
  if (text.contains(',') && list.match(text)) return split_at_commas(text);
  std::string macro = text.str();
  for (size_t at = 0; (at = macro.find("\\,", at)) != std::string::npos;) macro.erase(at, 1);
  return {macro};
}

Language language_named(StringRef name) {
  const std::string lower = name.lower();
  if (lower == "cu" || lower == "cuda" || lower == "hip") return Language::Cuda;
  if (lower == "c++") return Language::Cxx;
  if (lower == "c") return Language::C;
  throw InputError(fmt::format("unknown language '{}' after -x: use cu, c++ or c", name.str()));
}

class Reader {
 public:
  Flags flags;
  std::filesystem::path directory;

  void read(Words words, unsigned depth) {
    if (depth > nesting_limit) throw InputError("the option files include each other without end");
    // These only pass on the next word, which may be the value of the one before.
    std::erase_if(words,
                  [](StringRef word) { return is_one_of(word, {"-Xclang", "-Xpreprocessor"}); });
    for (size_t i = 0; i < words.size(); ++i) {
      const StringRef word = words[i];
      const auto* option = llvm::find_if(options, [&](const Option& candidate) {
        StringRef rest = word;
        return rest.consume_front(candidate.spelling) &&
               (rest.empty() || rest.starts_with("=") || candidate.joins);
      });
      if (option == options.end()) {
        read_switch(word);
        continue;
      }
      StringRef value = word.drop_front(option->spelling.size());
      if (value.empty()) {
        if (++i == words.size()) throw InputError(fmt::format("{} needs a value", word.str()));
        value = words[i];
      } else {
        value.consume_front("=");
      }
      read_value(*option, value, depth);
    }
  }

 private:
  void read_switch(StringRef word) {
    if (word == "-m32") throw InputError("-m32 is not supported: programs are analysed as x86-64");
    // Intel's compilers name a processor in this way, such as `-xHost`.
    if (word.starts_with("-x") && word.size() > 2 && word == word.lower()) {
      read_language(word.drop_front(2));
    }
    if (changes_dialect(word)) flags.dialect.push_back(word.str());
    if (word == "-fopenmp" || word.starts_with("-fopenmp=")) {
      flags.dialect.emplace_back("-fopenmp=libomp");
    }
    flags.relocatable |= is_one_of(word, {"-dc", "--device-c", "-fgpu-rdc", "-fcuda-rdc"});
    const StringRef name = word.ltrim('-');
    flags.extended_lambdas |= is_one_of(name, {"extended-lambda", "expt-extended-lambda"});
    flags.relaxed_constexpr |= name == "expt-relaxed-constexpr";
  }

  void read_language(StringRef name) {
    // Fortran's compilers take such names as `f95-cpp-input`; the file's extension says enough.
    const bool is_by_extension = name == "none" || name.starts_with("f95") || name == "host";
    flags.language = is_by_extension ? std::nullopt : std::optional(language_named(name));
  }

  void add_each(StringRef flag, const Words& values) {
    for (const std::string& value : values) {
      flags.preprocessor.insert(flags.preprocessor.end(), {flag.str(), value});
    }
  }

  void read_file(const std::string& path, unsigned depth) {
    if (!llvm::sys::fs::is_regular_file(path)) {
      throw InputError(fmt::format("cannot read the option file '{}': no such file", path));
    }
    auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) {
      throw InputError(
          fmt::format("cannot read the option file '{}': {}", path, file.getError().message()));
    }
    StringRef text = (*file)->getBuffer();
    text.consume_front("\xEF\xBB\xBF");
    read(split_as_shell(text), depth + 1);
  }

  [[nodiscard]] Words paths_in(StringRef value, const Option& option) const {
    const auto exists = [&](const std::string& path) {
      return llvm::sys::fs::exists((directory / path).string());
    };
    Words paths = exists(value.str()) ? Words{value.str()} : split_at_commas(value);
    // A forced include that is not in the directory is looked for on the search path.
    const bool is_searched = is_one_of(option.for_clang, {"-include", "-imacros"});
    for (std::string& path : paths) {
      if (is_searched && !exists(path)) continue;
      path = directory / path;
      // Results name headers by these paths, and a database spells them from the root.
      std::error_code error;
      const auto real = directory.empty() ? "" : std::filesystem::weakly_canonical(path, error);
      if (!real.empty() && from_working_directory(real) != real)
        path = from_working_directory(real);
    }
    return paths;
  }

  void read_value(const Option& option, StringRef value, unsigned depth) {
    switch (option.meaning) {
      case Meaning::Path:
        return add_each(option.for_clang, paths_in(value, option));
      case Meaning::Macro:
        return add_each(option.for_clang, split_macros(value));
      case Meaning::Standard:
        (value.contains("++") ? flags.cxx_standard : flags.c_standard) = value.lower();
        return;
      case Meaning::Language:
        return read_language(value);
      case Meaning::Directory:
        directory = value == "." ? "" : value.str();
        return;
      case Meaning::HostFlags:
        return read(split_as_shell(llvm::join(split_at_commas(value.trim('"')), " ")), depth + 1);
      case Meaning::File:
        for (const std::string& path : paths_in(value, option)) read_file(path, depth);
        return;
      case Meaning::Rdc:
        flags.relocatable = value.equals_insensitive("true");
        return;
      case Meaning::CudaPath:
        flags.cuda_path = directory / value.str();
        return;
      case Meaning::Nothing:
        return;
    }
  }
};

}  // namespace

std::filesystem::path from_working_directory(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path here = std::filesystem::current_path(ignored);
  const bool is_under = std::ranges::mismatch(here, path).in1 == here.end();
  return is_under && here.has_relative_path() ? path.lexically_relative(here) : path;
}

Flags read_flags(std::span<const std::string> words, const std::filesystem::path& directory,
                 Flags earlier) {
  Reader reader{std::move(earlier), directory};
  reader.read({words.begin(), words.end()}, 0);
  return reader.flags;
}

}  // namespace vramfit
