#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what = "A size wraps, is narrowed or is negative by the time that it reaches a call.",
    .why =
        "A negative size becomes a request for nearly 16 EiB, which fails as \"out of memory\" on "
        "an empty card. One that wraps to a small number succeeds, and kernels then write past "
        "the end of the buffer.",
    .example =
        "int n = 1 << 30;\n"
        "cudaMalloc(&slab, 3 * n * sizeof(double));  // 3 * n is computed as an int\n",
    .fix =
        "Widen the first factor, as in `size_t(3) * n`, and keep byte counts in `size_t` all the "
        "way. Replace a placeholder such as -1 with the real extent before multiplying.",
    .limits =
        "It needs the values, so give `--args`; with them open, see `latent-overflow`. A signed "
        "overflow or a negative size is an error. "
        "An unsigned wrap or a narrowing to a positive size is a warning, since the language "
        "allows it. Arithmetic that passes through a mask or a remainder is "
        "taken to be meant, and sizes inside a struct such as `cudaExtent` are checked only for "
        "their sign."};

bool is_negative(Integer size) { return size > INT64_MAX && size <= UINT64_MAX; }

/// The site of the request at the same call knows the buffer's name.
const Site& named_site(const RuleInput& in, SiteId use) {
  const Site& site = in.footprint.sites[use];
  for (const Site& other : in.footprint.sites) {
    const bool same_call =
        other.call == site.call &&
        std::ranges::equal(other.path, site.path, {}, &Frame::where, &Frame::where);
    if (same_call && !other.name.empty()) return other;
  }
  return site;
}

Finding describe(const RuleInput& in, const WrappedSize& size) {
  const Site& origin = in.footprint.sites[size.origin];
  const Site& use = named_site(in, size.use);
  const bool narrows = size.kind == WrappedSize::Kind::Narrowing;
  const bool is_sure = size.kind == WrappedSize::Kind::SignedOverflow || is_negative(size.actual);
  Finding finding{
      .severity = is_sure ? Severity::Error : Severity::Warning,
      .where = origin.path.empty() ? origin.where : origin.path.front().where,
      .message = fmt::format("the size for {} {}: it should be {} and is {}",
                             subject(use, in.footprint), narrows ? "is narrowed" : "overflows",
                             amount_text(size.intended, in.footprint),
                             amount_text(static_cast<std::int64_t>(size.actual), in.footprint)),
      .names = names_of(use),
      .label = fmt::format("{} does not fit this {}-bit integer", to_string(size.exact), size.bits),
      .help = narrows ? "keep the value in a `size_t`"
                      : "compute it in 64 bits: cast the first operand to `size_t`"};
  if (std::ranges::count(in.footprint.allocations, Api::Fortran, &Allocation::api) > 0)
    finding.help = "compute the extent in 64 bits, as in `int(n, 8) * n`";
  if (size.intended < 0 || size.bits == 64) {
    finding.help = "check the operands before using them";
  } else {
    finding.remedy = {Remedy::Kind::Widen, finding.where};
  }
  if (is_negative(size.actual)) {
    finding.notes.push_back(
        fmt::format("`{}` takes that as {}", use.call, to_string(Bytes(size.actual))));
  }
  if (use.where != finding.where) finding.related.push_back({use.where, "the size is used here"});
  add_path(use, finding.related);
  return finding;
}

Finding describe_negative(const RuleInput& in, const Site& site, Integer size) {
  const std::string bytes = amount_text(static_cast<std::int64_t>(size), in.footprint);
  Finding finding{
      .severity = Severity::Error,
      .message = fmt::format("the size for {} is negative: {}", subject(site, in.footprint), bytes),
      .notes = {fmt::format("`{}` takes that as {}", site.call, to_string(Bytes(size)))},
      .help = "find the factor or the difference that is below zero, and check it first"};
  if (!site.size_text.empty()) finding.label = fmt::format("`{}` is {}", site.size_text, bytes);
  return about_site(site, std::move(finding));
}

void check(const RuleInput& in, Findings& out) {
  std::set<Location> causes;
  std::set<Location> uses;
  for (const WrappedSize& size : in.footprint.wrapped_sizes) {
    Finding finding = describe(in, size);
    uses.insert(named_site(in, size.use).where);
    if (causes.insert(finding.where).second) out.push_back(std::move(finding));
  }
  for (const AllocationId id : in.lifetimes.requests) {
    const Allocation& request = in.footprint.allocations[id];
    const Site& site = in.footprint.sites[request.site];
    const Integer size = request.bytes.constant().value_or(0);
    if (is_negative(size) && uses.insert(site.where).second)
      out.push_back(describe_negative(in, site, size));
  }
}

}  // namespace

extern const Rule size_overflow{.name = "size-overflow",
                                .doc = doc,
                                .check = check,
                                .trials = Rule::Trials::SingleCalls,
                                .voids_sizes = true};

}  // namespace vramfit
