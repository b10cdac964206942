#include "analyzer/frontend/cache/file_view.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/xxhash.h>
#include <sys/stat.h>

#include "analyzer/frontend/cache/respell.h"
#include "embedded/preludes.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;
using llvm::vfs::Status;
using Content = llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>;

constexpr StringRef unread_file = "file";
/// Of a path that was seen in two states. It never holds.
constexpr StringRef unsteady = "unsteady";

StringRef kind_of(const llvm::ErrorOr<Status>& status) {
  if (!status) return "missing";
  return status->isRegularFile() ? unread_file : "other";
}

/// Any write alters it, since nobody can set the time of the last change. Empty for a file so
/// fresh that the next write could get the same time.
std::string stamp_of(const struct stat& file) {
  constexpr std::time_t settling_seconds = 3;
  if (file.st_ctime + settling_seconds > std::time(nullptr)) return "";
  return fmt::format("{:x}.{:x}.{:x}.{:x}.{:x}.{:x}", file.st_dev, file.st_ino, file.st_size,
                     file.st_mtime, file.st_ctime, file.st_ctim.tv_nsec);
}

/// In front of a path whose state is that of `input_state`.
constexpr StringRef input_prefix = "input:";

/// Empty where a change could go unnoticed. A large file, such as a checkpoint, is not read.
std::string contents_of_input(const fs::path& path) {
  constexpr off_t max_hashed_bytes = 16 << 20;
  struct stat disk{};
  if (stat(path.c_str(), &disk) != 0) return fmt::format("error {}", errno);
  if (S_ISDIR(disk.st_mode)) {
    std::string names = "folder";
    std::error_code error;
    for (fs::directory_iterator next(path, error), end; next != end; next.increment(error)) {
      names += fmt::format("/{}/{}", next->path().filename().native(),
                           fmt::underlying(next->symlink_status(error).type()));
    }
    return names;
  }
  if (!S_ISREG(disk.st_mode) || disk.st_size > max_hashed_bytes) return stamp_of(disk);
  const Content content = llvm::MemoryBuffer::getFile(path.native(), false, false, true);
  return content ? digest((*content)->getBuffer()) : "";
}

std::string input_state(const fs::path& path) {
  std::error_code ignored;
  const std::string contents = contents_of_input(path);
  if (contents.empty()) return unsteady.str();
  return digest(fmt::format("{} {} {}", contents, fs::is_symlink(path, ignored),
                            fs::weakly_canonical(path, ignored).native()));
}

bool is_same_state(StringRef left, StringRef right) {
  return left.take_front(digest_size) == right.take_front(digest_size);
}

Status timeless_status(StringRef path, llvm::sys::fs::UniqueID id, std::uint64_t size,
                       llvm::sys::fs::file_type type) {
  return {path, id, {}, 0, 0, size, type, llvm::sys::fs::all_read};
}

/// On a device that no disk has.
llvm::sys::fs::UniqueID invented_id(StringRef path) {
  return {std::numeric_limits<std::uint64_t>::max() - 1, llvm::xxh3_64bits(path)};
}

/// Serves the very bytes that were hashed, even if the file changes meanwhile.
class Snapshot : public llvm::vfs::File {
 public:
  Snapshot(const Status& status, std::unique_ptr<llvm::MemoryBuffer> content)
      : status_(Status::copyWithNewSize(status, content->getBufferSize())),
        content_(std::move(content)) {}

  llvm::ErrorOr<Status> status() override { return status_; }
  Content getBuffer(const llvm::Twine&, int64_t, bool, bool) override {
    if (!content_) return std::make_error_code(std::errc::bad_file_descriptor);
    return std::move(content_);
  }
  std::error_code close() override { return {}; }

 private:
  Status status_;
  std::unique_ptr<llvm::MemoryBuffer> content_;
};

bool is_built_in(StringRef path) { return path.starts_with(built_in_folder.drop_back()); }

std::string hip_macros(StringRef list) {
  llvm::SmallVector<StringRef> names;
  llvm::SplitString(list.split('\n').second, names);
  std::string text;
  for (const StringRef name : names) text += fmt::format("#define hip{0} cuda{0}\n", name.str());
  return text;
}

}  // namespace

