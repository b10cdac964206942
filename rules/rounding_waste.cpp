#include <fmt/format.h>

#include <map>

#include "analyzer/estimate/card/allocator.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "Granularity or pitch makes allocations take much more of the card than they hold.",
    .why =
        "A request of up to 1 MiB is rounded to 512 bytes and never lies across two 2 MiB pages. "
        "A larger one is rounded to 2 MiB, and each row of a pitched one to 512 bytes. A million "
        "allocations of 16 bytes take 512 MB.",
    .example =
        "for (int v = 0; v < vertices; ++v)\n"
        "  cudaMalloc(&edges[v], 4 * sizeof(int));  // 512 bytes each\n",
    .fix =
        "Allocate one buffer and hand out offsets into it. For narrow rows, use `cudaMalloc` "
        "without a pitch, or make the long dimension the row.",
    .limits =
        "It fires where the allocations from one line that are live at the peak take 1.4 times "
        "their content or more, and waste at least 32 MiB. Sizes and counts must be known. "
        "Stream-ordered pools, managed memory and CUDA arrays are not judged."};

constexpr Integer least_waste = 32 * mib;
constexpr double least_factor = 1.4;

/// Over all the requests of one line.
struct Sums {
  Integer requested = 0;
  Integer padding = 0;
  Integer held = 0;
};

std::map<Location, Sums> sums_by_line(const RuleInput& in) {
  std::map<Location, Sums> by_line;
  for (const AllocationId id : in.lifetimes.requests) {
    const Allocation& request = in.footprint.allocations[id];
    if (request.space != Space::Device) continue;
    const Integer bytes = request.bytes.range().high;
    Sums& sums = by_line[in.footprint.sites[request.site].where];
    sums.requested += bytes;
    sums.padding += std::max<Integer>(request.padding.range().low, 0);
    const Integer least = std::max<Integer>(request.bytes.range().low, 0);
    sums.held +=
        request.pool
            ? bytes
            : std::max(bytes,
                       allocator::held_for(least, in.target.device.granularity).low.number());
  }
  return by_line;
}

void check(const RuleInput& in, Findings& out) {
  std::map<Location, Sums> lines = sums_by_line(in);
  for (const Buffer& buffer : in.estimate.live) {
    const Site& site = in.footprint.sites[buffer.site];
    const Sums sums = lines[site.where];
    if (buffer.space != Space::Device || sums.requested <= 0) continue;
    const auto share = [&](Integer part) {
      return static_cast<Integer>(static_cast<long double>(part) * buffer.bytes.min.count() /
                                  static_cast<long double>(sums.requested));
    };
    const Integer content = share(sums.requested - sums.padding);
    const Integer held = share(sums.held);
    const double factor =
        static_cast<double>(held) / static_cast<double>(std::max<Integer>(content, 1));
    if (held - content < least_waste || factor < least_factor) continue;
    const bool is_pitch = sums.padding > sums.held - sums.requested;
    const Bytes each(buffer.bytes.min.count() / std::max<std::uint64_t>(buffer.least_count, 1));
    Finding finding{
        .severity = Severity::Warning,
        .message = fmt::format("{} takes {} of the card to hold {}, {:.1f} times as much",
                               subject(site, in.footprint), to_string(Bytes(held)),
                               to_string(Bytes(content)), factor),
        .label = is_pitch
                     ? "each row is padded to a multiple of 512 bytes"
                     : fmt::format("{} allocations of {}", buffer.least_count, to_string(each)),
        .notes =
            {"allocations are rounded to 512 B, and above 1 MiB to 2 MiB (measured on an H100)"},
        .help =
            fmt::format("{}, which saves {}",
                        is_pitch ? "allocate it without a pitch, or make the long dimension the row"
                                 : "allocate one buffer and hand out offsets into it",
                        to_string(Bytes(held - content)))};
    out.push_back(about_site(site, std::move(finding)));
    lines.erase(site.where);
  }
}

}  // namespace

extern const Rule rounding_waste{
    .name = "rounding-waste", .doc = doc, .check = check, .needs_only_amounts = true};

}  // namespace vramfit
