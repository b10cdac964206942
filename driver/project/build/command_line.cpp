#include "driver/project/build/command_line.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <span>

#include "analyzer/frontend/command/compiler.h"
#include "driver/project/build/shell_words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;
using Span = std::span<const std::string>;

bool is_assignment(StringRef word) {
  const StringRef name = word.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  return !name.empty() && word.substr(name.size()).starts_with("=");
}

/// Launchers have options too, but none of these.
bool is_compile_flag(StringRef word) {
  return llvm::is_contained({"-c", "/c", "-dc", "-x"}, word) ||
         llvm::any_of(std::array{"-D", "-I", "-O", "-std="},
                      [&](StringRef start) { return word.starts_with(start); });
}

bool names_compiler(const std::string& word) {
  return !word.starts_with('-') && !is_assignment(word) &&
         family_of(word) != CompilerFamily::Unknown;
}

/// Whatever stands before a compiler launches it. One that is not known by name is the last word
/// before the flags.
Span::iterator find_tool(Span words) {
  const auto flags = std::ranges::find_if(words, is_compile_flag);
  const auto known = std::find_if(words.begin(), flags, names_compiler);
  if (known != flags) return known;
  auto tool = std::ranges::find_if_not(words, is_assignment);
  while (words.end() - tool > 1 && !tool[1].starts_with('-') && !is_source(tool[1])) ++tool;
  return tool;
}

/// `kokkos_launch_compiler WRAPPER HOST COMPILER ...` gives the wrapper only what uses Kokkos.
void follow_kokkos_launcher(CommandLine& line) {
  const auto flags = std::ranges::find_if_not(line.arguments, names_compiler);
  if (flags == line.arguments.begin()) return;
  const std::string compiler = std::move(flags[-1]);
  line.arguments.erase(line.arguments.begin(), flags);
  if (line.has_any({"-DKOKKOS_DEPENDENCE"})) {
    line.environment.emplace("NVCC_WRAPPER_DEFAULT_COMPILER", compiler);
  } else {
    line.tool = compiler;
  }
}

void read_simple_command(Span words, CommandLine& line) {
  const auto tool = find_tool(words);
  if (tool == words.end()) return;
  line.tool = *tool;
  line.arguments.assign(tool + 1, words.end());
  for (auto word = words.begin(); word != tool; ++word) {
    const auto [name, value] = StringRef(*word).split('=');
    if (is_assignment(*word)) line.environment[name.str()] = value;
    if (*word == "chdir") line.directory /= word[1];
  }
  if (tool != words.begin() && tool[-1].ends_with("kokkos_launch_compiler"))
    follow_kokkos_launcher(line);
}

/// The script of `sh -c SCRIPT`.
std::optional<std::string> script_of(Span words) {
  const bool is_script = words.size() == 3 && words[1] == "-c" &&
                         llvm::is_contained({"sh", "bash"}, FilePath(words[0]).filename());
  return is_script ? std::optional(words[2]) : std::nullopt;
}

}  // namespace

bool CommandLine::has_any(std::initializer_list<std::string_view> words) const {
  return std::ranges::find_first_of(arguments, words) != arguments.end();
}

std::string CommandLine::output() const {
  for (const std::string& word : arguments) {
    if (word.starts_with("/Fo") || word.starts_with("-Fo")) return word.substr(3);
  }
  auto word = std::ranges::find_if(
      arguments, [](const std::string& each) { return each == "-o" || each == "--output-file"; });
  if (arguments.end() - word < 2) return "";
  ++word;
  // CMake's Ninja generator does not quote this path.
  std::string whole = *word;
  for (auto next = word + 1; !whole.ends_with(".o") && next != arguments.end(); ++next)
    whole += ' ' + *next;
  return whole.ends_with(".o") && StringRef(whole).contains("CMakeFiles/") ? whole : *word;
}

bool CommandLine::compiles_host_code(const FilePath& file) const {
  if (has_any({"-E", "-M", "-MM", "-cc1", "-ptx", "--ptx", "-cubin", "--cubin", "-fatbin",
               "--fatbin", "-optix-ir", "--optix-ir", "--cuda-device-only", "--offload-device-only",
               "c++-header", "c-header", "-dlink", "--device-link"})) {
    return false;
  }
  const FilePath made = output();
  // Bear also records the compilers that nvcc starts.
  for (const FilePath& path : {file, made}) {
    if (path.filename().string().starts_with("tmpxft_")) return false;
  }
  // `ninja -t compdb` also lists the generators and formatters that read a source.
  const bool is_compiler = names_compiler(tool) || llvm::any_of(arguments, is_compile_flag) ||
                           (!made.empty() && (!made.has_extension() || is_object(made)));
  const bool names_language = has_any({"cu", "cuda", "c++", "-xcuda", "-xc++", "-x=cu"});
  return is_compiler && (is_source(file) || (names_language && !is_object(file)));
}

CommandLine command_for(const FilePath& file, const Words& words) {
  if (const std::optional<std::string> script = script_of(words))
    return command_for(file, split_shell_words(*script, "a shell command"));
  const std::string name = file.filename();
  const auto ends_command = [](const std::string& word) { return word == "&&" || word == ";"; };
  const auto names_file = [&](const std::string& word) { return word.ends_with(name); };
  CommandLine line;
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find_if(start, words.end(), ends_command);
    if (end - start == 2 && *start == "cd") {
      line.directory /= start[1];
    } else if (end == words.end() || std::any_of(start, end, names_file)) {
      CommandLine found = line;
      read_simple_command({start, end}, found);
      // `rm -f a.cu.o` and `echo a.cu` may come first.
      if (end == words.end() || names_compiler(found.tool) || found.compiles_host_code(file))
        return found;
    }
    start = end == words.end() ? end : end + 1;
  }
  return line;
}

}  // namespace vramfit::project
