#include "analyzer/advice/cpu_comparison.h"

#include <algorithm>
#include <array>

#include "analyzer/advice/buffer_pairs.h"
#include "analyzer/advice/savings.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

/// A difference matters from the less of these: a size, and one part in so many of the limit.
constexpr Integer large_difference = gib;
constexpr Integer parts_of_limit = 10;

struct Words {
  std::string_view key;
  std::string_view title;
};
constexpr std::array<Words, 12> reasons{{
    {"wider-elements", "wider element types"},
    {"struct-padding", "struct padding and alignment"},
    {"second-copy", "a second copy"},
    {"replication", "replication"},
    {"staging", "staging and library workspaces"},
    {"held-longer", "held longer than needed"},
    {"other-time", "held at another time on the CPU"},
    {"pitch-and-rounding", "pitch and rounding"},
    {"runtime", "heap, stack and context"},
    {"gpu-only", "on the GPU only"},
    {"cpu-only", "on the CPU only"},
    {"unexplained", "unexplained"},
}};

Integer magnitude(Integer bytes) { return bytes < 0 ? -bytes : bytes; }

Idleness idleness_of(const Schedule& schedule, const Estimate& estimate, const Target& target) {
  Idleness idleness;
  const auto& activity = schedule.footprint().activity;
  idleness.has_streams = activity && activity->has_streams;
  for (const Step& step : removals(schedule))
    idleness.unused.insert(key_of(step.buffer, Space::Device));
  if (const std::optional<Saving> saving = find_idle(schedule, estimate, target)) {
    idleness.idle_bytes = size_of(estimate.device.bytes) - size_of(saving->peak);
    for (const Step& step : saving->steps) idleness.idle.insert(key_of(step.buffer, Space::Device));
  }
  return idleness;
}

Contribution contribution_of(const Overhead& overhead) {
  constexpr std::array<std::pair<Reason, const char*>, 5> kinds{{
      {Reason::Runtime, "the context that every process has"},
      {Reason::Runtime, "`__device__` and `__constant__` variables"},
      {Reason::Replication, "what other threads hold meanwhile"},
      {Reason::PitchAndRounding, "the driver rounds allocations up to its pages"},
      {Reason::PitchAndRounding, "the most that the driver keeps in pools, holes and layouts"},
  }};
  const auto& [reason, what] = kinds.at(static_cast<unsigned>(overhead.kind));
  return {reason, size_of(overhead.bytes), {}, what};
}

void add_shares(std::vector<Contribution> parts, Comparison& comparison) {
  Integer rest = comparison.difference();
  for (const Contribution& part : parts) rest -= part.bytes;
  if (rest != 0)
    parts.push_back({Reason::Unexplained, rest, {}, "bounds that do not meet at one moment"});
  std::map<Reason, Share> shares;
  for (const Contribution& part : parts) {
    Share& share = shares.try_emplace(part.reason, Share{part.reason}).first->second;
    share.bytes += part.bytes;
    // A sentence with a count of its own is true of its own bytes only.
    const auto same = std::ranges::find_if(share.parts, [&](const Contribution& other) {
      return other.where == part.where && other.what == part.what && !part.is_counted;
    });
    if (same == share.parts.end()) {
      share.parts.push_back(part);
    } else {
      same->bytes += part.bytes;
    }
  }
  Integer level = size_of(comparison.cpu.compared);
  for (auto& [reason, share] : shares) {
    std::erase_if(share.parts, [](const Contribution& part) { return part.bytes == 0; });
    if (share.bytes == 0) continue;
    if (level > 0)
      share.factor = static_cast<double>(level + share.bytes) / static_cast<double>(level);
    level += share.bytes;
    sort_stably(share.parts, std::greater(),
                [](const Contribution& part) { return magnitude(part.bytes); });
    comparison.shares.push_back(std::move(share));
  }
}

