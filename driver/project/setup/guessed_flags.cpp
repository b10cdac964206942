#include "driver/project/setup/guessed_flags.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/raw_ostream.h>

#include "analyzer/frontend/cache/file_view.h"
#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

using llvm::StringRef;

/// As `configure_file` does it. A value that only the build knows becomes 0.
std::string filled_in(StringRef pattern, Macros variables) {
  static const llvm::Regex variable(R"(@([A-Za-z_0-9]+)@|\$\{([A-Za-z_0-9]+)\})");
  static const llvm::Regex option("^[ \t]*#[ \t]*cmakedefine(01)?[ \t]+([A-Za-z_0-9]+)(.*)");
  std::string text;
  for (const StringRef given : llvm::split(pattern, '\n')) {
    std::string line;
    llvm::SmallVector<StringRef> parts;
    StringRef rest = given;
    for (; variable.match(rest, &parts); rest = rest.substr(parts[0].end() - rest.begin())) {
      const auto found = variables.find((parts[1].empty() ? parts[2] : parts[1]).str());
      line += rest.take_front(parts[0].begin() - rest.begin()).str() +
              (found != variables.end() ? found->second : "0");
    }
    line += rest;
    if (option.match(line, &parts)) {
      const bool is_on = is_gpu_switch(parts[2]) || is_true_constant(variables[parts[2].str()]);
      const std::string value = parts[1].empty() ? parts[3].str() : (is_on ? " 1" : " 0");
      line = is_on || !parts[1].empty() ? "#define " + parts[2].str() + value : "";
    }
    text += line + '\n';
  }
  return text;
}

class FlagGuesser {
 public:
  FlagGuesser(SourceMap& map, FileId source, const std::optional<FilePath>& scratch)
      : map_(map), source_(source), scratch_(scratch), build_(read_build_files(map.path(source))) {}

  GuessedFlags guess() && {
    guessed_.flags = build_.flags;
    if (map_.path(source_).extension() == ".c")
      std::erase_if(guessed_.flags, [](StringRef flag) { return flag.starts_with("-std"); });
    for (const FileId id : map_.with_headers(source_)) {
      for (const SourceMap::Link& link : map_.links(id)) {
        if (!link.is_beside && !link.is_systems && !add(link)) note_missing(id, link.include);
      }
    }
    for (const auto& [folder, is_angled] : folders_) {
      const auto hides_header = [](const FilePath& entry) {
        return is_header(entry) && is_systems_header(entry.filename());
      };
      const bool is_safe = is_angled || llvm::none_of(entries_of(folder), hides_header);
      guessed_.flags.push_back((is_safe ? "-I" : "-iquote") + shown(folder));
    }
    return std::move(guessed_);
  }

 private:
  void note_missing(FileId includer, const Include& include) {
    const std::string& text = map_.text(includer);
    const unsigned line = 1 + StringRef(text).take_front(include.offset).count('\n');
    if (!conditions_) conditions_.emplace(map_, source_, macros_in(build_.flags));
    if (!conditions_->is_off({includer, line})) guessed_.missing.emplace_back(include.name);
  }

  /// Returns whether the header was found.
  bool add(const SourceMap::Link& link) {
    const FilePath name = FilePath(link.include.name).lexically_normal();
    const auto has_it = [&](const auto& each) { return is_file(each.first / name); };
    auto known = llvm::find_if(folders_, has_it);
    if (known == folders_.end()) {
      const std::optional<FilePath> file =
          link.files.empty() ? generated(name) : map_.path(link.files.front());
      if (!file) return false;
      const std::string& path = file->native();
      known =
          folders_.insert(known, {path.substr(0, path.size() - name.native().size() - 1), false});
    }
    known->second |= link.include.is_angled;
    return true;
  }

  std::optional<FilePath> generated(const FilePath& name) {
    const std::optional<std::string> text = generated_text(name);
    if (!text || !scratch_ || name.is_absolute() || *name.begin() == "..") return std::nullopt;
    FilePath file = real_path(*scratch_) / "generated" / digest(*text) / name;
    std::error_code ignored;
    std::filesystem::create_directories(file.parent_path(), ignored);
    if (read_text(file) != text) {
      llvm::consumeError(llvm::writeToOutput(file.native(), [&](llvm::raw_ostream& out) {
        out << *text;
        return llvm::Error::success();
      }));
    }
    return file;
  }

  std::optional<std::string> generated_text(const FilePath& name) {
    const std::string file = name.filename();
    const std::string stem = name.stem();
    for (const std::string& pattern : {file + ".in", file + ".cmake", file + ".cmake.in",
                                       stem + ".in" + name.extension().string()}) {
      const FileIds found = map_.named(pattern);
      if (found.empty()) continue;
      const auto nearness = [&](FileId id) {
        return shared_depth(map_.path(id), map_.path(source_));
      };
      return filled_in(map_.text(std::ranges::max(found, {}, nearness)), build_.variables);
    }
    // What CMake's `generate_export_header` writes.
    const std::string upper = StringRef(stem).upper();
    StringRef library = upper;
    if (!library.consume_back("EXPORT") || library.empty()) return std::nullopt;
    return fmt::format("#define {0}_EXPORT\n#define {0}_NO_EXPORT\n#define {0}_DEPRECATED\n",
                       library.rtrim("_-").str());
  }

  SourceMap& map_;
  FileId source_;
  const std::optional<FilePath>& scratch_;
  BuildSettings build_;
  std::optional<Conditions> conditions_;
  std::vector<std::pair<FilePath, bool>> folders_;  ///< And whether an angled name needs it.
  GuessedFlags guessed_;
};

}  // namespace

GuessedFlags guess_flags(SourceMap& map, FileId source, const std::optional<FilePath>& scratch) {
  return FlagGuesser(map, source, scratch).guess();
}

}  // namespace vramfit::project
