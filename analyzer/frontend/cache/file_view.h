#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace vramfit {

/// For each path that was looked at, what was found: nothing, a folder, a file, or its content.
/// That is a digest, and then a stamp by which an untouched file need not be read again.
using Dependencies = std::map<std::string, std::string>;

/// A path that has been seen in two states never holds.
void add_dependency(Dependencies& all, llvm::StringRef path, llvm::StringRef state);
/// For a file or a folder that the analysed program looks at.
Dependencies input_dependency(llvm::StringRef path);

inline constexpr std::size_t digest_size = 32;
/// That many hexadecimal digits.
std::string digest(llvm::StringRef text);

/// The disk under an overlay. It remembers what it found, so it serves one request only.
class FileView {
 public:
  using Overlay = std::map<std::filesystem::path, std::optional<std::string>>;

  /// `overlay` must outlive the view.
  explicit FileView(const Overlay& overlay);

  /// Without times, so that nothing can depend on them.
  llvm::ErrorOr<llvm::vfs::Status> status(llvm::StringRef path);
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> read(llvm::StringRef path);
  /// Whether `path` is still in a `state` from `Dependencies`.
  bool holds(llvm::StringRef path, llvm::StringRef state);
  /// The state of `path`, of which `read` gave `content`.
  std::string state_of(llvm::StringRef path,
                       const llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>& content);
  /// All that was looked at through this view, in this process.
  Dependencies seen();

 private:
  struct Found {
    llvm::ErrorOr<llvm::vfs::Status> status = std::error_code();
    const std::string* stand_in = nullptr;
    std::string stamp;
    std::string content_state;  ///< Empty until it is asked for.
    bool was_read = false;
  };

  Found& find(llvm::StringRef path);
  Found look_up(llvm::StringRef path);
  std::string without_links(llvm::StringRef path);

  llvm::StringMap<const std::optional<std::string>*> overlay_;
  llvm::StringMap<llvm::sys::fs::UniqueID> overlay_folders_;
  llvm::StringMap<std::filesystem::path> real_folders_;
  llvm::StringMap<Found> found_;
};

/// A folder that exists only in memory.
inline constexpr llvm::StringLiteral built_in_folder = "/vramfit-built-in/";

/// A view as Clang reads it, with the built-in files. It notes all that a result could depend on.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
 public:
  explicit RecordingFileSystem(FileView& view);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  /// Leaves the path alone, so that a precompiled header names its files as the source did.
  std::error_code makeAbsolute(llvm::SmallVectorImpl<char>&) const override { return {}; }

  /// Returns its path. `content` must outlive the file system.
  std::string add_built_in(llvm::StringRef name, llvm::StringRef content);
  void depend_on(llvm::StringRef path, llvm::StringRef state) {
    add_dependency(seen_, path, state);
  }
  [[nodiscard]] const Dependencies& dependencies() const { return seen_; }

 private:
  /// Makes the built-in file or folder that stands in for one of PyTorch's.
  void provide(llvm::StringRef path);

  FileView& view_;
  llvm::vfs::InMemoryFileSystem built_in_;
  Dependencies seen_;
};

/// Whether a state from `Dependencies` is that of a file that was read.
bool is_content(llvm::StringRef state);

}  // namespace vramfit
