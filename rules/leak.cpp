#include <fmt/format.h>

#include <set>

#include "analyzer/advice/arenas.h"
#include "analyzer/estimate/verdict.h"
#include "analyzer/footprint/event_walk.h"
#include "rules/support/leak_groups.h"
#include "rules/support/manifest.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "The last pointer to a buffer or a handle is lost, and nothing has released it.",
    .why =
        "Nothing can release the buffer any more. Where that happens in each frame, step or "
        "request, a short test passes and a long run fills the card.",
    .example =
        "for (int frame = 0; frame < frames; ++frame) {\n"
        "  cudaMalloc(&yuv, bytes);\n"
        "  if (!decode(yuv)) continue;  // skips the cudaFree\n"
        "  cudaFree(yuv);\n"
        "}\n",
    .fix =
        "Release the buffer on every path, early returns and exceptions included. An owner such as "
        "`std::unique_ptr` with a deleter does that by itself. Better still, allocate once "
        "outside the loop.",
    .limits =
        "In a program, an error means that what every run loses is more than the card holds. A "
        "warning means that the loss repeats and comes to 1 MiB or a hundred allocations, or that "
        "the program does not fit. Any other loss is a note, and memory that is still held when "
        "the program ends is not reported. In a library, any loss is a warning: what a call "
        "neither releases nor hands over, what a second call overwrites, and what a destructor or "
        "a cleanup function misses. A buffer whose pointer the analysis lost sight of is not "
        "reported, and nor is one that a function without a body may have kept."};

constexpr Integer many_buffers = 100;

Severity severity_of(const RuleInput& in, const LeakGroup& group) {
  const DeviceProfile& device = in.target.device;
  const bool on_card = group.space != Space::Pinned && group.space != Space::Managed;
  if (on_card && in.target.gpus == 1 && group.count.low > 1 &&
      fit_of(Bytes(group.bytes.low) + device.context.bytes, device) == Fit::SurelyNot)
    return Severity::Error;
  const bool repeats = group.count.high > 1;
  const bool adds_up = group.bytes.high >= mib || group.count.high >= many_buffers;
  const bool tips = on_card && in.estimate.total.min > capacity(device) && group.bytes.low >= mib;
  return (repeats && adds_up) || tips ? Severity::Warning : Severity::Note;
}

std::string amount_of(const LeakGroup& group) {
  if (group.count.high == 1) return " once";
  if (group.open_end || group.count.high >= INT32_MAX / 2) return " per iteration";
  const char* bound = group.count.single() ? "" : "up to ";
  std::string text = fmt::format(" per iteration, {}{} times", bound, to_string(group.count.high));
  if (group.each.high > 0 && (group.bytes.single() || group.each.high <= UINT32_MAX)) {
    text += fmt::format(": {}{} in all", group.bytes.single() ? "" : "up to ",
                        to_string(Bytes(group.bytes.high)));
  }
  return text;
}

std::string help_for(Family family, Api api, const Site& site) {
  return fmt::format("release it with {} on every path, or give it an owner that does",
                     release_text(release_call(family, api, site)));
}

Remedy release_of(const Site& site, Family family, Api api, bool is_always) {
  return {Remedy::Kind::Release, site.where, std::string(release_call(family, api, site)),
          site.name, is_always};
}

