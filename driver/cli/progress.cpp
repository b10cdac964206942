#include "driver/cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr std::chrono::milliseconds patience{250};
constexpr const char* erase_line = "\r\033[K";

}  // namespace

Progress::Progress() {
  const char* kind = std::getenv("TERM");
  is_terminal_ =
      isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Progress::~Progress() { clear(); }

void Progress::at_program(std::size_t number, std::size_t total, const std::string& name) {
  count_ = total > 1 ? fmt::format("[{}/{}] ", number, total) : "";
  show("analysing " + name);
}

CompileRequest Progress::watching(CompileRequest request) {
  request.progress = [this](std::size_t done, std::size_t total, const std::string& file) {
    show(fmt::format("compiled {} of {}: {}", done, total, file));
  };
  return request;
}

void Progress::clear() {
  if (std::exchange(is_showing_, false)) std::fputs(erase_line, stderr);
}

void Progress::show(const std::string& text) {
  if (!is_terminal_ || std::chrono::steady_clock::now() - start_ < patience) return;
  // With wrapping off, a long line stays one that can be erased.
  std::fputs(fmt::format("{}\033[?7l{}{}\033[?7h", erase_line, count_, printable(text)).c_str(),
             stderr);
  is_showing_ = true;
}

void print_note(const std::string& text) {
  std::fputs(fmt::format("vramfit: note: {}\n", printable(text)).c_str(), stderr);
}

}  // namespace vramfit
