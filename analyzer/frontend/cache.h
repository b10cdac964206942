#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace vramfit {

/// For each path that was looked at, what was found: nothing, a folder, a file, or its content.
using Dependencies = std::map<std::string, std::string>;

/// The real file system, which notes all that a result could depend on.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
 public:
  RecordingFileSystem() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;

  void depend_on(const Dependencies& more) { seen_.insert(more.begin(), more.end()); }
  [[nodiscard]] const Dependencies& dependencies() const { return seen_; }

 private:
  Dependencies seen_;
};

struct CacheEntry {
  std::string content;
  Dependencies dependencies;
};

/// Results on disk. Trouble with the folder only ever costs time.
class Cache {
 public:
  explicit Cache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Empty unless the entry is whole, from this front end, and its dependencies are unchanged.
  [[nodiscard]] std::optional<CacheEntry> find(std::span<const std::string> key) const;
  void store(std::span<const std::string> key, const CacheEntry& entry) const;
  /// Removes the entries that were used least recently, down to the size limit.
  void prune() const;

 private:
  [[nodiscard]] std::string path_of(std::span<const std::string> key) const;

  std::filesystem::path folder_;
};

}  // namespace vramfit
