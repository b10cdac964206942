#include "driver/cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <system_error>

#include "analyzer/support/input_error.h"
#include "analyzer/support/strings.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;

std::error_code write_to(std::ostream&& stream, std::string_view text) {
  return stream << text << std::flush ? std::error_code()
                                      : std::error_code(errno, std::generic_category());
}

/// Puts off the signals that would end the process while a temporary file exists.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int each : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, each);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

std::error_code replace_file(const fs::path& path, std::string_view text) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  // A pipe or a device cannot be replaced.
  if (fs::exists(status) && !fs::is_regular_file(status))
    return write_to(std::ofstream(path), text);
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) return error;
  const HeldSignals held;
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), getpid());
  error = write_to(std::ofstream(draft), text);
  if (!error && fs::exists(status)) fs::permissions(draft, status.permissions(), error);
  if (!error) fs::rename(draft, target, error);
  std::error_code ignored;
  if (error) fs::remove(draft, ignored);
  return error;
}

}  // namespace

std::string_view to_string(Format format) {
  constexpr std::array names{"text", "json", "sarif", "github", "gitlab", "markdown", "html"};
  return names.at(static_cast<unsigned>(format));
}

void declare_output(OptionSet& options, OutputOptions& output, const std::vector<Format>& formats) {
  const auto choices =
      mapped(formats, [](Format each) { return std::pair(std::string(to_string(each)), each); });
  options.choice("--format", "How to write the result (default: " + choices.front().first + ")",
                 output.format, choices);
  options.value("-o,--output", "FILE", "Write here and not to standard output",
                [&](const std::string& path) {
                  if (path.empty()) throw InputError("-o takes the name of a file");
                  if (path != "-") output.file = path;
                });
}

void write_output(std::string_view text, const OutputOptions& output) {
  const std::error_code error = output.file ? replace_file(*output.file, text)
                                            : write_to(std::ostream(std::cout.rdbuf()), text);
  if (!error) return;
  const std::string name = output.file ? fmt::format("'{}'", output.file->string()) : "the output";
  throw InputError(fmt::format("cannot write {}: {}", name, error.message()));
}

std::optional<std::string> read_source_line(const Location& where) {
  // `#line` can name anything.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(where.file, ignored)) return std::nullopt;
  std::ifstream file(where.file);
  std::string line;
  for (unsigned number = 0; number < where.line; ++number) {
    if (!std::getline(file, line)) return std::nullopt;
  }
  if (line.ends_with('\r')) line.pop_back();
  return std::string(without_bom(line));
}

bool wants_colour(const OutputOptions& output) {
  const char* no_colour = std::getenv("NO_COLOR");
  return !output.file && isatty(STDOUT_FILENO) == 1 && (no_colour == nullptr || *no_colour == '\0');
}

}  // namespace vramfit
