// Times `vramfit check` beside `nvcc -c` and clang-tidy, on the same files in one run.
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace vramfit {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;
using Words = std::vector<std::string>;

struct Subject {
  fs::path folder;  ///< Under the checkouts.
  Words sources;
  Words flags;
  Words arguments;
  std::string device;
};

/// Seconds of wall time.
struct Timing {
  double nvcc = 0;  ///< Of all files, one after another.
  double nvcc_edited_file = 0;
  double clang_tidy = 0;
  double never_seen = 0;
  double edited = 0;
  double unchanged = 0;
  std::uint64_t peak_mib = 0;  ///< Of vramfit's largest process.
};

struct Run {
  double seconds = 0;
  int status = 0;
  std::uint64_t peak_mib = 0;
};

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::string program_named(StringRef name) {
  auto path = llvm::sys::findProgramByName(name);
  if (!path) throw std::runtime_error(fmt::format("{} is not on the PATH", name.str()));
  return *path;
}

Run run(const Words& command) {
  const std::vector<StringRef> words(command.begin(), command.end());
  const std::array<std::optional<StringRef>, 3> nowhere{"", "", ""};
  std::optional<llvm::sys::ProcessStatistics> statistics;
  const auto start = std::chrono::steady_clock::now();
  const int status = llvm::sys::ExecuteAndWait(words[0], words, std::nullopt, nowhere, 0, 0,
                                               nullptr, nullptr, &statistics);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return {time.count(), status, statistics ? statistics->PeakMemory / 1024 : 0};
}

/// Makes `to` look like `from` through links, but for a copy of `file`, which may then be edited.
void mirror(fs::path from, fs::path to, const fs::path& file) {
  for (const fs::path& step : file) {
    fs::create_directory(to);
    for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
      if (entry.path().filename() != step) fs::create_symlink(entry, to / entry.path().filename());
    }
    from /= step;
    to /= step;
  }
  std::ofstream(to, std::ios::binary) << std::ifstream(from, std::ios::binary).rdbuf();
}

/// Adds a statement to the file's last block that follows a parenthesis.
void edit_a_function(const std::string& file) {
  std::string text = llvm::MemoryBuffer::getFile(file).get()->getBuffer().str();
  size_t brace = text.rfind('{');
  while (brace != std::string::npos && !StringRef(text).take_front(brace).rtrim().ends_with(")")) {
    brace = StringRef(text).rfind('{', brace);
  }
  if (brace == std::string::npos) throw std::runtime_error("no function to edit in " + file);
  std::ofstream(file, std::ios::binary) << text.insert(brace + 1, "\n(void)0;");
}

/// The largest, and a CUDA file if there is one.
std::string file_to_edit(const Subject& subject, const fs::path& root) {
  return std::ranges::max(subject.sources, {}, [&](const std::string& source) {
    return std::pair(source.ends_with(".cu"), fs::file_size(root / subject.folder / source));
  });
}

class Bench {
 public:
  explicit Bench(const fs::path& root) : root_(fs::absolute(root)) {
    llvm::SmallString<128> folder;
    if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("vramfit-speed", folder))
      throw std::system_error(error);
    scratch_ = folder.c_str();
    for (const char* header : first_headers) {
      std::ofstream(first_file(header))
          << fmt::format("#include <{}>\n", header) << "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }";
    }
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() {
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
  }

  /// Empty where nvcc or vramfit cannot take the program.
  std::optional<Timing> time(const Subject& subject) {
    const std::string edited = file_to_edit(subject, root_);
    fs::current_path(scratch_);
    for (const char* folder : {"checkouts", "cache"}) fs::remove_all(folder);
    mirror(root_, scratch_ / "checkouts", (subject.folder / edited).lexically_normal());
    fs::current_path(scratch_ / "checkouts" / subject.folder);
    Timing timing;
    for (const std::string& source : subject.sources) {
      const Run nvcc = run(Words{nvcc_, "-forward-unknown-to-host-compiler", "-arch=sm_90", "-c",
                                 source, "-o", scratch_ / "object.o"} +
                           subject.flags);
      if (nvcc.status != 0) return std::nullopt;
      timing.nvcc += nvcc.seconds;
      if (source == edited) timing.nvcc_edited_file = nvcc.seconds;
      timing.clang_tidy += run(clang_tidy_command(source, subject.flags)).seconds;
    }
    return time_checks(subject, edited, timing) ? std::optional(timing) : std::nullopt;
  }

 private:
  /// One for each kind of prelude.
  static constexpr std::array first_headers{"stdio.h", "iostream", "thrust/sort.h"};

  [[nodiscard]] fs::path first_file(const fs::path& header) const {
    return scratch_ / header.filename().replace_extension(".cu");
  }

