#include <fmt/format.h>

#include <set>

#include "analyzer/footprint/element.h"
#include "rules/support/manifest.h"
#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "A buffer is smaller than its uses need, or its size is in the wrong unit.",
    .why =
        "A copy past the end of a GPU buffer fails with `cudaErrorInvalidValue` or overwrites a "
        "neighbour, and a kernel does the same or stops with an illegal address. Once the size is "
        "put right the program needs more memory than it seemed to.",
    .example =
        "cudaMalloc(&x, n);  // a count, where bytes are expected\n"
        "cudaMemcpy(x, host_x, n * sizeof(double), cudaMemcpyHostToDevice);\n",
    .fix =
        "Multiply the count by `sizeof *pointer`, and compute the size once for both the "
        "allocation and the copy.",
    .limits =
        "An error means that every run which gets to the access passes the end. A warning is for "
        "formulas that do so at any size, a count that is given as bytes, bytes that are given as "
        "a "
        "count, and a `sizeof` of another type than the buffer's. Copies and fills in one and two "
        "dimensions are checked, on both sides; those in three dimensions and to CUDA arrays are "
        "not, and nor are pointers that the analysis lost sight of."};

constexpr Integer largest_element = 64;

std::string in_words(const Overrun& overrun, const Expr& bytes, const Footprint& footprint) {
  if (overrun.kind != Overrun::Kind::Certain ||
      (!bytes.mentions(Symbol::Kind::Unknown) && !bytes.mentions(Symbol::Kind::Iteration)))
    return amount_text(bytes, footprint);
  return fmt::format("{} to {} bytes", std::max<Integer>(bytes.range().low, 0), bytes.range().high);
}

std::string advice_for(const Overrun& overrun) {
  if (overrun.kind == Overrun::Kind::CopiesCount)
    return "multiply the count by the `sizeof` of an element";
  const Expr needed = without_wraps(overrun.needed);
  const Expr available = without_wraps(overrun.available);
  for (Integer factor = 2; factor <= largest_element; ++factor) {
    if (needed == factor * available)
      return fmt::format("it is {} times too small: check for a missing or wrong `sizeof`", factor);
  }
  return "allocate as much as is accessed, or shorten the access";
}

/// Returns whether it found a fault.
bool check_units(const RuleInput& in, const Site& site, Findings& out) {
  Finding finding{.severity = Severity::Warning};
  if (!site.size_text.empty()) finding.label = fmt::format("it takes `{}` bytes", site.size_text);
  if (site.sizeofs > 1) {
    finding.message = fmt::format("the size for {} is multiplied by a `sizeof` twice",
                                  subject(site, in.footprint));
    finding.help = "pass a count of elements where one is expected, and not bytes";
  } else if (site.element && !site.element->sized_as.empty()) {
    const Element& element = *site.element;
    finding.message = fmt::format("{} holds `{}` ({} bytes each), and is sized for `{}` ({} bytes)",
                                  subject(site, in.footprint), element.name, element.bytes,
                                  element.sized_as, element.sized_as_bytes);
    finding.help = "use `sizeof *pointer`, which follows the pointer's type";
  } else {
    return false;
  }
  out.push_back(about_site(site, std::move(finding)));
  return true;
}

void check(const RuleInput& in, Findings& out) {
  const Footprint& footprint = in.footprint;
  std::set<Location> seen;
  for (const Overrun& overrun : footprint.overruns) {
    // A negative length has a rule of its own, and so has a size that was never set.
    if (overrun.needed.range().low > INT64_MAX || unset_value_in(overrun.available, footprint))
      continue;
    const Site& access = footprint.sites[overrun.site];
    const Site* taken = overrun.allocation
                            ? &footprint.sites[footprint.allocations[*overrun.allocation].site]
                            : nullptr;
    if (!seen.insert((taken != nullptr ? *taken : access).where).second) continue;
    const bool is_copy = access.call.find("Launch") == std::string::npos;
    Finding finding{
        .severity = overrun.kind == Overrun::Kind::Certain ? Severity::Error : Severity::Warning,
        .where = access.where,
        .message = fmt::format("{} has {}, and {} {} {}",
                               taken != nullptr ? subject(*taken, in.footprint) : "a buffer",
                               in_words(overrun, overrun.available, footprint),
                               is_copy ? fmt::format("`{}`", access.call) : "the kernel",
                               overrun.kind == Overrun::Kind::CopiesCount ? "covers only" : "needs",
                               in_words(overrun, overrun.needed, footprint)),
        .help = advice_for(overrun)};
    if (taken != nullptr) {
      finding.names = names_of(*taken);
      finding.related.push_back(
          {taken->where, taken->size_text.empty()
                             ? "allocated here"
                             : fmt::format("allocated here, with `{}` bytes", taken->size_text)});
    }
    if (is_copy) finding.names.push_back(access.call);
    add_path(access, finding.related);
    if (taken != nullptr) add_path(*taken, finding.related);
    out.push_back(std::move(finding));
  }
  for (const AllocationId id : in.lifetimes.requests) {
    const Allocation& request = footprint.allocations[id];
    const Site& site = footprint.sites[request.site];
    if (request.space != Space::Host && !seen.contains(site.where) && check_units(in, site, out))
      seen.insert(site.where);
  }
}

}  // namespace

extern const Rule size_mismatch{
    .name = "size-mismatch", .doc = doc, .check = check, .trials = Rule::Trials::All};

}  // namespace vramfit
