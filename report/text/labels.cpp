#include "report/text/labels.h"

#include <fmt/format.h>

#include <array>

#include "analyzer/estimate/verdict.h"

namespace vramfit {

std::string title_of(const std::string& program, const std::string& scenario) {
  return scenario.empty() || scenario == program ? program : program + " (" + scenario + ")";
}

std::string_view to_string(Space space) {
  return std::array{"device", "array", "managed", "pinned", "library", "host"}.at(
      static_cast<unsigned>(space));
}

std::string_view to_string(Overhead::Kind kind) {
  return std::array{"context", "statics", "threads", "rounding", "retained"}.at(
      static_cast<unsigned>(kind));
}

std::string_view to_string(SuppressedFinding::By by) {
  return std::array{"comment", "baseline"}.at(static_cast<unsigned>(by));
}

std::string_view to_string(Confirmation confirmation) {
  return std::array{"", "confirmed", "refuted", "not checked"}.at(
      static_cast<unsigned>(confirmation));
}

std::string_view to_string(LargestFit::Limit limit) {
  return std::array{"memory", "overflow", "program", "type"}.at(static_cast<unsigned>(limit));
}

std::string_view to_string(Verification::Method method) {
  return std::array{"replay", "trace"}.at(static_cast<unsigned>(method));
}

std::string count_text(const Buffer& buffer) {
  if (!buffer.most_count) return fmt::format(" ({} or more allocations)", buffer.least_count);
  if (buffer.most_count == 1) return "";
  if (buffer.most_count == buffer.least_count)
    return fmt::format(" ({} allocations)", buffer.least_count);
  return fmt::format(" ({} to {} allocations)", buffer.least_count, *buffer.most_count);
}

std::string overhead_text(Overhead::Kind kind, const DeviceProfile& device) {
  switch (kind) {
    case Overhead::Kind::Context:
      return fmt::format("[context, {}]", to_string(device.context.origin));
    case Overhead::Kind::Statics:
      return "[__device__ and __constant__ data]";
    case Overhead::Kind::Threads:
      return "[held by other threads meanwhile]";
    case Overhead::Kind::Retained:
      return "[kept by the driver: pools, holes, layouts, code]";
    case Overhead::Kind::Rounding:
      break;
  }
  return "[rounding]";
}

std::string in_full(const ByteBounds& bytes) {
  if (!bytes.exact() || bytes.min < Bytes(kib)) return to_string(bytes);
  return fmt::format("{} ({} bytes)", to_string(bytes), bytes.min.count());
}

std::string peaks_text(const ByPeak<ByteBounds>& peaks, std::size_t full) {
  std::string text;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    if (i > 0 && peaks[i].max == Bytes()) continue;
    text += fmt::format("{}{} {}", i > 0 ? ", " : "", peak_kinds[i].first,
                        i < full ? in_full(peaks[i]) : to_string(peaks[i]));
  }
  return text;
}

std::string verdict_text(const Result& result) {
  constexpr std::array phrases{"fits {}", "exceeds {}", "whether it fits {} depends on its input",
                               "cannot determine whether it fits {}"};
  const auto verdict = static_cast<unsigned>(result.estimate.verdict);
  const DeviceProfile& device = result.target.device;
  const bool other_limit = result.estimate.verdict == Verdict::Exceeds &&
                           fit_of(result.estimate.total.min, device) != Fit::SurelyNot;
  const std::optional<Bytes>& budget = result.target.budget;
  const char* which =
      budget && result.estimate.total.min > *budget ? "its budget on " : "a limit on ";
  const std::string limit = other_limit ? which + device.name : device.name;
  return fmt::format(fmt::runtime(phrases.at(verdict)), limit);
}

}  // namespace vramfit
