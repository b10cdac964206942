#include <fmt/format.h>

#include <set>

#include "rules/support/doubts.h"
#include "rules/support/manifest.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "A size is computed from a value that was never set.",
    .why =
        "The request is for whatever the stack or the heap happened to hold. It may work for "
        "years, and fail as \"out of memory\" with another compiler or build type.",
    .example =
        "struct Field {\n"
        "  float* data;\n"
        "  size_t cells;\n"
        "  Field(size_t n) : cells(n), data(make(cells)) {}  // `data` is set first\n"
        "};\n",
    .fix =
        "Set the value before the request. Members are initialised in the order of their "
        "declaration, and after the arguments of a delegated constructor are evaluated.",
    .limits =
        "A value that is set on some paths is taken to be set on all, unless the arguments decide "
        "the path. One that a function without a body could have set is not reported, nor is a "
        "request that only a value which the analysis has lost leads to."};

constexpr const char* set_it_first =
    "set the value before this runs; in a constructor, use the parameter, not the member";

void check(const RuleInput& in, Findings& out) {
  std::set<Location> seen;
  const std::map<Location, CauseId> doubts = doubtful_requests(in.footprint);
  for (const AllocationId id : in.lifetimes.requests) {
    const Allocation& request = in.footprint.allocations[id];
    const std::optional<CauseId> cause = unset_value_in(request.bytes, in.footprint);
    if (!cause) continue;
    const Site& site = in.footprint.sites[request.site];
    const Site& read = in.footprint.sites[in.footprint.causes[*cause].site];
    // The path that sets it may well be the only one that leads here.
    if (doubts.contains(site.where) || !seen.insert(read.where).second) continue;
    Finding finding{
        .severity = Severity::Error,
        .message = fmt::format("the size for {} comes from a value that was never set",
                               subject(site, in.footprint)),
        .label = site.size_text.empty() ? "" : fmt::format("`{}` can be anything", site.size_text),
        .help =
            request.api == Api::Fortran
                ? "set the variable first, and check that no local one of its name hides another"
                : set_it_first};
    if (read.where != site.where) finding.related.push_back({read.where, "first used here"});
    out.push_back(about_site(site, std::move(finding)));
  }
  for (const Overrun& overrun : in.footprint.overruns) {
    const std::optional<CauseId> cause = unset_value_in(overrun.available, in.footprint);
    if (!cause || overrun.allocation) continue;
    const Site& read = in.footprint.sites[in.footprint.causes[*cause].site];
    const Site& copy = in.footprint.sites[overrun.site];
    if (!seen.insert(read.where).second) continue;
    out.push_back(about_site(
        read,
        {.severity = Severity::Error,
         .message = fmt::format(
             "the size of a host buffer that `{}` copies comes from a value that was never set",
             copy.call),
         .related = {{copy.where, "copied here"}},
         .help = set_it_first}));
  }
}

}  // namespace

extern const Rule size_uninitialized{
    .name = "size-uninitialized", .doc = doc, .check = check, .trials = Rule::Trials::SingleCalls};

}  // namespace vramfit