std::string digest(StringRef text) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool is_content(StringRef state) { return state.size() >= digest_size; }

void add_dependency(Dependencies& all, StringRef path, StringRef state) {
  const auto [entry, is_new] = all.try_emplace(path.str(), state);
  std::string& known = entry->second;
  if (is_new || is_same_state(known, state) || (state == unread_file && is_content(known))) return;
  known = known == unread_file && is_content(state) ? state : unsteady;
}

Dependencies input_dependency(StringRef path) {
  return {{(input_prefix + path).str(), input_state(path.str())}};
}

FileView::FileView(const Overlay& overlay) {
  for (const auto& [path, content] : overlay) {
    const fs::path real = without_links(path.string());
    overlay_[real.string()] = &content;
    if (!content) continue;
    for (fs::path folder = real.parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
      overlay_folders_[folder.string()] = invented_id(folder.string());
    }
  }
}

/// One file has many names: an overlay's need not be the one that an `#include` leads to.
std::string FileView::without_links(StringRef path) {
  std::error_code ignored;
  const fs::path given = path.str();
  const auto [folder, is_new] = real_folders_.try_emplace(given.parent_path().string());
  if (is_new) {
    folder->second = fs::weakly_canonical(fs::absolute(given, ignored).parent_path(), ignored);
  }
  fs::path real = (folder->second / given.filename()).lexically_normal();
  if (!real.has_filename()) real = real.parent_path();
  return fs::is_symlink(real, ignored) ? fs::weakly_canonical(real, ignored) : real;
}

FileView::Found FileView::look_up(StringRef path) {
  using llvm::sys::fs::file_type;
  Found found;
  const std::string real = overlay_.empty() ? "" : without_links(path);
  if (const std::optional<std::string>* content = overlay_.lookup(real)) {
    found.status = std::make_error_code(std::errc::no_such_file_or_directory);
    if (!*content) return found;
    found.stand_in = &**content;
    found.status =
        timeless_status(path, invented_id(real), (*content)->size(), file_type::regular_file);
    return found;
  }
  struct stat disk{};
  // The path may lead through a folder that only the overlay has, and out again.
  if (stat(path.str().c_str(), &disk) == 0 || (!real.empty() && stat(real.c_str(), &disk) == 0)) {
    const file_type type = S_ISREG(disk.st_mode)   ? file_type::regular_file
                           : S_ISDIR(disk.st_mode) ? file_type::directory_file
                                                   : file_type::type_unknown;
    found.status = timeless_status(path, {disk.st_dev, disk.st_ino}, disk.st_size, type);
    found.stamp = stamp_of(disk);
  } else if (const auto folder = overlay_folders_.find(real); folder != overlay_folders_.end()) {
    found.status = timeless_status(path, folder->second, 0, file_type::directory_file);
  } else {
    found.status = llvm::errnoAsErrorCode();
  }
  return found;
}

FileView::Found& FileView::find(StringRef path) {
  const auto [entry, is_new] = found_.try_emplace(path);
  if (is_new) entry->second = look_up(path);
  return entry->second;
}

llvm::ErrorOr<Status> FileView::status(StringRef path) { return find(path).status; }

Content FileView::read(StringRef path) {
  Found& found = find(path);
  if (!found.status) return found.status.getError();
  found.was_read = true;
  // A pipe or a device may never end.
  if (!found.status->isRegularFile()) {
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }
  if (found.stand_in) return llvm::MemoryBuffer::getMemBufferCopy(*found.stand_in, path);
  return llvm::MemoryBuffer::getFile(overlay_.empty() ? path.str() : without_links(path), false,
                                     true, /*IsVolatile=*/true);
}

bool FileView::holds(StringRef path, StringRef state) {
  if (path.consume_front(input_prefix))
    return state != unsteady && state == input_state(path.str());
  Found& found = find(path);
  const StringRef kind = kind_of(found.status);
  if (state == kind) return true;
  if (kind != unread_file) return false;
  if (found.content_state.empty()) {
    const bool is_untouched = !found.stamp.empty() && state.substr(digest_size) == found.stamp;
    found.content_state = is_untouched ? state.str() : state_of(path, read(path));
    found.was_read = true;
  }
  return is_same_state(found.content_state, state);
}

