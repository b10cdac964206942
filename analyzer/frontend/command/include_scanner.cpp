#include "analyzer/frontend/command/include_scanner.h"

#include <clang/Lex/DependencyDirectivesScanner.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <array>
#include <set>

#include "analyzer/frontend/cache/file_view.h"
#include "analyzer/frontend/command/raw_tokens.h"
#include "analyzer/frontend/command/search_folders.h"
#include "analyzer/support/strings.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;
namespace directives = clang::dependency_directives_scan;
using llvm::StringRef;

constexpr std::uint64_t header_size_limit = std::uint64_t{64} << 20;

/// Where a preamble must end: at the first brace, since bodies are what people edit, or at a
/// directive whose effect a precompiled header may lose.
size_t head_size(const std::string& text) {
  const std::vector<RawToken> tokens = raw_tokens(text);
  const auto at = [&](size_t i) { return i < tokens.size() ? tokens[i] : RawToken{"", true}; };
  bool is_in_directive = false;
  for (const auto [i, token] : llvm::enumerate(tokens)) {
    if (!token.starts_line && is_in_directive) continue;
    is_in_directive = token.starts_directive();
    const RawToken name = at(i + 1);
    const bool may_be_lost = name.starts_line || !llvm::isAlpha(name.text.front()) ||
                             name.text == "line" ||
                             (name.text == "pragma" && at(i + 2).text != "once");
    if (is_in_directive ? may_be_lost : token.text == "{" || token.text == "_Pragma")
      return token.text.end() - text.data();
  }
  return text.size();
}

/// A macro may put the `omp` before it, so a clause after it counts too.
bool has_target_directive(StringRef text) {
  constexpr StringRef word = "target";
  constexpr StringRef blanks = " \t\r\n\\";
  for (size_t at = 0; (at = text.find(word, at)) != StringRef::npos; at += word.size()) {
    const StringRef before = text.take_front(at).rtrim(blanks);
    const StringRef after = text.drop_front(at + word.size()).ltrim(blanks);
    const auto follows = [&](StringRef clause) { return after.starts_with(clause); };
    if (before.ends_with("omp") || before.ends_with("omp declare") ||
        llvm::any_of(std::array{"teams", "map(", "data map", "enter data", "parallel "}, follows))
      return true;
  }
  return false;
}

bool is_libraries_macro(StringRef name) {
  name = name.ltrim('_');
  return llvm::any_of(
      std::array{"THRUST_", "CUB_", "CCCL_", "LIBCUDACXX_", "GLIBCXX_", "CUDA_NO_", "CG_"},
      [&](StringRef prefix) { return name.starts_with(prefix); });
}

}  // namespace

/// What one source file leads to.
class IncludeScanner::Walk {
 public:
  Walk(IncludeScanner& scanner, const Source& source) : scanner_(scanner) {
    const std::vector<std::string>& words = source.flags.preprocessor;
    for (const StringRef flag : {"-iquote", "-I", "-isystem", "-idirafter"}) {
      for (size_t i = 0; i + 1 < words.size(); i += 2) {
        if (words[i] == flag && !is_toolkit_folder(words[i + 1], scanner.files_))
          folders_.push_back(words[i + 1]);
      }
      if (flag == "-iquote") first_angled_folder_ = folders_.size();
    }
    for (size_t i = 0; i + 1 < words.size(); i += 2) {
      if (words[i] == "-include" || words[i] == "-imacros")
        follow({.includes = {Include{words[i + 1]}}}, "");
    }
  }

  void follow(const Outline& outline, StringRef path) {
    add(outline, path);
    while (!waiting_.empty()) {
      const auto [include, includer] = waiting_.pop_back_val();
      resolve(*include, includer);
    }
  }

  std::set<std::string> headers;
  std::set<std::string> not_found;
  bool is_complete = true;
  bool mentions_kernels = false;
  bool mentions_target = false;
  bool configures_libraries = false;

 private:
  void add(const Outline& outline, StringRef path) {
    is_complete &= outline.is_complete;
    mentions_kernels |= outline.mentions_kernels;
    mentions_target |= outline.mentions_target;
    configures_libraries |= outline.configures_libraries;
    for (const Include& include : outline.includes) waiting_.emplace_back(&include, path);
  }

  /// `#include_next` is taken to mean every header of its name.
  void resolve(const Include& include, StringRef includer) {
    bool is_found = !include.is_angled && visit(llvm::sys::path::parent_path(includer), include);
    for (size_t i = include.is_angled ? first_angled_folder_ : 0;
         i < folders_.size() && (!is_found || include.is_next); ++i) {
      is_found |= visit(folders_[i], include);
    }
    if (!is_found) not_found.insert(include.name);
  }

  bool visit(StringRef folder, const Include& include) {
    const bool is_whole = folder.empty() || include.name.starts_with('/');
    const std::string path = is_whole ? include.name : folder.str() + "/" + include.name;
    const auto status = scanner_.files_.status(path);
    if (!status || !status->isRegularFile()) return false;
    // By identity, since headers that include each other through `..` get ever longer names.
    if (seen_.insert(status->getUniqueID()).second) {
      add(scanner_.header(path), *headers.insert(path).first);
    }
    return true;
  }

