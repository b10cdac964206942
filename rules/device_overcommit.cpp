#include <fmt/format.h>

#include "analyzer/estimate/verdict.h"
#include "rules/support/one_memory.h"
#include "rules/support/phrases.h"
#include "rules/support/refusals.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what =
        "The memory that one GPU must hold at some moment is more than it has, or a pool's is more "
        "than its `maxSize`.",
    .why =
        "The request that passes the limit fails with `cudaErrorMemoryAllocation`, or Thrust "
        "throws. A card holds more than the program asks for: the context, library handles and "
        "the rounding of each allocation count as well.",
    .example =
        "cudaMalloc(&u, 30ull << 30);\n"
        "cudaMalloc(&u_next, 30ull << 30);\n"
        "cudaMalloc(&scratch, 30ull << 30);  // 90 GiB on an 80 GB card\n",
    .fix =
        "Free buffers before the peak, reuse one for several steps, work in batches, use a "
        "narrower element type, or spread the data over several GPUs.",
    .limits =
        "An error means that every successful run needs too much. A warning means that some "
        "run may, that only the largest cards of the model would do, that the run without "
        "arguments does, or that the program goes on without a request that is refused. A size "
        "that only an integer's width bounds gives no finding. On an integrated GPU the host's "
        "memory counts too. Other processes on the card are not counted."};

Bytes size_of(const ByteBounds& bytes, bool surely) {
  return surely ? bytes.min : bytes.max.value_or(bytes.min);
}

/// Points at the buffer that passes the limit, were they all allocated in order.
void locate(const RuleInput& in, bool surely, Finding& finding) {
  Bytes in_use;
  for (const Overhead& overhead : in.estimate.overheads) {
    in_use = in_use + size_of(overhead.bytes, surely);
  }
  const Buffer* culprit = nullptr;
  for (const Buffer& buffer : in.estimate.live) {
    if (culprit != nullptr && in_use > capacity(in.target.device)) break;
    culprit = &buffer;
    const Bytes adds = size_of(buffer.bytes, surely);
    finding.label = fmt::format("adds {}{} to {} in use", surely ? "" : "up to ", to_string(adds),
                                to_string(in_use));
    in_use = in_use + adds;
  }
  if (culprit == nullptr) return;
  finding.where = in.footprint.sites[culprit->site].where;

  add_buffers(in, largest_first(in.estimate.live), "holds", finding.related);
  add_path(in.footprint.sites[culprit->site], finding.related);
}

void blame_ranks(const RuleInput& in, bool surely, Finding& finding) {
  const unsigned ranks = in.estimate.ranks;
  if (ranks < 2) return;
  finding.notes.insert(finding.notes.begin(),
                       fmt::format("{} ranks {} GPU {}, each with a context of its own", ranks,
                                   surely ? "use" : "may use", in.estimate.gpu));
  // Spread evenly, the GPU would have fewer.
  const bool is_crowded = (ranks - 1) * in.target.gpus >= in.target.ranks.value_or(ranks);
  finding.help = fmt::format(
      "{}; or {}",
      is_crowded ? "have each rank call `cudaSetDevice` with its rank on the machine, modulo the "
                   "number of GPUs, before its first allocation, and keep to that GPU"
                 : "run fewer ranks on each GPU",
      finding.help);
}

void check_pools(const RuleInput& in, Findings& out) {
  for (const OverfullPool& pool : in.estimate.overfull_pools) {
    const bool surely = pool.bytes.min > pool.limit;
    if (!surely && (pool.open_ended || !pool.bytes.max)) continue;
    const Site& site = in.footprint.sites.at(pool.site);
    Finding finding{
        .severity = surely ? Severity::Error : Severity::Warning,
        .where = site.where,
        .message = fmt::format("the pool of {} {} {}, and its `maxSize` allows {}",
                               subject(site, in.footprint), surely ? "needs" : "may need",
                               to_string(size_of(pool.bytes, surely)), to_string(pool.limit)),
        .names = names_of(site),
        .help = "raise the pool's `maxSize`, or hold less of it at once"};
    add_path(site, finding.related);
    out.push_back(std::move(finding));
  }
}

void check_total(const RuleInput& in, Findings& out) {
  if (const auto joint = estimate_joint(in.footprint, in.target))
    return check_one_memory(in, *joint, out);
  const DeviceProfile& device = in.target.device;
  const ByteBounds& total = in.estimate.total;
  const Bytes limit = capacity(device);
  const bool surely = total.min > limit;
  if (!surely && (in.estimate.open_ended || in.estimate.fills_card || total.max <= limit)) return;

  const Bytes needed = size_of(total, surely);
  const bool proven = fit_of(total.min, device) == Fit::SurelyNot;
  const char* bound = !surely ? "up to " : total.exact() ? "" : "at least ";
  const std::string card =
      in.target.gpus > 1 ? fmt::format("GPU {} ({})", in.estimate.gpu, device.name) : device.name;
  Finding finding{.severity = proven ? Severity::Error : Severity::Warning,
                  .message = fmt::format("total of {}{} {} the {} of {} by {}", bound,
                                         to_string(needed), proven ? "exceeds" : "may exceed",
                                         to_string(limit), card, to_string(needed - limit)),
                  .notes = {memory_note(device)},
                  .help = fmt::format("hold {} less at the peak{}", to_string(needed - limit),
                                      larger_card_advice(in)),
                  .about_peak = true};
  blame_ranks(in, surely, finding);
  locate(in, surely, finding);
  out.push_back(std::move(finding));
}

void check(const RuleInput& in, Findings& out) {
  check_total(in, out);
  check_pools(in, out);
  add_refusals(in, Shortage::NoRoomLeft, out);
}

}  // namespace

extern const Rule device_overcommit{.name = "device-overcommit",
                                    .doc = doc,
                                    .check = check,
                                    .scope = Rule::Scope::Program,
                                    .limit = Rule::Limit::Card,
                                    .needs_only_amounts = true};

}  // namespace vramfit
