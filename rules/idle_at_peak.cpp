#include <fmt/format.h>

#include <set>

#include "analyzer/advice/savings.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what =
        "A buffer is live at the peak, though its last use is over or its first is yet to come.",
    .why =
        "The peak is what must fit. Buffers that are needed at different times add up only "
        "because they are all allocated at the start or all freed at the end.",
    .example =
        "cudaMalloc(&raw, bytes);\n"
        "cudaMalloc(&field, bytes);\n"
        "decode<<<blocks, threads>>>(raw, field);\n"
        "cudaMalloc(&scratch, bytes);  // raw is still held\n"
        "solve<<<blocks, threads>>>(field, scratch);\n",
    .fix =
        "Wait for the GPU and free the buffer after its last use, or allocate it just before its "
        "first. `vramfit report` ranks these changes with others.",
    .limits =
        "It is a note, where the recomputed peak is lower by at least 1 MiB and a twentieth. A use "
        "inside a loop lasts for the whole loop. A buffer is never said to be idle once its "
        "address is stored on the GPU, kept by a library, a texture or a graph, shared between "
        "threads or lost to the analysis. Managed and page-locked memory are not judged."};

constexpr Integer least_bytes = mib;
constexpr Integer least_share = 20;

void check(const RuleInput& in, Findings& out) {
  const Integer peak = advice::size_of(in.estimate.device.bytes);
  if (peak < least_bytes) return;
  const advice::Schedule schedule(in.footprint);
  const std::optional<advice::Saving> saving = advice::find_idle(schedule, in.estimate, in.target);
  const Integer saved = saving ? peak - advice::size_of(saving->peak) : 0;
  if (saved < least_bytes || saved * least_share < peak) return;
  std::set<Location> reported;
  for (const advice::Step& step : saving->steps) {
    if (!reported.insert(step.buffer.where).second) continue;
    const bool is_past = step.kind == advice::Step::Kind::FreeEarlier;
    Finding finding{
        .where = step.buffer.where,
        .message = fmt::format("{} is live at the peak, {}", advice::name_of(step.buffer),
                               is_past ? "after its last use" : "before its first use"),
        .names = names_of(step.buffer),
        .related = {{step.where, is_past ? "last used" : "first used"}},
        .help =
            fmt::format("{}; {}the peak falls from {} to {}", step.advice,
                        saving->steps.size() > 1 ? "with the other idle buffers moved too, " : "",
                        to_string(in.estimate.device.bytes), to_string(saving->peak))};
    for (const advice::Step& other : saving->steps) {
      if (&other != &step && other.buffer.where == step.buffer.where)
        finding.notes.push_back("also " + other.advice);
    }
    out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule idle_at_peak{.name = "idle-at-peak", .doc = doc, .check = check};

}  // namespace vramfit
