#include "driver/project/setup/build_files.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

constexpr std::array make_files{"GNUmakefile", "makefile", "Makefile"};
constexpr std::array script_files{"setup.py", "pyproject.toml", "meson.build"};

/// From `"-DNAME=1"`, `"-UNAME"` and `("NAME", None)`, whatever condition they stand under.
void read_script(llvm::StringRef script, BuildSettings& settings) {
  static const llvm::Regex macro(
      R"(["'](-[DU])([A-Za-z_0-9]+(=[-A-Za-z_0-9.]+)?)["']|\(["']([A-Z_][A-Z_0-9]+)["'], *(None|["']?([0-9]+)["']?)\))");
  static const llvm::Regex debug("(^|_)DEBUG(_|$)");
  if (script.contains("CUDAExtension")) {
    // PyTorch's own build adds these.
    for (const char* name :
         {"HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS"})
      settings.add_flag(std::string("-D__CUDA_NO_") + name + "__");
  }
  for (const llvm::StringRef line : llvm::split(script, '\n')) {
    llvm::SmallVector<llvm::StringRef> parts;
    for (llvm::StringRef rest = line.split('#').first; macro.match(rest, &parts);
         rest = rest.substr(parts[0].end() - rest.begin())) {
      const std::string text = !parts[1].empty()
                                   ? parts[2].str()
                                   : (parts[4] + (parts[6].empty() ? "" : "=") + parts[6]).str();
      const llvm::StringRef name = llvm::StringRef(text).split('=').first;
      // As in `os.getenv("NAME", "0")`.
      const bool is_call = parts[1].empty() && parts[0].begin() > line.begin() &&
                           llvm::isAlnum(*(parts[0].begin() - 1));
      if (!is_call && !is_for_other_build(name) && !debug.match(name))
        settings.add_flag((parts[1].empty() ? "-D" : parts[1].str()) + text);
    }
  }
  if (script.contains("=c++20")) settings.add_flag("-std=c++20");
}

}  // namespace

void BuildSettings::add_flag(const std::string& flag) {
  const llvm::StringRef start = llvm::StringRef(flag).split('=').first;
  // An older standard adds nothing that the default refuses, and Thrust needs C++17.
  const bool is_wanted = start == "-std" ? llvm::StringRef(flag).contains("++2")
                                         : (start.starts_with("-D") || start.starts_with("-U")) &&
                                               is_name(start.substr(2));
  const auto is_same = [&](llvm::StringRef other) { return other.split('=').first == start; };
  if (is_wanted && llvm::none_of(flags, is_same)) flags.push_back(flag);
}

bool is_build_file(const FilePath& file) {
  const std::string name = file.filename();
  return llvm::is_contained(make_files, name) || llvm::is_contained(script_files, name) ||
         has_any(llvm::StringRef(name),
                 {"CMakeLists.txt", "CMakePresets.json", "compile_commands.json"}) ||
         file.extension() == ".cmake" || file.extension() == ".mk";
}

BuildSettings read_build_files(const FilePath& source) {
  BuildSettings settings;
  const std::vector<FilePath> folders = folders_upwards(source.parent_path());
  for (const FilePath& folder : llvm::reverse(folders))
    read_cmake(folder / "CMakeLists.txt", source, settings);
  // Of the other kinds, only the nearest counts.
  for (const FilePath& folder : folders) {
    if (is_file(folder / "CMakeLists.txt") && !settings.flags.empty()) break;
    const auto is_there = [&](const char* name) { return is_file(folder / name); };
    for (const char* name : script_files)
      read_script(read_text(folder / name).value_or(""), settings);
    if (llvm::any_of(script_files, is_there)) break;
    const auto* makefile = llvm::find_if(make_files, is_there);
    if (makefile == make_files.end()) continue;
    read_makefile(read_text(folder / *makefile).value_or(""), settings);
    break;
  }
  return settings;
}

std::string with_variables(std::string_view text, std::string_view opening, char closing,
                           const Macros& variables) {
  // Values that double each other would take all memory.
  constexpr std::size_t longest_value = 1 << 16;
  std::string result;
  for (std::size_t at = 0; (at = text.find(opening)) != std::string_view::npos;) {
    const std::size_t end = text.find(closing, at + opening.size());
    if (end == std::string_view::npos) break;
    const auto found = variables.find(std::string(text.substr(0, end).substr(at + opening.size())));
    result += text.substr(0, at);
    if (found != variables.end() && found->second.size() <= longest_value) result += found->second;
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

bool is_true_constant(std::string_view value) {
  const std::string upper = llvm::StringRef(value).upper();
  return !has_any(llvm::StringRef(upper), {"", "0", "OFF", "NO", "N", "FALSE", "IGNORE"}) &&
         !upper.ends_with("NOTFOUND");
}

}  // namespace vramfit::project