Finding describe(const RuleInput& in, const Leftover& leftover, const Loss& loss,
                 const Manifest& how) {
  constexpr std::uint32_t heaviest_size = 24;
  const Allocation& request = in.footprint.allocations[leftover.id];
  const Site& site = in.footprint.sites[request.site];
  const Expr bytes = without_wraps(request.bytes);
  const bool has_size = request.space != Space::Library && !bytes.mentions(Symbol::Kind::Unknown) &&
                        !bytes.mentions(Symbol::Kind::Iteration) && bytes.weight() <= heaviest_size;
  const std::string size = !has_size          ? ""
                           : bytes.constant() ? " " + to_string(Bytes(bytes.number()))
                                              : " " + amount_text(bytes, in.footprint);
  const std::string leaks = fmt::format("{} {}{}", subject(site, in.footprint),
                                        how.is_always ? "leaks" : "may leak", size);
  Finding finding{.severity = Severity::Warning,
                  .label = how.is_always ? "never released" : "not released on some paths",
                  .help = help_for(request.family, request.api, site)};
  std::string there = "the last pointer to it is lost";
  if (loss.kind == Loss::Kind::Dropped) {
    finding.remedy = release_of(site, request.family, request.api, how.is_always);
    finding.message = fmt::format(
        "{} {} `{}`", leaks, leftover.loop ? "per iteration in" : "on each call of", loss.function);
  } else if (loss.kind == Loss::Kind::Overwritten) {
    finding.message =
        fmt::format("{} when a later call of `{}` overwrites it", leaks, loss.function);
    finding.help = "release what it holds before it is set again, or allocate only the first time";
  } else {
    finding.message = fmt::format("{}: `{}` does not release it", leaks, loss.function);
    there = "it is still allocated here";
    finding.remedy = {Remedy::Kind::ReleaseMember, in.footprint.sites[loss.site].where,
                      std::string(release_call(request.family, request.api, site)),
                      advice::last_member(site.name), how.is_always};
  }
  if (const std::string values = values_text(how.values, in.footprint);
      !values.empty() && (!how.is_always || how.values.size() <= 2))
    finding.notes.push_back("for example with " + values);
  finding.related.push_back({in.footprint.sites[loss.site].where, there});
  return about_site(site, std::move(finding));
}

/// A caller may repeat any call, so a loss of any size counts.
void check_library(const RuleInput& in, Findings& out) {
  std::set<std::pair<Location, std::string>> seen;
  // A release by the wrong call has a rule of its own.
  for_each_of<Release>(in.footprint.events, [&](const Release& release) {
    const Allocation& request = in.footprint.allocations[release.id];
    const Site& site = in.footprint.sites[request.site];
    if (release.family != request.family) seen.emplace(site.where, site.name);
  });
  // An object of no size is a case apart in much code, and no user makes one.
  Expr has_size = 1;
  for (const Allocation& request : in.footprint.allocations) {
    for (const Expr& input : symbols_of(request.bytes)) {
      if (input.symbol().kind == Symbol::Kind::Input && input.range().high > 1 &&
          !mentions(has_size, input))
        has_size = both(has_size, negate(equal(input, 0)));
    }
  }
  for (const Leftover& leftover : in.lifetimes.leftovers) {
    const Allocation& request = in.footprint.allocations[leftover.id];
    const Site& site = in.footprint.sites[request.site];
    if (request.space == Space::Host || request.reserve != Reserve::None) continue;
    const Expr is_granted = request.space == Space::Library
                                ? Expr(1)
                                : both(less(0, request.bytes),
                                       less(request.bytes, in.target.device.memory.bytes.count()));
    for (const Loss& loss : request.ownership.losses) {
      if (seen.contains({site.where, site.name})) break;
      if (leftover.may_be_released && loss.kind != Loss::Kind::Missed) continue;
      const auto how = find_manifest(in.footprint, leftover.taken, both(leftover.live, loss.when),
                                     both(is_granted, has_size));
      if (!how) continue;
      seen.emplace(site.where, site.name);
      out.push_back(describe(in, leftover, loss, *how));
    }
  }
}

void check(const RuleInput& in, Findings& out) {
  if (in.footprint.library) return check_library(in, out);
  for (const LeakGroup& group : lost_groups(in)) {
    const Site& site = in.footprint.sites[group.site];
    Finding finding{.severity = severity_of(in, group),
                    .message = fmt::format("{} {} {}{}", subject(group, in.footprint),
                                           group.count.low > 0 ? "leaks" : "may leak",
                                           size_of_each(group), amount_of(group)),
                    .label = group.conditional ? "not released on some paths" : "never released",
                    .help = help_for(group.family, group.api, site)};
    finding.remedy = release_of(site, group.family, group.api, !group.conditional);
    if (group.count.high > 1) finding.notes = filling_notes(in, group);
    finding.related.push_back(
        {in.footprint.sites[*group.lost_at].where, "the last pointer to it is lost"});
    out.push_back(about_site(site, std::move(finding)));
  }
}

}  // namespace

extern const Rule leak{.name = "leak", .doc = doc, .check = check, .trials = Rule::Trials::All};

}  // namespace vramfit
