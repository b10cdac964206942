#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "driver/changes/blame/cause_search.h"
#include "driver/changes/compare/compare.h"
#include "driver/changes/git/source_edits.h"
#include "rules/support/fingerprint.h"

namespace vramfit::changes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

Lines random_lines(std::mt19937& random) {
  Lines lines(random() % 12);
  for (std::string& line : lines) line = std::string(1, static_cast<char>('a' + random() % 4));
  return lines;
}

std::size_t longest_common(const Lines& left, const Lines& right) {
  std::vector best(left.size() + 1, std::vector<std::size_t>(right.size() + 1));
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t j = 0; j < right.size(); ++j) {
      best[i + 1][j + 1] =
          left[i] == right[j] ? best[i][j] + 1 : std::max(best[i][j + 1], best[i + 1][j]);
    }
  }
  return best.back().back();
}

TEST(LineDiff, IsAShortestEditThatGivesTheNewText) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats itself.
  for (int round = 0; round < 3000; ++round) {
    const Lines before = random_lines(random);
    const Lines after = random_lines(random);
    Lines patched;
    std::size_t at = 0;
    std::size_t removed = 0;
    for (const Hunk& hunk : diff_lines(before, after)) {
      ASSERT_TRUE(at <= hunk.old_begin && hunk.old_end <= before.size());
      ASSERT_LE(hunk.new_end, after.size());
      patched.insert(patched.end(), before.begin() + at, before.begin() + hunk.old_begin);
      patched.insert(patched.end(), after.begin() + hunk.new_begin, after.begin() + hunk.new_end);
      removed += hunk.old_end - hunk.old_begin;
      at = hunk.old_end;
    }
    patched.insert(patched.end(), before.begin() + at, before.end());
    ASSERT_EQ(patched, after);
    ASSERT_EQ(before.size() - removed, longest_common(before, after));
  }
}

TEST(LineDiff, ARewriteIsOneHunk) {
  Lines before(3000, "old");
  Lines after(3000, "new");
  before.front() = after.front() = before.back() = after.back() = "same";
  EXPECT_THAT(diff_lines(before, after), ElementsAre(Hunk{1, 2999, 1, 2999}));
}

TEST(SourceLines, TellCommentsFromLiterals) {
  const auto lines = source_lines(
      "f(\"// no\", '\"', 1'000); // yes\r\n/* one\ntwo */ g(R\"x(/* \n )\" )x\"); /*three*/",
      "a.cu");
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(lines[0].code, "f(\"// no\", '\"', 1'000);");
  EXPECT_EQ(lines[0].comment, "// yes");
  EXPECT_EQ(lines[1].code, "");
  EXPECT_EQ(lines[2].comment, "two */");
  EXPECT_EQ(lines[3].comment, "/*three*/");
  EXPECT_EQ(source_lines("s = 'a!' // 'b' ! yes", "a.CUF")[0].comment, "! yes");
}

TEST(Edits, AreLinesOfCodeThatCanBeUndoneOneByOne) {
  const std::vector<ChangedFile> files{{"/r/a.cu", "/r/a.cu", "int n = 4;\nuse(n);\nfree(p);\n",
                                        "// new\nint n = 8;\n  use( n );  // why\n"}};
  const Edits edits(files);
  ASSERT_EQ(edits.all().size(), 2);
  EXPECT_EQ(edits.place_of(edits.all()[0]).line, 2);
  EXPECT_EQ(edits.undone(EditSet{0}).at("/r/a.cu"), "// new\nint n = 4;\n  use( n );  // why\n");
  EXPECT_EQ(edits.undone(EditSet{1}).at("/r/a.cu"),
            "// new\nint n = 8;\n  use( n );  // why\nfree(p);\n");
  EXPECT_EQ(edits.followed({"/r/a.cu", 2, 1}).line, 3);
}

/// Each of `count` edits adds its weight, and three make a hunk.
class CauseSearchTest : public testing::Test {
 protected:
  std::vector<Suspects> search(std::size_t count, const std::map<std::size_t, double>& weights) {
    EditSet all(count);
    std::iota(all.begin(), all.end(), 0);
    runs = 0;
    const auto share_of = [&](const EditSet& edits) -> std::optional<double> {
      ++runs;
      if (!compiles(edits)) return std::nullopt;
      double share = 0;
      for (const auto& [edit, weight] : weights) share += std::ranges::count(edits, edit) * weight;
      return share;
    };
    return find_causes(
        {all, [](std::size_t edit) { return edit / 3; }, share_of, [&] { return runs < 1000; }});
  }

