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

std::shared_ptr<const FileStates> note_reads(CompileRequest& sources) {
  auto read = std::make_shared<FileStates>();
  sources.on_read = [read, outer = sources.on_read](const FileStates& more) {
    for (const auto& [path, state] : more) add_dependency(*read, path, state);
    if (outer) outer(more);
  };
  return read;
}

void note_input(const CompileRequest& sources, const std::filesystem::path& path) {
  if (sources.on_read) sources.on_read(input_dependency(path.native()));
}

std::vector<std::string> words_for(const CompileRequest& sources) {
  std::vector<std::string> words = sources.flags;
  for (const SourceCommand& command : commands_of(sources)) {
    const auto& [compiler, host, environment, moved_folders] = command.toolchain;
    words.insert(words.end(), {command.directory, command.file, compiler});
    llvm::append_range(words, command.flags);
    if (host) {
      const auto [major, minor, patch] = host->version;
      words.push_back(
          fmt::format("{} {}.{}.{}", fmt::underlying(host->family), major, minor, patch));
    }
    for (const auto& [name, value] : environment) words.insert(words.end(), {name, value});
    for (const auto& [from, to] : moved_folders) words.insert(words.end(), {from, to});
  }
  for (const Omission& omission : sources.omissions) words.push_back(omission.what);
  words.push_back(sources.cuda_path.value_or(""));
  return words;
}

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
  for (const SourceCommand& command : commands_of(sources)) add(command.directory / command.file);
  llvm::append_range(key_, words_for(sources));
  llvm::sys::fs::file_status program;
  std::ignore = llvm::sys::fs::status("/proc/self/exe", program);
  std::error_code ignored;
  key_.push_back(fmt::format("memo {} {} {}", program.getSize(),
                             program.getLastModificationTime().time_since_epoch().count(),
                             std::filesystem::current_path(ignored).string()));
  add_environment(key_);
}

std::optional<std::vector<std::string>> Memo::find() const {
  if (!sources_.cache_dir) return std::nullopt;
  FileView files(sources_.overlay);
  const std::optional<CacheEntry> entry = Cache(*sources_.cache_dir).find(key_, files);
  if (!entry) return std::nullopt;
  return std::vector<std::string>(entry->parts().begin(), entry->parts().end());
}

void Memo::store(const FileStates& read, const std::vector<std::string>& parts) const {
  const std::vector<llvm::StringRef> views(parts.begin(), parts.end());
  if (sources_.cache_dir) Cache(*sources_.cache_dir).store(key_, CacheEntry(read, views));
}

}  // namespace vramfit
