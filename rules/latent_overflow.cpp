#include <fmt/format.h>

#include <set>

#include "rules/support/phrases.h"

namespace vramfit {
namespace {

constexpr RuleDoc doc{
    .what =
        "A size overflows 32 bits at inputs that the code accepts, and that the card would hold.",
    .why =
        "The code works on every test, and fails on the first large problem: as \"out of memory\" "
        "on an empty card, or with a buffer that is too small.",
    .example =
        "void make_image(int width, int height) {\n"
        "  cudaMalloc(&pixels, width * height * sizeof(float));  // width * height is an int\n"
        "}\n",
    .fix =
        "Widen the first factor, as in `size_t(width) * height`, and keep byte counts in `size_t`. "
        "Or refuse such inputs before the size is computed.",
    .limits =
        "It is a warning, for a product of inputs, a shift by one, and a count of bytes in 32 "
        "bits. "
        "One input times a constant counts where the result is bytes, or overflows below 2^24. "
        "Sizes that depend on anything but inputs are not checked, and nor are the checks that a "
        "function's callers make."};

Finding describe(const RuleInput& in, const LatentWrap& wrap) {
  const WrappedSize& size = wrap.size;
  const Site& origin = in.footprint.sites[size.origin];
  const Site& use = in.footprint.sites[size.use];
  const bool narrows = size.kind == WrappedSize::Kind::Narrowing;
  Finding finding{
      .severity = Severity::Warning,
      .where = origin.path.empty() ? origin.where : origin.path.front().where,
      .message = fmt::format("the size for {} {} with {}", subject(use, in.footprint),
                             narrows ? "is narrowed" : "overflows",
                             values_text(wrap.values, in.footprint)),
      .names = names_of(use),
      .label = fmt::format("{} does not fit this 32-bit integer", to_string(size.exact)),
      .notes = {fmt::format("it should be {} and is {}", amount_text(size.intended, in.footprint),
                            amount_text(static_cast<std::int64_t>(size.actual), in.footprint))},
      .help = narrows ? "keep the value in a `size_t`"
                      : "compute it in 64 bits: cast the first operand to `size_t`"};
  if (std::ranges::count(in.footprint.allocations, Api::Fortran, &Allocation::api) > 0)
    finding.help = "compute the extent in 64 bits, as in `int(n, 8) * n`";
  finding.remedy = {Remedy::Kind::Widen, finding.where};
  if (use.where.line != finding.where.line || use.where.file != finding.where.file)
    finding.related.push_back({use.where, "the size is used here"});
  add_path(use, finding.related);
  return finding;
}

void check(const RuleInput& in, Findings& out) {
  std::set<std::pair<std::string, unsigned>> lines;
  for (const LatentWrap& wrap : in.footprint.latent_wraps) {
    Finding finding = describe(in, wrap);
    if (lines.emplace(finding.where.file, finding.where.line).second)
      out.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule latent_overflow{
    .name = "latent-overflow", .doc = doc, .check = check, .trials = Rule::Trials::SingleCalls};

}  // namespace vramfit