  IncludeScanner& scanner_;
  std::vector<std::string> folders_;
  size_t first_angled_folder_ = 0;
  llvm::SmallVector<std::pair<const Include*, StringRef>> waiting_;
  std::set<llvm::sys::fs::UniqueID> seen_;
};

IncludeScanner::Outline IncludeScanner::outline_of(StringRef text) {
  const size_t size = text.size();
  text = without_bom(text);
  Outline outline;
  outline.mentions_kernels = text.contains("__global__");
  outline.mentions_target = has_target_directive(text);
  llvm::SmallVector<directives::Token> tokens;
  llvm::SmallVector<directives::Directive> lines;
  outline.is_complete = !clang::scanSourceForDependencyDirectives(text, tokens, lines);
  for (const directives::Directive& line : lines) {
    if ((line.Kind == directives::pp_define || line.Kind == directives::pp_undef) &&
        line.Tokens.size() > 2)
      outline.configures_libraries |= is_libraries_macro(text.substr(line.Tokens[2].Offset));
    const bool is_next = line.Kind == directives::pp_include_next;
    if (line.Kind != directives::pp_include && line.Kind != directives::pp_import && !is_next)
      continue;
    const StringRef name =
        line.Tokens.size() > 2 ? text.substr(line.Tokens[2].Offset, line.Tokens[2].Length) : "";
    if (name.size() < 3 || !StringRef("<\"").contains(name.front())) {
      outline.is_complete = false;
      continue;
    }
    outline.includes.push_back({name.drop_front().drop_back().str(), name.front() == '<', is_next,
                                size - text.size() + line.Tokens.back().getEnd()});
  }
  return outline;
}

const IncludeScanner::Outline& IncludeScanner::header(const std::string& path) {
  const auto [entry, is_new] = headers_.try_emplace(path);
  if (!is_new) return entry->second;
  entry->second.is_complete = false;
  if (files_.status(path)->getSize() > header_size_limit) return entry->second;
  if (const auto content = files_.read(path)) entry->second = outline_of((*content)->getBuffer());
  return entry->second;
}

IncludeScan IncludeScanner::scan(const Source& source) {
  Walk walk(*this, source);
  walk.follow(outline_of(source.text), source.path);
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  IncludeScan result{{}, {walk.not_found.begin(), walk.not_found.end()}, walk.is_complete};
  for (const std::string& path : walk.headers) {
    result.includes.push_back((here / path).lexically_normal());
  }
  return result;
}

bool IncludeScanner::mentions_kernels(const Source& source) {
  const Outline outline = outline_of(source.text);
  if (outline.mentions_kernels) return true;
  Walk walk(*this, source);
  walk.follow(outline, source.path);
  return walk.mentions_kernels;
}

bool IncludeScanner::mentions_target_directives(const Source& source) {
  const Outline outline = outline_of(source.text);
  Walk walk(*this, source);
  walk.follow(outline, source.path);
  return walk.mentions_target;
}

Libraries IncludeScanner::libraries_of(const Source& source) {
  Walk walk(*this, source);
  walk.follow(outline_of(source.text), source.path);
  if (walk.configures_libraries || source.language == Language::C) return {};
  const auto includes = [&](std::initializer_list<StringRef> starts) {
    return llvm::any_of(starts, [&](StringRef start) {
      const auto next = walk.not_found.lower_bound(start.str());
      return next != walk.not_found.end() &&
             (start.ends_with('/') ? next->starts_with(start) : *next == start);
    });
  };
  using Level = Libraries::Level;
  Libraries libraries;
  if (includes({"algorithm", "chrono", "map", "memory", "random", "string", "vector"}))
    libraries.level = Level::Standard;
  if (includes({"fstream", "iostream", "sstream"})) libraries.level = Level::Streams;
  if (source.language != Language::Cuda) return libraries;
  if (includes({"thrust/", "cub/"})) return {Level::Thrust, {}};
  if (includes({"cuda_bf16.h", "cublas_v2.h", "cublasLt.h", "mma.h"}))
    libraries.toolkit_headers = {"cuda_fp16.h", "cuda_bf16.h"};
  for (const char* name : {"cooperative_groups.h", "cooperative_groups/reduce.h"}) {
    if (includes({name})) libraries.toolkit_headers.emplace_back(name);
  }
  return libraries;
}

size_t IncludeScanner::preamble_size(const Source& source, llvm::StringSet<> known) {
  const size_t limit = head_size(source.text);
  Walk walk(*this, source);
  size_t size = 0;
  for (const Include& include : outline_of(source.text).includes) {
    if (include.end > limit || source.text[include.end - 1] != '\n') break;
    const size_t headers_before = walk.headers.size();
    walk.follow({.includes = {include}}, source.path);
    // A library that is found through a flag is named in angle brackets too.
    bool is_new = include.is_angled && walk.headers.size() > headers_before;
    // Portable code names HIP's headers in the arm of an `#if` that is not taken.
    for (const std::string& name : walk.not_found)
      is_new |= known.insert(name).second && !name.starts_with("hip");
    if (is_new) size = include.end;
  }
  return size;
}

}  // namespace vramfit
