#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/frontend/cache/file_view.h"

namespace vramfit {

/// A result in parts, with what it depends on. Copies share their bytes.
class CacheEntry {
 public:
  CacheEntry(const Dependencies& dependencies, std::span<const llvm::StringRef> parts);
  /// Empty unless `bytes` are those of an entry, whole.
  static std::optional<CacheEntry> decode(std::unique_ptr<llvm::MemoryBuffer> bytes);

  [[nodiscard]] llvm::StringRef bytes() const { return bytes_->getBuffer(); }
  /// A digest of the parts and the dependencies.
  [[nodiscard]] llvm::StringRef name() const;
  /// A zero byte follows it.
  [[nodiscard]] llvm::StringRef part(size_t index) const { return fields_.at(index + 1); }
  [[nodiscard]] std::span<const llvm::StringRef> parts() const {
    return std::span(fields_).subspan(1);
  }
  /// Stops, and gives false, as soon as `test(path, state)` does.
  bool all_dependencies(llvm::function_ref<bool(llvm::StringRef, llvm::StringRef)> test) const;

 private:
  explicit CacheEntry(std::unique_ptr<llvm::MemoryBuffer> bytes);

  std::shared_ptr<const llvm::MemoryBuffer> bytes_;
  std::vector<llvm::StringRef> fields_;
};

/// Results on disk, several versions under one key. Trouble with the folder only ever costs time.
class Cache {
 public:
  using Key = std::vector<std::string>;
  static constexpr std::uint64_t default_size_limit = std::uint64_t{2} << 30;

  explicit Cache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Empty unless an entry is whole, from this front end, and its dependencies are unchanged.
  [[nodiscard]] std::optional<CacheEntry> find(const Key& key, FileView& files) const;
  void store(const Key& key, const CacheEntry& entry) const;
  /// Waits until no other process does `work` under that key, so that slow work is done once.
  void take_turn(const Key& key, llvm::function_ref<void()> work) const;
  /// Removes the entries that were used least recently, down to the size limit.
  void prune(std::uint64_t size_limit = default_size_limit) const;

 private:
  [[nodiscard]] std::string path_of(const Key& key) const;

  std::filesystem::path folder_;
};

}  // namespace vramfit