  std::function<bool(const EditSet&)> compiles = [](const EditSet&) { return true; };
  unsigned runs = 0;
};

TEST_F(CauseSearchTest, FindsOneOfAThousandEditsWithinTheBudget) {
  for (std::size_t cause = 0; cause < 1000; cause += 37) {
    const auto found = search(1000, {{cause, 1}});
    ASSERT_EQ(found.size(), 1);
    EXPECT_THAT(found[0].edits, ElementsAre(cause));
    EXPECT_LE(runs, cause == 0 ? 1 : 24);
  }
}

TEST_F(CauseSearchTest, NamesTheLargestShareFirst) {
  const auto found = search(40, {{0, 0.3}, {17, 0.69}, {30, 0.01}});
  ASSERT_EQ(found.size(), 2);
  EXPECT_THAT(found[0].edits, ElementsAre(17));
  EXPECT_THAT(found[1].edits, ElementsAre(0));
}

TEST_F(CauseSearchTest, EditsThatNeedEachOtherStayASet) {
  compiles = [](const EditSet& edits) {
    return std::ranges::count(edits, 7) == std::ranges::count(edits, 8);
  };
  const auto found = search(30, {{7, 1}});
  ASSERT_EQ(found.size(), 1);
  EXPECT_TRUE(found[0].measured);
  EXPECT_THAT(found[0].edits, ElementsAre(7, 8));
}

TEST_F(CauseSearchTest, BlamesNoEditThatHasNoEffect) {
  EXPECT_THAT(search(1, {}), IsEmpty());
  EXPECT_THAT(search(9, {}), IsEmpty());
}

TEST(Formula, IsMeasuredAtTheValuesOfItsInputs) {
  ProgramSummary program{.inputs = {{.name = "n", .value = 10},
                                    {.name = "n_2", .held = 3},
                                    {.name = "argv[1]", .held = 2},
                                    {.name = "open"}}};
  const auto value = [&](const char* text) {
    program.peaks[0].formula = read_formula(text, program.inputs);
    return measure({Yardstick::Kind::Formula}, program);
  };
  EXPECT_EQ(value("20*n^3 + 8*n^2 - 4"), 20796);
  EXPECT_EQ(value("512*((n + 3)/4) + max(n_2, argv[1], 1)"), 1539);
  EXPECT_EQ(value("-n + 2^n_2*min(n, 5)"), 30);
  for (const char* other : {"n > 3 ? 1 : 2", "4*m", "4*open", "uint32(n)", "(n", "", "- - -",
                            "n^99999", "((n + n_2 + open)^64)^64"})
    EXPECT_EQ(value(other), std::nullopt) << other;
}

TEST(Fingerprint, NeverChanges) {
  // FNV-1a's published value.
  EXPECT_EQ(stable_hash("foobar"), "85944171f73967e8");
  Footprint footprint;
  footprint.sites.push_back({{"a.cu", 7, 1}, "", "", "", {{{"a.cu", 7, 1}, "step"}}});
  for (const char* wording : {"`tmp` leaks 4 MiB", "`u` loses `v` in `main`", ""}) {
    Findings findings{
        {.rule = "leak", .where = {"a.cu", 7, 1}, .message = wording, .names = {"tmp"}},
        {.rule = "heap-exhaustion", .message = wording, .names = {"fill", "row"}},
        {.rule = "heap-limit-too-late", .message = wording},
        {.rule = "over-budget", .message = wording, .names = {"u"}}};
    add_fingerprints(footprint, {load_device("t4")}, findings);
    EXPECT_EQ(findings[0].fingerprint, stable_hash("leak\nstep\n`tmp") + ":1");
    EXPECT_EQ(findings[1].fingerprint, stable_hash("heap-exhaustion\nt4\n\n`fill`row") + ":1");
    EXPECT_EQ(findings[2].fingerprint, stable_hash("heap-limit-too-late\n\n") + ":1");
    EXPECT_EQ(findings[3].fingerprint, stable_hash("over-budget\nt4") + ":1");
  }
}

