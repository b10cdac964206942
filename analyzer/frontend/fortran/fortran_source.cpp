#include "analyzer/frontend/fortran/fortran_source.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "analyzer/frontend/command/flags.h"
#include "analyzer/frontend/command/source.h"
#include "analyzer/frontend/offload/offload_command.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/strings.h"

namespace vramfit::fortran {
namespace {

using llvm::StringRef;

struct Translation {
  StringRef spellings;  ///< Separated by spaces.
  StringRef for_flang;
};

constexpr Translation translations[] = {
    {"-Mpreprocess -cpp", "-cpp"},
    {"-Mfree -Mfreeform -ffree-form", "-ffree-form"},
    {"-Mfixed -Mnofree -ffixed-form", "-ffixed-form"},
    {"-Mextend -ffixed-line-length-132 -ffixed-line-length=132", "-ffixed-line-length=132"},
    {"-r8 -Mr8 -fdefault-real-8", "-fdefault-real-8"},
    {"-r8 -Mr8 -fdefault-double-8", "-fdefault-double-8"},
    {"-i8 -Mi8 -fdefault-integer-8", "-fdefault-integer-8"},
    {"-Msave -fno-automatic", "-fno-automatic"},
    {"-Mallocatable=95 -fno-realloc-lhs", "-fno-realloc-lhs"},
    {"-Mnobackslash -fbackslash", "-fbackslash"},
    {"-mp -mp=multicore -mp=gpu -fopenmp", "-fopenmp"},
};

/// Returns whether the flag turns CUDA Fortran on.
bool read_flag(StringRef word, FortranSource& source) {
  for (const Translation& each : translations) {
    if (llvm::is_contained(llvm::split(each.spellings, ' '), word))
      source.options.push_back(each.for_flang.str());
  }
  const auto [name, values] = word.split('=');
  const auto has = [&](StringRef value) {
    return llvm::is_contained(llvm::split(values, ','), value);
  };
  if (name == "-gpu" || name == "-ta") {
    if (has("managed") || has("mem:managed") || has("tesla:managed"))
      source.default_memory = Memory::Managed;
    if (has("pinned") || has("mem:separate:pinnedalloc") || has("tesla:pinned"))
      source.default_memory = Memory::Pinned;
  }
  const bool is_for_host = has("host") || has("multicore");
  if (name == "-stdpar" && !is_for_host) source.offload_directives.emplace_back("do concurrent");
  return name == "-cuda" || name == "-Mcuda" || word == "-fcuda";
}

}  // namespace

bool FortranSource::needs_preprocessing() const {
  return StringRef(text).contains_insensitive("include") ||
         (llvm::is_contained(options, "-cpp") && StringRef(text).contains('#'));
}

FortranSource read_fortran_source(const SourceCommand& command, const CompileRequest& request,
                                  FileView& files) {
  Source read = read_source(command, request, files);
  FortranSource source{std::move(read.path), std::move(read.text)};
  const std::string extension = command.file.extension();
  const std::string lower = StringRef(extension).lower();
  source.options.emplace_back(extension != lower || lower == ".fpp" ? "-cpp" : "-nocpp");
  const bool is_fixed = llvm::is_contained({".f", ".for", ".ftn", ".fpp", ".f77"}, lower);
  source.options.emplace_back(is_fixed ? "-ffixed-form" : "-ffree-form");

  bool is_cuda = lower == ".cuf";
  std::vector<std::string> words = command.flags;
  llvm::append_range(words, request.flags);
  for (const std::string& word : words) is_cuda |= read_flag(word, source);
  const Flags& common = read.flags;
  is_cuda |= common.language == Language::Cuda;
  if (offload::offloads_openacc(common)) source.offload_directives.emplace_back("!$acc");
  if (offload::offloads_openmp(common, Language::C) ||
      offload::may_offload_openmp(common, Language::C))
    llvm::append_values(source.offload_directives, "!$omp target", "!$omp declare target");
  source.options.insert(source.options.end(), {"-x", is_cuda ? "cuda" : "f95"});
  for (size_t i = 0; i + 1 < common.preprocessor.size(); i += 2) {
    const std::string& flag = common.preprocessor[i];
    if (flag == "-D" || flag == "-U") source.options.push_back(flag + common.preprocessor[i + 1]);
    if (flag == "-I" || flag == "-isystem")
      source.include_folders.emplace_back(common.preprocessor[i + 1]);
  }
  return source;
}

ModuleNames scan_modules(std::string_view text) {
  static const llvm::Regex module("^module +([a-z0-9_]+) *$");
  static const llvm::Regex submodule(
      "^submodule *\\( *([a-z0-9_]+) *(: *([a-z0-9_]+))? *\\) *([a-z0-9_]+)");
  static const llvm::Regex use("^use( +| *(, *[a-z_]+ *)?:: *)([a-z0-9_]+)");
  ModuleNames names;
  std::string lower = lower_case(without_bom(text));
  std::ranges::replace(lower, '\t', ' ');
  for (StringRef line : llvm::split(lower, '\n')) {
    line = line.trim();
    line.consume_front("!@cuf");
    for (StringRef statement : llvm::split(line.split('!').first, ';')) {
      statement = statement.trim();
      llvm::SmallVector<StringRef, 5> found;
      if (statement.starts_with("use") && use.match(statement, &found)) {
        names.used.insert(found[3].str());
      } else if (statement.starts_with("module") && module.match(statement, &found)) {
        names.defined.insert(found[1].str());
      } else if (statement.starts_with("submodule") && submodule.match(statement, &found)) {
        names.defined.insert((found[1] + "-" + found[4]).str());
        names.used.insert(found[3].empty() ? found[1].str() : (found[1] + "-" + found[3]).str());
      }
    }
  }
  return names;
}

void note_offloading(std::string_view text, FortranSource& source) {
  for (const std::string& directive : source.offload_directives) {
    // Fixed form has other sentinels, and blanks between the words are free.
    std::string pattern;
    for (const char letter : directive) {
      pattern += letter == '!'   ? "[!c*]"
                 : letter == ' ' ? "[ \t]*"
                                 : llvm::Regex::escape(StringRef(&letter, 1));
    }
    llvm::SmallVector<StringRef, 1> found;
    if (!llvm::Regex(pattern, llvm::Regex::IgnoreCase).match(text, &found)) continue;
    const StringRef own = source.text;
    const size_t at = own.find(found[0]);
    const auto line =
        static_cast<unsigned>(at == StringRef::npos ? 1 : own.take_front(at).count('\n') + 1);
    source.omissions.push_back(
        {{notes::tidy_path(source.path), line, 1},
         fmt::format("what `{}` puts on the GPU, which has no model", directive)});
  }
}

}  // namespace vramfit::fortran