std::string FileView::state_of(StringRef path, const Content& content) {
  return content ? digest((*content)->getBuffer()) + find(path).stamp : "unreadable";
}

Dependencies FileView::seen() {
  Dependencies all;
  for (auto& [path, found] : found_) {
    const StringRef kind = kind_of(found.status);
    const bool has_content = found.was_read && kind == unread_file;
    if (has_content && found.content_state.empty())
      found.content_state = state_of(path, read(path));
    all.emplace(path, has_content ? found.content_state : kind);
  }
  return all;
}

RecordingFileSystem::RecordingFileSystem(FileView& view)
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()), view_(view) {
  for (const embedded::File& file : embedded::preludes()) {
    if (file.name == "hip_names.inc") {
      static const std::string macros = hip_macros(file.content);
      add_built_in(file.name, macros);
    } else {
      add_built_in(file.name, file.content);
    }
  }
  add_built_in("empty", "");
  for (const char* name : {"hip/hip_runtime.h", "hip/hip_runtime_api.h"})
    add_built_in(name, "#include <hip_runtime.inc>\n");
  for (const std::string name : {"windows", "Windows", "winsock", "winsock2", "WinSock2",
                                 "mmsystem", "basetsd", "BaseTsd"}) {
    add_built_in("windows/" + name + ".h", "#include <windows_api.inc>\n");
  }
  add_built_in("python/Python.h", "");
  // The prelude has what is known of these.
  for (const std::string name : {"conio", "crtdbg", "direct", "intrin", "io", "process", "tchar"})
    add_built_in("windows/" + name + ".h", "");
}

std::string RecordingFileSystem::add_built_in(StringRef name, StringRef content) {
  std::string path = (built_in_folder + name).str();
  built_in_.addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(content, path, false));
  return path;
}

void RecordingFileSystem::provide(StringRef path) {
  const StringRef name = path.drop_front(std::min(built_in_folder.size(), path.size()));
  const auto starts = [&](StringRef folder) {
    return name == folder || name.starts_with(folder.str() + '/');
  };
  if (llvm::none_of(std::array{"torch", "ATen", "c10", "THC", "TH", "python/pybind11"}, starts) ||
      name.contains("pybind11/detail") || built_in_.exists(path))
    return;
  const auto has = [&](StringRef word) { return name.contains(word); };
  if (!has(".")) {
    add_built_in(name.str() + "/.folder", "");
  } else if (llvm::any_of(std::array{"cuda", "cudnn", "THC"}, has)) {
    add_built_in(name, "#include <torch_cuda.inc>\n");
  } else if (llvm::any_of(std::array{"extension", "python", "pybind", "torch/torch.h"}, has)) {
    add_built_in(name, "#include <torch_python.inc>\n");
  } else {
    add_built_in(name, "#include <torch.inc>\n");
  }
}

llvm::ErrorOr<Status> RecordingFileSystem::status(const llvm::Twine& path) {
  const std::string name = path.str();
  if (is_built_in(name)) {
    provide(name);
    return built_in_.status(name);
  }
  auto found = view_.status(name);
  if (!seen_.contains(name)) depend_on(name, kind_of(found));
  return found;
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> RecordingFileSystem::openFileForRead(
    const llvm::Twine& path) {
  const std::string name = path.str();
  if (is_built_in(name)) {
    provide(name);
    return built_in_.openFileForRead(name);
  }
  const auto found = view_.status(name);
  Content content = view_.read(name);
  depend_on(name,
            kind_of(found) == unread_file ? view_.state_of(name, content) : kind_of(found).str());
  if (!content) return content.getError();
  if (const std::optional<std::string> text = respelled((*content)->getBuffer()))
    content = llvm::MemoryBuffer::getMemBufferCopy(*text, name);
  return std::make_unique<Snapshot>(*found, std::move(*content));
}

}  // namespace vramfit
