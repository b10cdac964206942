#include "driver/project/config/extensions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>

#include <map>

#include "driver/project/config/source_tree.h"
#include "driver/project/programs/workspace.h"

namespace vramfit::project {
namespace {

constexpr std::array python_build_files{"setup.py", "pyproject.toml"};

std::string text_of_file(const FilePath& file) {
  const auto content = llvm::MemoryBuffer::getFile(file.native());
  return content ? (*content)->getBuffer().str() : "";
}

bool exports_functions(const FilePath& source) {
  static const llvm::Regex table(
      "^[ \t]*(PYBIND11_MODULE|TORCH_LIBRARY[A-Z_]*) *\\(|::RegisterOperators",
      llvm::Regex::Newline);
  return table.match(text_of_file(source));
}

/// A script sets these only where it builds for something else.
bool is_for_other_build(llvm::StringRef macro) {
  static const llvm::Regex other(
      "(^|_)(ROCM|HIP|MPS|XPU|SYCL|NPU|MLU|MUSA|WIN|WIN32|WINDOWS|CPU|DEBUG)(_|$)");
  return other.match(macro.split('=').first);
}

/// From `"-DNAME=1"`, `"-UNAME"` and `("NAME", None)`.
void add_macros(llvm::StringRef script, std::vector<std::string>& flags) {
  static const llvm::Regex macro(
      R"(["'](-[DU])([A-Za-z_0-9]+(=[-A-Za-z_0-9.]+)?)["']|\(["']([A-Z_][A-Z_0-9]+)["'], *(None|["']?([0-9]+)["']?)\))");
  for (const llvm::StringRef line : llvm::split(script, '\n')) {
    llvm::SmallVector<llvm::StringRef> parts;
    for (llvm::StringRef rest = line.split('#').first; macro.match(rest, &parts);
         rest = rest.substr(parts[0].end() - rest.begin())) {
      const std::string name = !parts[1].empty()
                                   ? parts[2].str()
                                   : (parts[4] + (parts[6].empty() ? "" : "=") + parts[6]).str();
      const std::string flag = (parts[1].empty() ? "-D" : parts[1].str()) + name;
      // As in `os.getenv("NAME", "0")`.
      const bool is_call = parts[1].empty() && parts[0].begin() > line.begin() &&
                           llvm::isAlnum(*(parts[0].begin() - 1));
      if (!is_call && !is_for_other_build(name) && !llvm::is_contained(flags, flag))
        flags.push_back(flag);
    }
  }
  if (script.contains("-std=c++20")) flags.emplace_back("-std=c++20");
}

std::vector<std::string> macros_for(FilePath folder) {
  // PyTorch's own build adds these.
  std::vector<std::string> flags{"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__",
                                 "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
                                 "-D__CUDA_NO_HALF2_OPERATORS__"};
  while (!folder.empty() && !is_file(folder / "setup.py")) folder = folder.parent_path();
  for (const char* name : python_build_files) add_macros(text_of_file(folder / name), flags);
  return flags;
}

}  // namespace

bool is_python_project() {
  return llvm::any_of(python_build_files, [](const char* name) { return is_file(name); });
}

std::vector<Starter::Entry> find_extensions(const CompileRequest& request,
                                            const IsSupplied& is_supplied) {
  const SourceTree tree = read_source_tree();
  std::vector<FilePath> roots = tree.sources;
  std::erase_if(roots, std::not_fn(exports_functions));
  if (roots.empty()) return {};
  // A file goes with the nearest table of exports, and files that go together share their flags.
  Build build;
  std::map<FilePath, std::vector<std::string>> flags;
  for (const FilePath& source : tree.sources) {
    const FilePath group =
        std::ranges::max(roots, {}, [&](const FilePath& root) {
          return std::pair(shared_folders(root, source), -std::distance(root.begin(), root.end()));
        }).parent_path();
    const auto [own, is_new] = flags.try_emplace(group);
    own->second =
        with_include_flags(is_new ? macros_for(group) : own->second, source, tree, request);
    build.units.push_back({{source}, real_path(source)});
    build.units.back().group = "." / group;
  }
  const auto pool = std::make_shared<UnitIds>();
  for (Unit& unit : build.units) {
    unit.command.flags = flags.at(unit.group.native().substr(2));
    pool->push_back(pool->size());
  }
  Workspace workspace(build, request, is_supplied);
  std::vector<Starter::Entry> extensions;
  for (const FilePath& root : roots) {
    const auto id = static_cast<UnitId>(llvm::find(tree.sources, root) - tree.sources.begin());
    const Assembly assembly = workspace.assemble(
        {.name = root, .own = {id}, .pool = pool, .links_are_known = false, .is_library = true});
    const auto has_namesake = [&](const FilePath& other) {
      return other != root && other.stem() == root.stem();
    };
    Starter::Entry& extension = extensions.emplace_back(Starter::Entry{
        llvm::any_of(roots, has_namesake) ? root.parent_path() / root.stem() : root.stem(),
        {},
        build.units[id].command.flags});
    for (const UnitId member : assembly.members) {
      extension.files.push_back(tree.sources[member]);
      for (const std::string& flag : build.units[member].command.flags) {
        if (flag.starts_with("-I") && !llvm::is_contained(extension.flags, flag))
          extension.flags.push_back(flag);
      }
    }
  }
  return extensions;
}

}  // namespace vramfit::project
