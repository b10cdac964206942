#include "analyzer/frontend/windows/windows_long.h"

#include <clang/Lex/Preprocessor.h>

#include "analyzer/frontend/windows/windows_text.h"

namespace vramfit {
namespace {

using clang::SourceLocation;
using llvm::StringRef;

constexpr StringRef narrowed_mark = "<narrowed>";

/// Holds the narrowed text, a null, and the original of the same length.
class NarrowedBuffer : public llvm::MemoryBuffer {
 public:
  NarrowedBuffer(const std::string& narrowed, const std::string& original)
      : both_(narrowed + '\0' + original) {
    init(both_.data(), both_.data() + narrowed.size(), true);
  }

  [[nodiscard]] StringRef getBufferIdentifier() const override { return narrowed_mark; }
  [[nodiscard]] BufferKind getBufferKind() const override { return MemoryBuffer_Malloc; }

 private:
  std::string both_;
};

class FileNarrower : public clang::PPCallbacks {
 public:
  explicit FileNarrower(clang::SourceManager& sources) : sources_(sources) {}

  void narrow(clang::FileEntryRef file) {
    if (!seen_.insert(&file.getFileEntry()).second) return;
    const std::optional<llvm::MemoryBufferRef> content =
        sources_.getMemoryBufferForFileOrNone(file);
    if (!content) return;
    const std::string original = content->getBuffer().str();
    const std::string narrowed = with_narrow_long(original);
    if (narrowed == original) return;
    sources_.overrideFileContents(file, std::make_unique<NarrowedBuffer>(narrowed, original));
  }

  void InclusionDirective(SourceLocation hash, const clang::Token&, StringRef, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef file, StringRef,
                          StringRef, const clang::Module*, bool,
                          clang::SrcMgr::CharacteristicKind kind) override {
    if (!file || clang::SrcMgr::isSystem(kind) || sources_.isInSystemHeader(hash)) return;
    // What is installed here was configured for this system, and says `long` for 64 bits.
    if (file->getName().starts_with("/usr/include/") ||
        file->getName().starts_with("/usr/local/include/")) {
      return;
    }
    const std::optional<llvm::MemoryBufferRef> content =
        sources_.getMemoryBufferForFileOrNone(*file);
    if (content && !content->getBuffer().contains(" system_header")) narrow(*file);
  }

 private:
  clang::SourceManager& sources_;
  llvm::DenseSet<const clang::FileEntry*> seen_;
};

}  // namespace

void narrow_long(clang::Preprocessor& preprocessor) {
  clang::SourceManager& sources = preprocessor.getSourceManager();
  auto narrower = std::make_unique<FileNarrower>(sources);
  if (const auto main = sources.getFileEntryRefForID(sources.getMainFileID()))
    narrower->narrow(*main);
  preprocessor.addPPCallbacks(std::move(narrower));
}

StringRef as_written(StringRef piece, SourceLocation place, const clang::SourceManager& sources) {
  const auto buffer = sources.getBufferOrNone(sources.getFileID(sources.getFileLoc(place)));
  if (piece.empty() || !buffer || buffer->getBufferIdentifier() != narrowed_mark ||
      piece.begin() < buffer->getBufferStart() || piece.end() > buffer->getBufferEnd()) {
    return piece;
  }
  const char* original = piece.data() + buffer->getBufferSize() + 1;
  std::size_t size = piece.size();
  // The last token may have been longer.
  while (piece.data()[size] == ' ' && original[size] != ' ') ++size;
  return {original, size};
}

}  // namespace vramfit
