#include "analyzer/frontend/cache.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>

namespace vramfit {
namespace {

using llvm::StringRef;

constexpr std::uint64_t size_limit = std::uint64_t{2} << 30;
constexpr StringRef separator("\0", 1);

std::string digest(StringRef text) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string kind_of(const llvm::ErrorOr<llvm::vfs::Status>& status) {
  if (!status) return "missing";
  return status->isRegularFile() ? "file" : "other";
}

/// Serves the very bytes that were hashed, even if the file changes meanwhile.
class Snapshot : public llvm::vfs::File {
 public:
  Snapshot(const llvm::vfs::Status& status, std::unique_ptr<llvm::MemoryBuffer> content)
      : status_(llvm::vfs::Status::copyWithNewSize(status, content->getBufferSize())),
        content_(std::move(content)) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t,
                                                               bool, bool) override {
    return llvm::MemoryBuffer::getMemBufferCopy(content_->getBuffer(), name);
  }
  std::error_code close() override { return {}; }

 private:
  llvm::vfs::Status status_;
  std::unique_ptr<llvm::MemoryBuffer> content_;
};

bool still_holds(const std::string& path, StringRef state) {
  RecordingFileSystem now;
  if (state == kind_of(now.status(path))) return true;
  (void)now.openFileForRead(path);
  return now.dependencies().at(path) == state;
}

}  // namespace

llvm::ErrorOr<llvm::vfs::Status> RecordingFileSystem::status(const llvm::Twine& path) {
  auto result = ProxyFileSystem::status(path);
  seen_.emplace(path.str(), kind_of(result));
  return result;
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> RecordingFileSystem::openFileForRead(
    const llvm::Twine& path) {
  const auto found = status(path);
  if (!found) return found.getError();
  // A pipe or a device may never end.
  if (!found->isRegularFile()) return std::make_error_code(std::errc::no_such_file_or_directory);
  auto content = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  std::string& state = seen_[path.str()];
  if (state == "file") state = content ? digest((*content)->getBuffer()) : "unreadable";
  if (!content) return content.getError();
  return std::make_unique<Snapshot>(*found, std::move(*content));
}

std::string Cache::path_of(std::span<const std::string> key) const {
  const std::string version = VRAMFIT_FRONTEND_VERSION LLVM_VERSION_STRING;
  // LLVM prunes only files with this prefix.
  return folder_ / ("llvmcache-" + digest(version + llvm::join(key, separator)));
}

// An entry is a list of fields that end in a zero byte: the digest of all that follows, a path and
// a state for each dependency, and an empty field. The content comes last.
std::optional<CacheEntry> Cache::find(std::span<const std::string> key) const {
  const auto file = llvm::MemoryBuffer::getFile(path_of(key));
  if (!file) return std::nullopt;
  StringRef rest = (*file)->getBuffer();
  const auto next_field = [&] {
    const auto [field, after] = rest.split(separator);
    rest = after;
    return field.str();
  };
  if (const std::string expected = next_field(); expected != digest(rest)) return std::nullopt;
  CacheEntry entry;
  for (std::string path = next_field(); !path.empty(); path = next_field()) {
    const std::string state = next_field();
    if (!still_holds(path, state)) return std::nullopt;
    entry.dependencies.emplace(path, state);
  }
  entry.content = rest;
  return entry;
}

void Cache::store(std::span<const std::string> key, const CacheEntry& entry) const {
  std::string body;
  llvm::raw_string_ostream fields(body);
  for (const auto& [path, state] : entry.dependencies) {
    if (!path.empty()) fields << path << separator << state << separator;
  }
  fields << separator << entry.content;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  llvm::consumeError(llvm::writeToOutput(path_of(key), [&](llvm::raw_ostream& out) {
    out << digest(body) << separator << body;
    return llvm::Error::success();
  }));
}

void Cache::prune() const {
  llvm::CachePruningPolicy policy;
  policy.MaxSizeBytes = size_limit;
  llvm::pruneCache(folder_.string(), policy);
}

}  // namespace vramfit
