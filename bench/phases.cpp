// Times the front end, and all that follows it, for each program of a list.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "driver/pipeline/analysis.h"

namespace vramfit {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Returns the seconds that were spent after the front end.
double time_program(const nlohmann::json& entry, const std::filesystem::path& root) {
  const std::filesystem::path repository = entry.at("repo").get<std::string>();
  std::filesystem::current_path(root / repository.filename() / entry.at("dir").get<std::string>());
  CompileRequest request;
  for (const std::string source : entry.at("sources")) request.files.emplace_back(source);
  request.flags = entry.at("flags");
  request.cache_dir = default_cache_dir();
  Scenario scenario;
  scenario.target.device = load_device(entry.at("device"));
  scenario.arguments = entry.at("args").get<std::vector<std::string>>();

  const auto start = Clock::now();
  const Program program = load_program(request);
  const double front_end = seconds_since(start);
  const std::vector<Result> results = analyse_fully(program, scenario);
  const double analysis = seconds_since(start) - front_end;
  fmt::print("{:8.3f} {:8.3f}  {:8} {}\n", front_end, analysis,
             to_string(results.front().estimate.verdict), entry.at("dir").get<std::string>());
  return analysis;
}

void time_programs(const std::filesystem::path& list, const std::filesystem::path& root) {
  std::ifstream lines(list);
  std::vector<double> times;
  fmt::print("{:>8} {:>8}\n", "compile", "analyse");
  for (std::string line; std::getline(lines, line);) {
    times.push_back(time_program(nlohmann::json::parse(line), root));
  }
  if (times.empty()) throw std::runtime_error("no programs in " + list.string());
  std::ranges::sort(times);
  fmt::print("after the front end: median {:.3f} s, longest {:.3f} s, of {} programs\n",
             times[times.size() / 2], times.back(), times.size());
}

}  // namespace
}  // namespace vramfit

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: vramfit-bench PROGRAMS.jsonl CHECKOUTS");
  vramfit::time_programs(argv[1], std::filesystem::absolute(argv[2]));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
