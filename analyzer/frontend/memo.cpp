#include "analyzer/frontend/memo.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <unistd.h>

#include "analyzer/frontend/cache/cache.h"
#include "analyzer/frontend/command/source.h"

namespace vramfit {
namespace {

/// Those by which toolkits, headers and tools are found, and those that a flag names.
void add_environment(std::vector<std::string>& key) {
  for (char** each = environ; *each != nullptr; ++each) {
    const llvm::StringRef name = llvm::StringRef(*each).split('=').first;
    if (llvm::any_of(std::array{"PATH", "CUDA", "CONDA", "NVCC", "VRAMFIT"},
                     [&](const char* part) { return name.contains(part); }) ||
        llvm::any_of(
            key, [&](llvm::StringRef word) { return word.contains('$') && word.contains(name); }))
      key.emplace_back(*each);
  }
}

}  // namespace

Memo::Memo(const CompileRequest& sources, std::vector<std::string> key) : sources_(sources) {
  FileView files(sources.overlay);
  // With the sources in the key, an edit is noticed before any header is read.
  const auto add = [&](const std::string& word) {
    key_.push_back(word);
    // An option's value may name a file, and a path may have an `=` of its own.
    for (const llvm::StringRef path :
         {llvm::StringRef(word), llvm::StringRef(word).split('=').second}) {
      const auto content = files.read(path);
      key_.push_back(content ? digest((*content)->getBuffer()) : "");
    }
  };
  llvm::for_each(key, add);
  for (const SourceCommand& command : commands_of(sources)) {
    add(command.directory / command.file);
    llvm::append_range(key_, command.flags);
  }
  llvm::append_range(key_, sources.flags);
  for (const Omission& omission : sources.omissions) key_.push_back(omission.what);
  llvm::sys::fs::file_status program;
  std::ignore = llvm::sys::fs::status("/proc/self/exe", program);
  std::error_code ignored;
  key_.push_back(fmt::format("memo {} {} {} {}", program.getSize(),
                             program.getLastModificationTime().time_since_epoch().count(),
                             std::filesystem::current_path(ignored).string(),
                             sources.cuda_path.value_or("").string()));
  add_environment(key_);
}

std::optional<std::string> Memo::find() const {
  if (!sources_.cache_dir) return std::nullopt;
  FileView files(sources_.overlay);
  const std::optional<CacheEntry> entry = Cache(*sources_.cache_dir).find(key_, files);
  return entry ? std::optional(entry->part(0).str()) : std::nullopt;
}

void Memo::store(const FileStates& read, std::string_view text) const {
  const std::array<llvm::StringRef, 1> parts{text};
  if (sources_.cache_dir) Cache(*sources_.cache_dir).store(key_, CacheEntry(read, parts));
}

}  // namespace vramfit
