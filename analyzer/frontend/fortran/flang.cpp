#include "analyzer/frontend/fortran/flang.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <fstream>

#include "analyzer/frontend/command/system_headers.h"
#include "analyzer/frontend/fortran/hlfir.h"
#include "analyzer/frontend/fortran/unit.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/child.h"
#include "analyzer/support/input_error.h"
#include "analyzer/support/paths.h"

namespace vramfit::fortran {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Flang's `cudadevice` has no shuffles. Device code is not run, so any value of the type will do.
constexpr llvm::StringLiteral shuffles =
    "#define __shfl(x, ...) (x)\n#define __shfl_up(x, ...) (x)\n"
    "#define __shfl_down(x, ...) (x)\n#define __shfl_xor(x, ...) (x)\n";

void write_file(const fs::path& path, StringRef content) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::ofstream(path, std::ios::binary) << std::string_view(content);
}

std::string read_file(const fs::path& path) { return read_text(path).value_or(""); }

std::string bitcode_of(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

// A module file that Flang writes has a checksum, and then one declaration on each line.
StringRef declared_name(StringRef line) {
  return line.split("::").second.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
}

/// The derived type that is open after `line`, given the one before it.
StringRef open_type(StringRef line, StringRef type) {
  if (line.starts_with("type::") || line.starts_with("type,")) return declared_name(line);
  return line == "end type" ? "" : type;
}

/// FNV-1a.
std::uint64_t checksum(StringRef text) {
  std::uint64_t sum = 0xCBF2'9CE4'8422'2325;
  for (const unsigned char byte : text) sum = (sum ^ byte) * 0x100'0000'01B3;
  return sum;
}

/// Flang 22 writes the CUDA attribute of a component as a statement, which it then cannot read.
/// This moves it into the declaration.
std::string readable_module(StringRef written) {
  const auto [header, rest] = written.split('\n');
  std::string text;
  size_t last_line = 0;
  StringRef type;
  for (StringRef line : llvm::split(rest.rtrim('\n'), '\n')) {
    // The checksums of the modules that it needs may have changed too.
    if (line.starts_with("!need$") && line.contains(" n ")) continue;
    type = open_type(line, type);
    if (!type.empty() && line.consume_front("attributes(")) {
      text.insert(std::min(text.find("::", last_line), text.size()),
                  "," + line.split(')').first.str());
      continue;
    }
    last_line = text.size();
    text += line.str() + '\n';
  }
  return fmt::format("{}:{:016x}\n{}", header.split(':').first.str(), checksum(text), text);
}

/// Adds the managed and pinned components of a readable module, as `type%component`.
void note_components(StringRef module, std::map<std::string, Memory>& components) {
  StringRef type;
  for (const StringRef line : llvm::split(module, '\n')) {
    type = open_type(line, type);
    const bool is_pinned = line.contains(",pinned::");
    if (!type.empty() && (is_pinned || line.contains(",managed::")))
      components[(type + "%" + declared_name(line)).str()] =
          is_pinned ? Memory::Pinned : Memory::Managed;
  }
}

/// A temporary folder that Flang runs in. Flang reads only the disk, so the source and the overlay
/// are written there, each under its absolute path, and found before the originals.
class Workshop {
 public:
  Workshop(const std::string& flang, const FortranSource& source, const CompileRequest& request)
      : flang_(flang), source_(source), home_(fs::current_path()) {
    for (const auto& [path, content] : request.overlay) {
      if (content) write_file(mirror(path), *content);
    }
    write_file(mirror(source.path), source.text);
  }

  [[nodiscard]] const fs::path& folder() const { return scratch_.path(); }

  [[nodiscard]] std::string without_mirror(std::string text) const {
    const std::string root = folder() / "root";
    for (size_t at = 0; (at = text.find(root, at)) != std::string::npos;)
      text.erase(at, root.size());
    return text;
  }

  [[nodiscard]] std::string user_path(StringRef seen) const {
    const fs::path path = fs::path(without_mirror(seen.str())).lexically_normal();
    if (path == absolute(source_.path)) return notes::tidy_path(source_.path);
    return fs::path(source_.path).is_absolute() ? path : path.lexically_proximate(home_);
  }

  [[nodiscard]] Words source_arguments() const {
    Words words = source_.options;
    // Module files of another compiler may lie in the user's folders, so ours come first.
    words.insert(words.end(), {"-I", folder() / "used"});
    std::vector<fs::path> folders{fs::path(source_.path).parent_path()};
    llvm::append_range(folders, source_.include_folders);
    for (const fs::path& each : folders)
      words.insert(words.end(), {"-I", mirror(each), "-I", absolute(each)});
    fs::path file = mirror(source_.path);
    if (StringRef(source_.text).contains("__shfl")) {
      const std::string text = fmt::format("{}#include \"{}\"\n", shuffles.data(), file.string());
      write_file(file = folder() / "shuffles", text);
      words.emplace_back("-cpp");
    }
    words.push_back(file);
    return words;
  }

  /// Empty on success, and else the first error.
  [[nodiscard]] std::string run(Words words) const {
    words.insert(words.begin(), {flang_, "-fc1", "-triple", "x86_64-unknown-linux-gnu", "-w"});
    fs::current_path(folder());
    const Captured log = capture({.words = std::move(words), .output_to_errors = true});
    return log.ending.succeeded() ? "" : first_error(log.errors);
  }

 private:
  [[nodiscard]] fs::path absolute(const fs::path& path) const {
    return (home_ / path).lexically_normal();
  }
  [[nodiscard]] fs::path mirror(const fs::path& path) const {
    return folder() / "root" / absolute(path).relative_path();
  }

  /// From `path:3:7: error: what`, or from `error: loc("path":3:7): what`.
  [[nodiscard]] std::string first_error(const std::string& log) const {
    for (StringRef line : llvm::split(log, '\n')) {
      const bool is_lowering = line.consume_front("error: loc(\"");
      const auto [place, what] = line.split(is_lowering ? "): " : ": error: ");
      if (what.empty()) continue;
      const auto [path, number] = place.rsplit(':').first.rsplit(':');
      const StringRef missing = what.split("not yet implemented: ").second;
      const std::string message =
          missing.empty() ? what.str() : "not implemented: " + missing.str();
      if (path == "place\"") return "Flang says: " + message;
      return fmt::format("{}:{}: Flang says: {}", user_path(path.rtrim('"')), number.str(),
                         message);
    }
    return "Flang failed: " + without_mirror(StringRef(log).ltrim().split('\n').first.str());
  }

  const std::string& flang_;
  const FortranSource& source_;
  fs::path home_;
  ScratchFolder scratch_;
};

}  // namespace

