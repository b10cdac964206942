#include "driver/cli/apply_fixes.h"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "driver/cli/output.h"
#include "driver/pipeline/fixes/fixes.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

/// A file is replaced and not written into, so its own mode would not stop that.
void require_writable(const FilePath& file) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool is_read_only =
      (fs::status(file, error).permissions() & fs::perms::owner_write) == fs::perms::none;
  if (is_read_only || access(file.c_str(), W_OK) != 0 ||
      access(file.parent_path().c_str(), W_OK) != 0)
    throw InputError(fmt::format("--fix: '{}' is read-only, so nothing was changed", shown(file)));
}

}  // namespace

void apply_fixes(std::span<const Result> results) {
  std::vector<TextEdit> edits;
  std::string made;
  for (const Result& result : results) {
    for (const Finding& finding : result.findings) {
      const std::size_t before = edits.size();
      if (!pipeline::merge_edits(finding.fix, edits) || edits.size() == before) continue;
      made += fmt::format("vramfit: fixed {}: {} [{}]\n",
                          printable(place(finding.fix.edits.front().where)),
                          printable(finding.fix.description), finding.rule);
    }
  }
  const std::map<FilePath, std::string> files = pipeline::edited_files(edits);
  for (const auto& [file, content] : files) require_writable(file);
  for (const auto& [file, content] : files) write_output(content, {.file = file});
  std::cerr << (made.empty() ? "vramfit: note: no finding has a fix\n" : made);
}

}  // namespace vramfit
