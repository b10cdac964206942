#include "analyzer/frontend/cache/cache.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/FileSystem.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace vramfit {
namespace {

using llvm::StringRef;

constexpr StringRef separator("\0", 1);
/// Of a field's length, and of where it starts: Clang reads a precompiled header in place.
constexpr size_t word_size = 8;
/// Under one key. `check --base` asks for one for each changed hunk of a header.
constexpr size_t version_limit = 64;

size_t padded(size_t size) { return llvm::alignTo(size + 1, word_size); }

// An entry is the digest of all that follows, then fields: each its length, its bytes and zeros.
// The first field has a path and a state for each dependency.
std::unique_ptr<llvm::MemoryBuffer> encode(const Dependencies& dependencies,
                                           std::span<const StringRef> parts) {
  std::string list;
  for (const auto& [path, state] : dependencies) list += path + '\0' + state + '\0';
  std::vector<StringRef> fields{list};
  llvm::append_range(fields, parts);
  size_t size = digest_size;
  for (const StringRef field : fields) size += word_size + padded(field.size());
  auto bytes = llvm::WritableMemoryBuffer::getNewMemBuffer(size);
  char* next = bytes->getBufferStart() + digest_size;
  for (const StringRef field : fields) {
    llvm::support::endian::write64le(next, field.size());
    llvm::copy(field, next + word_size);
    next += word_size + padded(field.size());
  }
  llvm::copy(digest(StringRef(bytes->getBufferStart(), size).drop_front(digest_size)),
             bytes->getBufferStart());
  return bytes;
}

std::unique_ptr<llvm::MemoryBuffer> read_file(const std::string& path) {
  if (!llvm::sys::fs::is_regular_file(path)) return nullptr;
  auto file = llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/false);
  return file ? std::move(*file) : nullptr;
}

/// All of it or nothing, whoever reads or writes meanwhile. LLVM's streams abort on a full disk.
bool write_file(const std::string& path, StringRef content) {
  llvm::SmallString<32> suffix;
  llvm::sys::fs::createUniquePath(".%%%%%%%%%%%%", suffix, /*MakeAbsolute=*/false);
  const std::string draft = path + suffix.c_str();
  std::ofstream stream(draft, std::ios::binary);
  stream << std::string_view(content);
  stream.close();
  if (stream && !llvm::sys::fs::rename(draft, path)) return true;
  std::ignore = llvm::sys::fs::remove(draft);
  return false;
}

/// A key's own file lists the names of its entries, the newest first.
std::vector<std::string> read_names(const std::string& path) {
  std::vector<std::string> names;
  const auto list = read_file(path);
  if (!list) return names;
  for (const StringRef name : llvm::split(list->getBuffer(), '\n')) {
    if (name.size() == digest_size && llvm::all_of(name, llvm::isHexDigit))
      names.emplace_back(name);
  }
  return names;
}

/// Pruning goes by the time of access, which most file systems keep for a day, or not at all.
void mark_as_used(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

}  // namespace

CacheEntry::CacheEntry(const Dependencies& dependencies, std::span<const StringRef> parts)
    : CacheEntry(encode(dependencies, parts)) {}

CacheEntry::CacheEntry(std::unique_ptr<llvm::MemoryBuffer> bytes) : bytes_(std::move(bytes)) {
  for (StringRef rest = bytes_->getBuffer().substr(digest_size); rest.size() >= word_size;) {
    fields_.push_back(rest.substr(word_size, llvm::support::endian::read64le(rest.data())));
    rest = rest.substr(word_size + padded(fields_.back().size()));
  }
}

std::optional<CacheEntry> CacheEntry::decode(std::unique_ptr<llvm::MemoryBuffer> bytes) {
  const StringRef all = bytes ? bytes->getBuffer() : "";
  if (all.size() <= digest_size || all.take_front(digest_size) != digest(all.substr(digest_size)))
    return std::nullopt;
  return CacheEntry(std::move(bytes));
}

StringRef CacheEntry::name() const { return bytes().take_front(digest_size); }

bool CacheEntry::all_dependencies(llvm::function_ref<bool(StringRef, StringRef)> test) const {
  for (StringRef rest = fields_.at(0); !rest.empty();) {
    const auto [path, after_path] = rest.split('\0');
    const auto [state, after_state] = after_path.split('\0');
    if (!test(path, state)) return false;
    rest = after_state;
  }
  return true;
}

std::string Cache::path_of(const Key& key) const {
  const std::string version = VRAMFIT_FRONTEND_VERSION;
  // LLVM prunes only files with this prefix.
  return folder_ / ("llvmcache-" + digest(version + llvm::join(key, separator)));
}

std::optional<CacheEntry> Cache::find(const Key& key, FileView& files) const {
  const std::string list = path_of(key);
  const auto holds = [&](StringRef path, StringRef state) { return files.holds(path, state); };
  for (const std::string& name : read_names(list)) {
    const std::string path = list + "-" + name;
    std::optional<CacheEntry> entry = CacheEntry::decode(read_file(path));
    if (!entry || entry->name() != name || !entry->all_dependencies(holds)) continue;
    mark_as_used(list);
    mark_as_used(path);
    return entry;
  }
  return std::nullopt;
}

// Of two runs that store under one key at once, one may go unlisted. It is compiled again.
void Cache::store(const Key& key, const CacheEntry& entry) const {
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  const std::string list = path_of(key);
  const std::string name = entry.name().str();
  if (!write_file(list + "-" + name, entry.bytes())) return;
  std::vector<std::string> names = read_names(list);
  std::erase(names, name);
  names.insert(names.begin(), name);
  names.resize(std::min(names.size(), version_limit));
  write_file(list, llvm::join(names, "\n"));
}

void Cache::take_turn(const Key& key, llvm::function_ref<void()> work) const {
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  const int lock = open((path_of(key) + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  flock(lock, LOCK_EX);
  work();
  close(lock);
}

void Cache::prune(std::uint64_t size_limit) const {
  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.MaxSizeBytes = size_limit;
  llvm::pruneCache(folder_.string(), policy);
}

}  // namespace vramfit
