// Times the front end, and all that follows it, for each program of a list.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "driver/pipeline/pipeline.h"

namespace vramfit {
namespace {

/// Returns the seconds that were spent after the front end.
double time_program(const nlohmann::json& entry, const std::filesystem::path& root) {
  const std::filesystem::path repository = entry.at("repo").get<std::string>();
  std::filesystem::current_path(root / repository.filename() / entry.at("dir").get<std::string>());
  pipeline::Request request;
  for (const std::string source : entry.at("sources")) request.sources.files.emplace_back(source);
  request.sources.flags = entry.at("flags");
  request.sources.cache_dir = default_cache_dir();
  request.run.machine.devices = {load_device(entry.at("device"))};
  request.run.arguments = entry.at("args").get<std::vector<std::string>>();
  request.run.stats = true;

  const pipeline::Outcome outcome = pipeline::run(request);
  double front_end = 0;
  double analysis = 0;
  for (const auto& [phase, time] : outcome.stats->wall_time)
    (phase <= pipeline::Phase::Compile ? front_end : analysis) += time.count();
  fmt::print("{:8.3f} {:8.3f}  {:8} {}\n", front_end, analysis,
             to_string(outcome.results.at(0).estimate.verdict), entry.at("dir").get<std::string>());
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