std::shared_ptr<Comparison> compare_path(const Footprint& footprint, const Estimate& estimate,
                                         const Target& target, const CpuPath* cpu,
                                         bool only_if_bloated, const SymbolicRun* symbolic) {
  const Schedule schedule(footprint);
  auto comparison = std::make_shared<Comparison>();
  comparison->cpu = cpu != nullptr ? *cpu : copied_buffers(schedule, estimate);
  if (cpu == nullptr && comparison->cpu.holdings.empty()) return nullptr;
  comparison->gpu_peak = estimate.device.bytes;
  comparison->gpu_total = estimate.total;
  if (estimate.total.max != Bytes()) comparison->context = target.device.context.bytes;
  if (only_if_bloated && !is_bloated(*comparison, target)) return nullptr;
  if (!comparison->cpu.compared.max) return comparison;
  std::vector<Holding> holdings = holdings_of(schedule, estimate);
  if (symbolic != nullptr) add_growth(*symbolic, holdings);
  std::vector<Contribution> parts =
      attribute(holdings, idleness_of(schedule, estimate, target), *comparison);
  for (const Overhead& overhead : estimate.overheads) parts.push_back(contribution_of(overhead));
  add_shares(std::move(parts), *comparison);
  return comparison;
}

}  // namespace

std::string_view to_string(Reason reason) { return reasons.at(static_cast<unsigned>(reason)).key; }
std::string_view title_of(Reason reason) { return reasons.at(static_cast<unsigned>(reason)).title; }

std::string signed_bytes(Integer bytes) {
  return (bytes < 0 ? "-" : "+") + vramfit::to_string(Bytes(magnitude(bytes)));
}

bool Comparison::is_comparable() const {
  return !shares.empty() && size_of(cpu.compared) > 0 && needed() > Bytes();
}

double Comparison::factor() const {
  return static_cast<double>(needed().count()) /
         static_cast<double>(std::max<Integer>(size_of(cpu.compared), 1));
}

Integer Comparison::added() const {
  Integer bytes = 0;
  for (const Share& share : shares) bytes += std::max<Integer>(share.bytes, 0);
  return std::max<Integer>(bytes - context.count(), 0);
}

Integer Comparison::caused() const {
  Integer bytes = 0;
  for (const Share& share : shares)
    bytes += share.reason < Reason::GpuOnly ? std::max<Integer>(share.bytes, 0) : 0;
  return std::max<Integer>(bytes - context.count(), 0);
}

double Comparison::explained() const {
  if (added() == 0) return shares.empty() ? 0 : 1;
  return static_cast<double>(caused()) / static_cast<double>(added());
}

Bytes limit_of(const Target& target) {
  return std::min(capacity(target.device), target.budget.value_or(Bytes(unbounded)));
}

bool is_bloated(const Comparison& comparison, const Target& target) {
  const ByteBounds& total = comparison.gpu_total;
  const Integer cpu = size_of(comparison.cpu.peak);
  // Where the arguments choose the path, the least that it needs is nothing at all.
  const Integer gpu =
      (total.min == Bytes() ? size_of(total) : total.min.count()) - comparison.context.count();
  if (!comparison.cpu.peak.max || cpu == 0 || gpu < 2 * cpu) return false;
  return gpu - cpu >= std::min(large_difference, limit_of(target).count() / parts_of_limit);
}

std::shared_ptr<Comparison> compare(const Footprint& footprint, const Estimate& estimate,
                                    const Target& target, const CpuPath* cpu, bool only_if_bloated,
                                    const SymbolicRun* symbolic) {
  if (cpu == nullptr && (!footprint.activity || footprint.activity->transfers.empty()))
    return nullptr;
  const std::optional<Footprint> path = gpu_path_of(footprint);
  return path ? compare_path(*path, vramfit::estimate(*path, target), target, cpu, only_if_bloated,
                             symbolic)
              : compare_path(footprint, estimate, target, cpu, only_if_bloated, symbolic);
}

}  // namespace vramfit::advice