  /// With its default checks, on the host code.
  [[nodiscard]] Words clang_tidy_command(const std::string& source, Words flags) const {
    std::erase_if(flags, [](StringRef flag) { return flag.starts_with("--"); });
    const fs::path toolkit = fs::canonical(nvcc_).parent_path().parent_path();
    return Words{clang_tidy_,
                 "--config={Checks: 'clang-analyzer-*'}",
                 source,
                 "--",
                 "--cuda-host-only",
                 "--cuda-path=" + toolkit.string(),
                 "-isystem",
                 toolkit / "include",
                 "-isystem",
                 toolkit / "include/cccl"} +
           flags;
  }

  bool time_checks(const Subject& subject, const std::string& edited, Timing& timing) const {
    bool has_failed = false;
    const auto check = [&](const Words& sources, const char* cache) {
      Words arguments;
      for (const std::string& argument : subject.arguments)
        arguments.push_back("'" + argument + "'");
      const Run result =
          run(Words{VRAMFIT_PROGRAM, "check", "--fail-on=never", "--device", subject.device,
                    "--cache-dir", scratch_ / cache, "--args=" + llvm::join(arguments, " ")} +
              sources + Words{"--"} + subject.flags);
      has_failed |= result.status != 0;
      timing.peak_mib = std::max(timing.peak_mib, result.peak_mib);
      return result.seconds;
    };
    // Each program starts with the preludes, and with nothing that another program left.
    for (const char* header : first_headers) check({first_file(header)}, "prelude");
    fs::copy(scratch_ / "prelude", scratch_ / "cache");
    timing.never_seen = check(subject.sources, "cache");
    edit_a_function(edited);
    timing.edited = check(subject.sources, "cache");
    timing.unchanged = check(subject.sources, "cache");
    return !has_failed;
  }

  fs::path root_;
  std::string nvcc_ = program_named("nvcc");
  std::string clang_tidy_ = program_named(VRAMFIT_CLANG_TIDY);
  fs::path scratch_;
};

std::vector<Subject> read_subjects(const fs::path& list, unsigned stride) {
  std::vector<Subject> subjects;
  std::ifstream lines(list);
  unsigned number = 0;
  for (std::string line; std::getline(lines, line);) {
    if (number++ % stride != 0) continue;
    const nlohmann::json entry = nlohmann::json::parse(line);
    const fs::path repository = entry.at("repo").get<std::string>();
    subjects.push_back({repository.filename() / entry.at("dir").get<std::string>(),
                        entry.at("sources"), entry.at("flags"), entry.at("args"),
                        entry.at("device")});
  }
  return subjects;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void print_summary(const std::vector<Timing>& timings) {
  fmt::print("\n{} programs        median   median ratio   highest ratio\n", timings.size());
  const auto row = [&](const char* name, double Timing::* time, double Timing::* nvcc) {
    std::vector<double> times;
    std::vector<double> ratios;
    for (const Timing& timing : timings) {
      times.push_back(timing.*time);
      ratios.push_back(timing.*time / timing.*nvcc);
    }
    fmt::print("{:16} {:6.3f} s {:14.3f} {:15.3f}\n", name, median(times), median(ratios),
               std::ranges::max(ratios));
  };
  row("nvcc -c", &Timing::nvcc, &Timing::nvcc);
  row("clang-tidy", &Timing::clang_tidy, &Timing::nvcc);
  row("never seen", &Timing::never_seen, &Timing::nvcc);
  row("after an edit", &Timing::edited, &Timing::nvcc_edited_file);
  row("nothing changed", &Timing::unchanged, &Timing::nvcc);
  fmt::print("largest process of vramfit: {} MiB\n",
             std::ranges::max(timings, {}, &Timing::peak_mib).peak_mib);
}

void compare(const std::vector<Subject>& subjects, const fs::path& root) {
  Bench bench(root);
  std::vector<Timing> timings;
  fmt::print("   nvcc    tidy     new  edited    same   MiB\n");
  for (const Subject& subject : subjects) {
    const std::string name = subject.folder.filename();
    if (const std::optional<Timing> t = bench.time(subject)) {
      fmt::print("{:7.3f} {:7.3f} {:7.3f} {:7.3f} {:7.3f} {:5}  {}\n", t->nvcc, t->clang_tidy,
                 t->never_seen, t->edited, t->unchanged, t->peak_mib, name);
      timings.push_back(*t);
    } else {
      fmt::print("left out, since nvcc or vramfit failed: {}\n", name);
    }
    std::fflush(stdout);
  }
  if (timings.empty()) throw std::runtime_error("no program was timed");
  print_summary(timings);
}

}  // namespace
}  // namespace vramfit

int main(int argc, char** argv) try {
  unsigned stride = 1;
  const bool has_stride = argc == 5 && llvm::StringRef(argv[3]) == "--every" &&
                          llvm::to_integer(argv[4], stride) && stride != 0;
  if (argc != 3 && !has_stride) {
    throw std::runtime_error("usage: vramfit-speed PROGRAMS.jsonl CHECKOUTS [--every N]");
  }
  vramfit::compare(vramfit::read_subjects(argv[1], stride), argv[2]);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
