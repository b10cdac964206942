#include "driver/project/config/source_tree.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "analyzer/support/lists.h"

namespace vramfit::project {
namespace {

constexpr std::size_t most_tree_entries = 20'000;

void walk_tree(const FilePath& folder, SourceTree& tree, std::size_t& entries) {
  for (const FilePath& entry : entries_of(folder)) {
    const FilePath path = entry.lexically_normal();
    std::error_code ignored;
    tree.is_whole = ++entries <= most_tree_entries;
    if (!tree.is_whole || path.filename().native().starts_with('.')) continue;
    if (std::filesystem::is_directory(std::filesystem::symlink_status(path, ignored))) {
      if (!is_file(path / "CMakeCache.txt") && !is_file(path / "pyvenv.cfg"))
        walk_tree(path, tree, entries);
    } else if (is_header(path)) {
      tree.headers.push_back(path);
    } else if (is_source(path) && llvm::none_of(path.parent_path(), is_vendored)) {
      tree.sources.push_back(path);
    }
  }
}

}  // namespace

bool is_vendored(const FilePath& folder) {
  return llvm::is_contained({"third_party", "third-party", "thirdparty", "3rdparty", "extern",
                             "external", "vendor", "deps"},
                            llvm::StringRef(folder.filename().native()).lower());
}

SourceTree read_source_tree() {
  SourceTree tree;
  std::size_t entries = 0;
  walk_tree(".", tree, entries);
  return tree;
}

std::size_t shared_folders(const FilePath& left, const FilePath& right) {
  const FilePath folder = left.parent_path();
  const FilePath other = right.parent_path();
  return std::distance(
      folder.begin(),
      std::mismatch(folder.begin(), folder.end(), other.begin(), other.end()).first);
}

SourceMap map_of(const SourceTree& tree) { return SourceMap(mapped(tree.headers, real_path)); }

}  // namespace vramfit::project