Flang::Flang(const CompileRequest& request) : request_(request) {
  const std::string tools = fs::path(clang_path()).parent_path();
  const auto chosen = llvm::sys::Process::GetEnv("VRAMFIT_FLANG");
  auto found = llvm::sys::findProgramByName(chosen.value_or("flang-22"), {tools});
  if (!found) found = llvm::sys::findProgramByName(chosen.value_or("flang-22"));
  llvm::sys::fs::file_status status;
  if (!found || llvm::sys::fs::status(*found, status)) {
    throw InputError(
        "Fortran needs Flang 22, which was not found: install Debian's `flang-22` or conda-forge's "
        "`flang=22`, "
        "or name it in VRAMFIT_FLANG");
  }
  program_ = fs::absolute(*found);
  identity_ = fmt::format("{} {} {}", program_, status.getSize(),
                          llvm::sys::toTimeT(status.getLastModificationTime()));
}

TaskResult Flang::preprocess(const FortranSource& source) const {
  const Workshop workshop(program_, source, request_);
  Words words = workshop.source_arguments();
  words.insert(words.end(), {"-E", "-fpreprocess-include-lines", "-o", "text"});
  const std::string failure = workshop.run(words);
  return {failure.empty(), failure.empty() ? workshop.without_mirror(read_file("text")) : failure};
}

Lowered Flang::lower(const FortranSource& source, const ModuleFiles& modules) const {
  const Workshop workshop(program_, source, request_);
  for (const auto& [name, text] : modules) write_file(workshop.folder() / "used" / name, text);
  Words words = workshop.source_arguments();
  words.insert(words.end(), {"-emit-hlfir", "-mmlir", "--mlir-print-debuginfo", "-mmlir",
                             "--mlir-print-local-scope", "-o", "source.mlir"});
  Lowered lowered;
  if (lowered.failure = workshop.run(words); !lowered.failure.empty()) return lowered;
  for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
    if (entry.path().extension() == ".mod")
      lowered.modules[entry.path().filename()] = readable_module(read_file(entry));
  }

  RewriteOptions options{
      [&](StringRef path) { return workshop.user_path(path); }, source.default_memory, {}};
  for (const ModuleFiles* files : {&modules, &std::as_const(lowered.modules)}) {
    for (const auto& [name, text] : *files) note_components(text, options.components);
  }
  const Unit unit = rewrite(read_file("source.mlir"), options);
  write_file(workshop.folder() / "host.mlir", unit.host_text);
  // nvfortran takes automatic arrays from the heap.
  words = {"-emit-llvm-bc", "-debug-info-kind=line-tables-only",
           "-mllvm",        "-fdynamic-heap-array",
           "host.mlir",     "-o",
           "host.bc"};
  if (llvm::is_contained(source.options, "-fopenmp")) words.emplace_back("-fopenmp");
  if (const std::string failure = workshop.run(words); !failure.empty()) return {failure};

  llvm::LLVMContext context;
  const std::string bitcode = read_file("host.bc");
  auto host = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, source.path), context);
  if (!host) return {"Flang's output cannot be read: " + toString(host.takeError())};
  finish_host_code(**host, unit, !source.is_built_in);
  for (const Omission& omission : source.omissions) notes::add_omission(**host, omission);
  lowered.host = bitcode_of(**host);
  if (!unit.device_functions.empty())
    lowered.device = bitcode_of(*outline_device_code(**host, unit));
  return lowered;
}

}  // namespace vramfit::fortran
