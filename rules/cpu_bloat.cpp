#include <fmt/format.h>

#include <algorithm>

#include "analyzer/advice/cpu_comparison.h"
#include "analyzer/support/lists.h"
#include "rules/rule.h"

namespace vramfit {
namespace {

using advice::Reason;

constexpr RuleDoc doc{
    .what =
        "The GPU path needs at least twice the memory that the CPU path needs for the same inputs.",
    .why =
        "A port often widens its types, keeps two copies where the CPU worked in place, and gives "
        "each stream buffers of its own. The factors multiply, and a card has less memory than "
        "its host.",
    .example =
        "std::vector<float> u(n);                // the CPU path: 4 bytes an element\n"
        "cudaMalloc(&cur, n * sizeof(double));   // the GPU path: 16\n"
        "cudaMalloc(&next, n * sizeof(double));\n",
    .fix =
        "Start with the largest cause that the finding names. `vramfit report` shows them all, and "
        "the peak that each change would leave.",
    .limits =
        "It is a warning where a CPU path is named, by `--cpu-entry` or `cpu_scenario`. Otherwise "
        "it is a note, which compares with the host's buffers that the GPU's are copied from and "
        "to, and needs most of the difference to have a cause. The difference must reach 1 GiB or "
        "a tenth of the limit, and the context does not count towards the factor. Buffers are "
        "paired by copies, names and element counts: kernels are not compared with the CPU's "
        "loops."};

constexpr double least_explained = 0.5;
constexpr double least_factor = 1.05;

std::string message_of(const advice::Comparison& comparison) {
  const advice::CpuPath& cpu = comparison.cpu;
  const std::string needed = to_string(comparison.needed());
  const std::string other =
      cpu.name.empty() ? "host buffers that it copies" : fmt::format("CPU path `{}`", cpu.name);
  return fmt::format("the GPU path needs {}, {:.1f} times the {} of the {}{}", needed,
                     comparison.factor(), to_string(Bytes(advice::size_of(cpu.peak))), other,
                     comparison.inputs.empty() ? "" : ", with " + comparison.inputs);
}

std::string_view help_for(Reason reason) {
  switch (reason) {
    case Reason::WiderElements:
      return "store the CPU's element type, and widen it inside the kernel where that is needed";
    case Reason::StructPadding:
      return "order the fields from the widest down, or keep one array for each field";
    case Reason::SecondCopy:
      return "work in place as the CPU does, or on one tile at a time";
    case Reason::Replication:
      return "give each stream or batch only its own part, or use fewer of them";
    case Reason::Staging:
      return "convert and sort in pieces, so that a small buffer will do";
    case Reason::HeldLonger:
      return "free each buffer after its last use";
    default:
      return "see `vramfit report` for the changes that lower the peak";
  }
}

void check(const RuleInput& in, Findings& out) {
  if (in.comparison == nullptr) return;
  const advice::Comparison& comparison = *in.comparison;
  const bool is_named = !comparison.cpu.name.empty();
  if (is_named && !comparison.cpu.peak.max) {
    out.push_back(
        {.message = fmt::format("the CPU path `{}` cannot be compared{}: its peak is {}",
                                comparison.cpu.name, comparison.is_comparable() ? " in full" : "",
                                to_string(comparison.cpu.peak)),
         .help = "give its inputs with `--args` or `--set`, and every file that it calls"});
  }
  if (!advice::is_bloated(comparison, in.target)) return;
  if (!is_named && comparison.explained() < least_explained) return;
  Finding finding{.severity = is_named ? Severity::Warning : Severity::Note,
                  .message = message_of(comparison)};
  if (is_named) finding.names = {comparison.cpu.name};
  std::vector<advice::Contribution> parts;
  std::vector<std::string> causes;
  for (const advice::Share& share : comparison.shares) {
    std::ranges::copy_if(share.parts, std::back_inserter(parts),
                         [](const advice::Contribution& part) {
                           return part.bytes > 0 && !part.where.file.empty();
                         });
    causes.push_back(
        fmt::format("{} {}{}", advice::signed_bytes(share.bytes), advice::title_of(share.reason),
                    share.factor >= least_factor ? fmt::format(" (x{:.1f})", share.factor) : ""));
  }
  if (parts.empty()) return;
  sort_stably(parts, std::greater(), &advice::Contribution::bytes);
  const auto text_of = [](const advice::Contribution& part) {
    return fmt::format("{}: {}", advice::signed_bytes(part.bytes), part.what);
  };
  finding.where = parts.front().where;
  finding.label = text_of(parts.front());
  for (const advice::Contribution& part : std::span(parts).subspan(1))
    finding.related.push_back({part.where, text_of(part)});
  finding.notes = {fmt::format("by cause: {}", fmt::join(causes, ", "))};
  finding.help = help_for(parts.front().reason);
  out.push_back(std::move(finding));
}

}  // namespace

extern const Rule cpu_bloat{.name = "cpu-bloat",
                            .doc = doc,
                            .check = check,
                            .scope = Rule::Scope::Program,
                            .needs_cpu_path = true};

}  // namespace vramfit
