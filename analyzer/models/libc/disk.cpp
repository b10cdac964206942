#include "analyzer/models/libc/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "analyzer/support/paths.h"

namespace vramfit::models {

namespace fs = std::filesystem;

DiskEntry::DiskEntry(const fs::path& root, const fs::path& from, std::string spelling)
    : name(std::move(spelling)), path(from / name), identity(path) {
  if (root.empty()) return;
  struct stat status{};
  error = stat(path.c_str(), &status) == 0 ? 0 : errno;
  if (name.empty()) error = ENOENT;
  std::error_code failure;
  is_link = fs::is_symlink(path, failure);
  path = fs::weakly_canonical(path, failure);
  identity = error == 0 ? std::to_string(status.st_dev) + ":" + std::to_string(status.st_ino)
                        : path.string();
  if (failure || !lies_in(path, root)) return;
  if (error != 0) {
    // A link that leads nowhere here may lead outside the folder where the program runs.
    if ((error == ENOENT || error == ENOTDIR) && !fs::is_symlink(path, failure))
      kind = Kind::Absent;
  } else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
    kind = S_ISREG(status.st_mode) ? Kind::File : Kind::Folder;
    size = status.st_size;
  }
}

void DiskEntry::stand_in(const std::optional<std::string>& text) {
  if (kind == Kind::Hidden) return;
  kind = text ? Kind::File : Kind::Absent;
  error = text ? 0 : ENOENT;
  size = text ? text->size() : 0;
  // It is only ever read.
  if (text) mapping_.reset(const_cast<char*>(text->data()), [](char* /*bytes*/) {});
}

std::optional<std::string_view> DiskEntry::contents() {
  if (kind != Kind::File) return std::nullopt;
  if (!mapping_) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    // One more byte, since an empty file cannot be mapped. Those of /proc, which only seem to be
    // empty, cannot be mapped at all.
    const std::size_t length = size + 1;
    void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (descriptor >= 0) close(descriptor);
    if (start == MAP_FAILED) {
      kind = Kind::Hidden;
      return std::nullopt;
    }
    mapping_.reset(static_cast<char*>(start), [length](char* bytes) { munmap(bytes, length); });
  }
  return std::string_view(mapping_.get(), size);
}

std::FILE* DiskEntry::stream() {
  if (!stream_) {
    if (std::FILE* opened = fmemopen(mapping_.get(), size, "r")) stream_.reset(opened, std::fclose);
  }
  return stream_.get();
}

const std::vector<FolderEntry>* DiskEntry::listing() {
  if (listing_ || kind != Kind::Folder) return listing_ ? &*listing_ : nullptr;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return nullptr;
  std::vector<FolderEntry> found;
  errno = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
  while (const dirent* next = readdir(folder.get())) found.push_back({next->d_name, next->d_type});
  return errno == 0 ? &listing_.emplace(std::move(found)) : nullptr;
}

std::uint64_t Disk::find(const Surroundings& surroundings, std::uint64_t from,
                         const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace({from, name}, entries_.size() + 1);
  if (is_new) {
    std::error_code ignored;
    const std::string& folder = surroundings.input_folder();
    const fs::path start = at(from) != nullptr ? at(from)->path : fs::current_path(ignored);
    const fs::path root = folder.empty() ? fs::path() : fs::canonical(folder, ignored);
    const DiskEntry& found = entries_.emplace_back(root, start, name);
    // A link inside the folder may come to lead elsewhere.
    if (!root.empty() &&
        (lies_in(found.path, root) || lies_in((start / name).lexically_normal(), root)))
      surroundings.note_input_path(start / name);
  }
  return entry->second;
}

}  // namespace vramfit::models
