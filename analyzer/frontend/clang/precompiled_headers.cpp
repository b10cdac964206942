#include "analyzer/frontend/clang/precompiled_headers.h"

#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/clang/precompile.h"

namespace vramfit {
namespace {

using llvm::StringRef;

/// Of a cache entry. An empty header says that there can be none.
enum HeaderPart { Header, Identifiers, HeaderNames, UserDeclarations };

constexpr StringRef prelude_name = "prelude.pch";

auto items_of(StringRef list) { return llvm::split(list.trim('\n'), '\n'); }

StringRef macro_name(StringRef definition) {
  return definition.take_until([](char c) { return c == '=' || c == '(' || llvm::isSpace(c); });
}

/// One of the user's search paths, macros and forced includes.
struct PreprocessorFlag {
  StringRef spelling;
  StringRef value;
  bool shapes_prelude = false;

  [[nodiscard]] bool is_macro() const { return spelling == "-D" || spelling == "-U"; }
};

/// A guess, which saves building a prelude only to learn that it is the wrong one.
bool likely_shapes_prelude(const PreprocessorFlag& flag, FileView& files) {
  if (flag.is_macro()) return macro_name(flag.value) == "NDEBUG";
  return flag.spelling != "-include" && files.status(flag.value.str() + "/cuda_runtime.h");
}

/// A macro matters only if the prelude names it, and a folder only if it has one of its headers.
bool shapes(const PreprocessorFlag& flag, const CacheEntry& prelude, RecordingFileSystem& files) {
  if (flag.is_macro()) {
    return prelude.part(Identifiers).contains(("\n" + macro_name(flag.value) + "\n").str());
  }
  if (flag.spelling == "-include" || !files.exists(flag.value)) return false;
  return llvm::any_of(items_of(prelude.part(HeaderNames)), [&](StringRef name) {
    return !name.starts_with('/') && files.exists(flag.value + "/" + name.split('/').first) &&
           files.exists(flag.value + "/" + name);
  });
}

Source empty_source_like(const Source& source, std::span<const PreprocessorFlag> flags) {
  Source empty = source;
  empty.path = empty_source().path;
  empty.text.clear();
  empty.flags.preprocessor.clear();
  for (const PreprocessorFlag& flag : flags) {
    if (flag.shapes_prelude)
      llvm::append_values(empty.flags.preprocessor, flag.spelling.str(), flag.value.str());
  }
  return empty;
}

/// Returns the options of `compilation`'s new invocation, which has nothing left to predefine.
clang::PreprocessorOptions& use(const CacheEntry& entry, StringRef name, Compilation& compilation) {
  entry.all_dependencies([&](StringRef path, StringRef state) {
    compilation.files->depend_on(path, state);
    return true;
  });
  auto invocation = std::make_shared<clang::CompilerInvocation>(*compilation.invocation);
  compilation.invocation = invocation;
  clang::PreprocessorOptions& options = invocation->getPreprocessorOpts();
  options.ImplicitPCHInclude = compilation.files->add_built_in(name, entry.part(Header));
  // The cache has compared contents; Clang would compare times and flags.
  options.DisablePCHOrModuleValidation = clang::DisableValidationForModuleKind::All;
  options.Macros.clear();
  options.Includes.clear();
  options.MacroIncludes.clear();
  return options;
}

}  // namespace

Cache::Key PrecompiledHeaders::key_of(const char* kind, Cache::Key key, DevicePass pass) const {
  llvm::append_values(key, kind, environment_.digest, llvm::utostr(static_cast<unsigned>(pass)));
  return key;
}

CacheEntry PrecompiledHeaders::build(const Cache::Key& key, const Compilation& compilation) const {
  const Precompiled built = precompile(compilation).value_or(Precompiled{});
  const std::array<StringRef, 4> parts{built.header, built.identifiers, built.header_names,
                                       built.user_declarations};
  CacheEntry entry(compilation.files->dependencies(), parts);
  cache_.store(key, entry);
  return entry;
}

std::optional<CacheEntry> PrecompiledHeaders::prelude_for(Source empty, DevicePass pass,
                                                          const Libraries& libraries) const {
  // Without Thrust the prelude has no kernel, so one serves both device passes.
  const bool has_thrust = libraries.level == Libraries::Level::Thrust;
  if (!has_thrust) pass = std::min(pass, DevicePass::OwnKernels);
  if (libraries.level != Libraries::Level::None) {
    const char* name = has_thrust ? "thrust" : "standard";
    llvm::append_values(empty.flags.preprocessor, "-include",
                        (built_in_folder + name + "_headers.inc").str());
  }
  for (const std::string& name : libraries.toolkit_headers)
    llvm::append_values(empty.flags.preprocessor, "-include", (empty.cuda_headers / name).string());
  const Cache::Key key = key_of("prelude", clang_arguments(empty, pass), pass);
  std::optional<CacheEntry> entry = cache_.find(key, files_);
  if (entry) return entry;
  cache_.take_turn(key, [&] {
    entry = cache_.find(key, files_);
    if (entry) return;
    const ClangCommand command = make_command(empty, pass, files_);
    if (command.invocation)
      entry = build(key, {command.invocation, new RecordingFileSystem(files_), &empty, "", pass});
  });
  return entry;
}

std::optional<Compilation> PrecompiledHeaders::with_prelude(const Compilation& plain,
                                                            const Libraries& libraries) {
  const std::vector<std::string>& words = source_.flags.preprocessor;
  const bool has_prelude = source_.language == Language::Cuda || !libraries.empty();
  // The macros of `-imacros` come before the prelude, and could be any.
  if (!has_prelude || llvm::is_contained(words, "-imacros")) return std::nullopt;
  std::vector<PreprocessorFlag> flags;
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    PreprocessorFlag& flag = flags.emplace_back(words[i], words[i + 1]);
    flag.shapes_prelude = likely_shapes_prelude(flag, files_);
  }
  // One flag may lead the prelude to read what another changes.
  for (bool is_right = false; !is_right;) {
    prelude_ = prelude_for(empty_source_like(source_, flags), plain.pass, libraries);
    if (prelude_ && prelude_->part(Header).empty()) prelude_.reset();
    if (!prelude_) return std::nullopt;
    is_right = true;
    for (PreprocessorFlag& flag : flags) {
      if (flag.shapes_prelude || !shapes(flag, *prelude_, *plain.files)) continue;
      flag.shapes_prelude = true;
      is_right = false;
    }
  }
  Compilation compilation = plain;
  clang::PreprocessorOptions& options = use(*prelude_, prelude_name, compilation);
  for (const PreprocessorFlag& flag : flags) {
    if (flag.spelling == "-include") options.Includes.emplace_back(flag.value);
    if (flag.is_macro() && !flag.shapes_prelude)
      options.Macros.emplace_back(flag.value, flag.spelling == "-U");
  }
  return compilation;
}

