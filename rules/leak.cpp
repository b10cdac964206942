#include <fmt/format.h>

#include "analyzer/estimate/verdict.h"
#include "rules/support/leak_groups.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "The program loses its last pointer to a block that it has not released, and goes on.",
    .why =
        "Nothing can release the block any more. Where that happens in each frame, step or "
        "request, a short test passes and a long run fills the card.",
    .example =
        "for (int frame = 0; frame < frames; ++frame) {\n"
        "  cudaMalloc(&yuv, bytes);\n"
        "  if (!decode(yuv)) continue;  // skips the cudaFree\n"
        "  cudaFree(yuv);\n"
        "}\n",
    .fix =
        "Release the block on every path, early returns and exceptions included. An owner such as "
        "`std::unique_ptr` with a deleter does that by itself. Better still, allocate once "
        "outside the loop.",
    .limits =
        "An error means that what every run loses is more than the card holds. A warning means "
        "that the loss repeats and comes to 1 MiB or a hundred blocks, or that the program does "
        "not fit. Any other loss is a note. Memory that is still held when the program ends is "
        "not reported, and nor is a block whose pointer the analysis lost sight of."};

constexpr Integer many_blocks = 100;

Severity severity_of(const RuleInput& in, const Pile& pile) {
  const DeviceProfile& device = in.target.device;
  const bool on_card = pile.space != Space::Pinned && pile.space != Space::Managed;
  if (on_card && in.target.gpus == 1 && pile.count.low > 1 &&
      fit_of(Bytes(pile.bytes.low) + device.context.bytes, device) == Fit::SurelyNot)
    return Severity::Error;
  const bool repeats = pile.count.high > 1;
  const bool adds_up = pile.bytes.high >= mib || pile.count.high >= many_blocks;
  const bool tips = on_card && in.estimate.total.min > capacity(device) && pile.bytes.low >= mib;
  return (repeats && adds_up) || tips ? Severity::Warning : Severity::Note;
}

std::string amount_of(const Pile& pile) {
  if (pile.count.high == 1) return " once";
  if (pile.open_end || pile.count.high >= INT32_MAX / 2) return " a turn";
  const char* bound = pile.count.single() ? "" : "up to ";
  std::string text = fmt::format(" a turn, {}{} times", bound, to_string(pile.count.high));
  if (pile.bytes.single() || pile.each.high <= UINT32_MAX) {
    text += fmt::format(": {}{} in all", pile.bytes.single() ? "" : "up to ",
                        to_string(Bytes(pile.bytes.high)));
  }
  return text;
}

Family family_in(Space space) {
  if (space == Space::Pinned) return Family::PinnedHost;
  if (space == Space::Library) return Family::Handle;
  return space == Space::Array ? Family::Array : Family::Device;
}

void check(const RuleInput& in, Findings& out) {
  for (const Pile& pile : lost_piles(in)) {
    const Site& site = in.footprint.sites[pile.site];
    Finding finding{
        .severity = severity_of(in, pile),
        .where = site.where,
        .message =
            fmt::format("{} {} {}{}", subject(site), pile.count.low > 0 ? "leaks" : "may leak",
                        size_of_each(pile), amount_of(pile)),
        .label = pile.conditional ? "not released on some paths" : "never released",
        .help = fmt::format("release it with {} on every path, or give it an owner that does",
                            release_call(family_in(pile.space), pile.api, site))};
    if (pile.count.high > 1) finding.notes = filling_notes(in, pile);
    finding.related.push_back(
        {in.footprint.sites[*pile.lost_at].where, "no pointer to it is left here"});
    add_path(site, finding.related);
    out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule leak{.name = "leak", .doc = doc, .check = check};

}  // namespace vramfit
