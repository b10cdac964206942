#include "driver/project/config/extensions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <map>

#include "analyzer/support/lists.h"
#include "driver/project/config/source_tree.h"
#include "driver/project/programs/workspace.h"
#include "driver/project/setup/guessed_flags.h"

namespace vramfit::project {
namespace {

constexpr std::array python_build_files{"setup.py", "pyproject.toml"};

bool exports_functions(const FilePath& source) {
  static const llvm::Regex table(
      "^[ \t]*(PYBIND11_MODULE|TORCH_LIBRARY[A-Z_]*) *\\(|::RegisterOperators",
      llvm::Regex::Newline);
  return table.match(read_text(source).value_or(""));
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
  SourceMap map = map_of(tree);
  std::map<FilePath, std::vector<std::string>> flags;
  for (const FilePath& source : tree.sources) {
    const FilePath group =
        std::ranges::max(roots, {}, [&](const FilePath& root) {
          return std::pair(shared_folders(root, source), -std::distance(root.begin(), root.end()));
        }).parent_path();
    append_new(guess_flags(map, map.id_of(real_path(source)), std::nullopt).flags, flags[group]);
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
      append_new(build.units[member].command.flags, extension.flags);
    }
  }
  return extensions;
}

}  // namespace vramfit::project