std::optional<Compilation> PrecompiledHeaders::with_preamble(const Compilation& base,
                                                             bool may_build) {
  // C's headers are quickly read, and a preamble would hold the program's own with a wide `long`.
  if (source_.language == Language::C || source_.flags.for_windows) return std::nullopt;
  llvm::StringSet<> known;
  if (prelude_) known.insert_range(items_of(prelude_->part(HeaderNames)));
  const size_t size = IncludeScanner(files_).preamble_size(source_, std::move(known));
  if (size == 0) return std::nullopt;
  const StringRef text = base.text.take_front(size);
  Cache::Key key = key_of("preamble", identity_of(source_, base.pass), base.pass);
  llvm::append_values(key, text.str(), prelude_ ? prelude_->name().str() : "");
  preamble_ = cache_.find(key, files_);
  if (!preamble_ && may_build) {
    auto invocation = std::make_shared<clang::CompilerInvocation>(*base.invocation);
    invocation->getPreprocessorOpts().GeneratePreamble = true;
    invocation->getPreprocessorOpts().WriteCommentListToPCH = false;
    const Compilation start{invocation, new RecordingFileSystem(files_), &source_, text, base.pass};
    if (prelude_) start.files->add_built_in(prelude_name, prelude_->part(Header));
    preamble_ = build(key, start);
  }
  if (!preamble_ || preamble_->part(Header).empty()) return std::nullopt;
  Compilation compilation = base;
  compilation.preamble = preamble_->part(UserDeclarations);
  use(*preamble_, "preamble.pch", compilation).PrecompiledPreambleBytes = {size, true};
  return compilation;
}

}  // namespace vramfit