TEST(Fingerprint, EachRuleKeepsItsScope) {
  std::map<Rule::Scope, std::vector<std::string_view>> rules;
  for (const Rule* rule : all_rules()) rules[rule->scope].push_back(rule->name);
  EXPECT_THAT(rules[Rule::Scope::Program],
              testing::UnorderedElementsAre("address-space-limit", "cpu-bloat", "device-overcommit",
                                            "managed-oversubscription", "over-budget",
                                            "peak-regression", "pinned-overcommit"));
  EXPECT_THAT(rules[Rule::Scope::Device],
              testing::UnorderedElementsAre("allocation-too-large", "heap-exhaustion",
                                            "heap-limit-clamped", "local-memory-reservation",
                                            "shared-memory-limit", "stack-overflow"));
}

ProgramSummary program(Integer least, std::optional<Integer> most,
                       const std::string& formula = "") {
  ProgramSummary made{.name = "solver", .device = "a10g", .memory = {Bytes(22 * gib), {}, {}}};
  for (PeakSummary& peak : made.peaks) peak.bytes = {};
  if (!formula.empty()) made.inputs.push_back({.name = "n", .held = 1, .largest_fit = {{1000}}});
  made.peaks[0] = {{Bytes(least), most ? std::optional(Bytes(*most)) : std::nullopt},
                   read_formula(formula, made.inputs)};
  return made;
}

std::string regression(const ProgramSummary& base, const ProgramSummary& head,
                       const project::GrowthThreshold& threshold = {}) {
  const Findings findings = compare({base}, {head}, threshold).at(0).head->findings;
  return findings.empty() ? "" : findings.front().message;
}

TEST(Regression, KeepsToItsThreshold) {
  const ProgramSummary base = program(100 * mib, 100 * mib);
  EXPECT_EQ(regression(base, program(105 * mib, 105 * mib)), "");
  const ProgramSummary head = program(106 * mib, 106 * mib);
  EXPECT_EQ(regression(base, head), "this change raises the peak from 100.0 MiB to 106.0 MiB");
  EXPECT_EQ(regression(head, base), "");
  EXPECT_EQ(regression(base, head, *project::parse_threshold("6 %")), "");
  EXPECT_EQ(regression(base, head, *project::parse_threshold("6MiB")), "");
  EXPECT_NE(regression(base, head, *project::parse_threshold("5m")), "");
  EXPECT_EQ(regression(program(100, 100), program(900, 900)), "");
  EXPECT_THAT(
      regression(base, program(100 * mib + 1, 100 * mib + 1), *project::parse_threshold("0")),
      HasSubstr("from 104857600 to 104857601 bytes"));
}

TEST(Regression, NeverTakesAnUnknownPeakForZero) {
  const ProgramSummary known = program(gib, gib);
  const ProgramSummary unknown = program(0, std::nullopt);
  EXPECT_THAT(regression(known, unknown), HasSubstr("makes the peak unknown: it was 1.0 GiB"));
  EXPECT_EQ(regression(unknown, known), "");
  EXPECT_THAT(compare({unknown}, {known}, {})[0].summary, HasSubstr("it was unknown"));
  EXPECT_THAT(compare({unknown}, {unknown}, {})[0].summary, HasSubstr("no upper bound on either side"));
  EXPECT_THAT(regression(known, program(0, 2 * gib)),
              HasSubstr("upper bound of the peak from 1.0 GiB to 2.0 GiB"));
  EXPECT_EQ(regression(program(0, gib), known), "");
  EXPECT_THAT(regression(program(0, std::nullopt, "8*n"), unknown), HasSubstr("unknown"));
}

TEST(Regression, ComparesFormulasAtTheLargestFit) {
  const auto with = [](const char* formula) { return program(0, std::nullopt, formula); };
  EXPECT_THAT(regression(with("20*n^3"), with("24*n^3")),
              HasSubstr("raises the peak from `20*n^3` to `24*n^3` bytes"));
  EXPECT_EQ(regression(with("20*n^3"), with("20*n^3 + 8*n^2")), "");
  EXPECT_EQ(regression(with("24*n^3"), with("20*n^3")), "");
}

}  // namespace
}  // namespace vramfit::changes
