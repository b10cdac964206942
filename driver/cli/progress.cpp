#include "driver/cli/progress.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "report/text/text_layout.h"

namespace vramfit {
namespace {

constexpr std::chrono::milliseconds delay{250};
constexpr const char* erase_line = "\r\033[K";

}  // namespace

Progress::Progress() {
  const char* kind = std::getenv("TERM");
  is_terminal_ =
      isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Progress::~Progress() { show(""); }

void Progress::show(const std::string& text) {
  if (std::exchange(is_showing_, false)) std::fputs(erase_line, stderr);
  if (text.empty() || !is_terminal_ || std::chrono::steady_clock::now() - start_ < delay) return;
  // With wrapping off, a long line stays one that can be erased.
  std::fputs(("\033[?7l" + printable(text) + "\033[?7h").c_str(), stderr);
  is_showing_ = true;
}

}  // namespace vramfit
