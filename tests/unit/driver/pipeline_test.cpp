// What a caller of `pipeline::run` can rely on, without the command line.
#include "driver/pipeline/pipeline.h"

#include "analyzer/estimate/verdict.h"
#include "tests/unit/analyzer/frontend/frontend_fixture.h"

namespace vramfit::pipeline {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

class PipelineTest : public FrontendTest {
 protected:
  /// For a program that asks for `bytes`, on line 4.
  Request allocating(const std::string& bytes, const std::string& comment = "") {
    write("a.cpp",
          "extern \"C\" int cudaMalloc(void**, unsigned long);\n"
          "int main() {\n"
          "  void* data;\n"
          "  cudaMalloc(&data, " +
              bytes + "); " + comment + "\n}\n");
    Request whole;
    whole.sources = request;
    whole.sources.files = {"a.cpp"};
    whole.run.arguments.emplace();
    return whole;
  }
};

TEST_F(PipelineTest, GivesAResultForEachDevice) {
  Request both = allocating("20ul << 30");
  both.run.machine.devices = {load_device("t4"), load_device("h100")};
  const Outcome outcome = run(both);
  ASSERT_EQ(outcome.results.size(), 2U);
  EXPECT_EQ(outcome.results[0].estimate.device.bytes, ByteBounds::exactly(Bytes(20 * gib)));
  EXPECT_EQ(outcome.results[0].estimate.verdict, Verdict::Exceeds);
  EXPECT_EQ(outcome.results[1].estimate.verdict, Verdict::Fits);
  EXPECT_THAT(outcome.results[0].findings.at(0).fingerprint, testing::EndsWith(":1"));
  EXPECT_EQ(outcome.review.programs.size(), 2U);
  EXPECT_FALSE(outcome.passes);
  EXPECT_FALSE(outcome.stats.has_value());
  both.policy.fail_on.emplace();
  EXPECT_TRUE(run(both).passes);
}

TEST_F(PipelineTest, NotesAndProgressReachTheCallerAndNothingIsPrinted) {
  Request noisy = allocating("4096");
  noisy.sources.cache_dir.reset();
  std::vector<std::string> lines;
  noisy.progress = [&](const std::string& line) { lines.push_back(line); };
  Request excluded = allocating("4096");
  write("vramfit.toml", "exclude = ['a.cpp']");
  excluded.configuration = project::read_configuration("vramfit.toml");

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_TRUE(run(noisy).passes);
  const Outcome outcome = run(excluded);
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");

  EXPECT_THAT(lines, testing::IsSupersetOf({"analysing a", "compiled 1 of 1: a.cpp"}));
  EXPECT_EQ(lines.back(), "");
  EXPECT_THAT(outcome.results, IsEmpty());
  EXPECT_THAT(outcome.notes, ElementsAre("vramfit.toml excludes all the named files"));
}

TEST_F(PipelineTest, ACommentAcceptsFindingsAndTheVerdictStands) {
  const Outcome outcome =
      run(allocating("100ul << 30", "// NOLINT(allocation-too-large, device-overcommit)"));
  EXPECT_TRUE(outcome.passes);
  EXPECT_EQ(outcome.results.at(0).suppressed.size(), 2U);
  EXPECT_EQ(outcome.results.at(0).estimate.verdict, Verdict::Exceeds);
}

TEST_F(PipelineTest, ABaselineIsReturnedAndNotWritten) {
  Request large = allocating("100ul << 30");
  large.baseline = "accepted.json";
  EXPECT_THROW(run(large), InputError);
  large.updates_baseline = true;
  const std::string content = run(large).baseline.value_or("");
  EXPECT_FALSE(is_file("accepted.json"));
  write("accepted.json", content);
  large.updates_baseline = false;
  EXPECT_TRUE(run(large).passes);
  large.baseline.reset();
  EXPECT_FALSE(run(large).passes);
}

TEST_F(PipelineTest, ASizeThatWrapsIsNotSaidToFit) {
  // 65536 * 65537 is 2^32 + 65536.
  Request wrapped = allocating("[](unsigned n) { return n * (n + 1); }(65536)");
  wrapped.policy.strict = true;
  const Outcome outcome = run(wrapped);
  const Result& result = outcome.results.at(0);
  EXPECT_EQ(result.estimate.device.bytes, ByteBounds::exactly(Bytes(65536)));
  EXPECT_THAT(result.findings, Contains(Field(&Finding::rule, "size-overflow")));
  EXPECT_EQ(result.estimate.verdict, Verdict::Unknown);
  EXPECT_THAT(result.devices_that_fit, IsEmpty());
  EXPECT_FALSE(outcome.passes);
}

TEST_F(PipelineTest, AReplayThatCannotRunKeepsTheResults) {
  Request replayed = allocating("4096");
  replayed.verifier = real_path("no-verifier");
  const Outcome outcome = run(replayed);
  EXPECT_EQ(outcome.results.at(0).estimate.verdict, Verdict::Fits);
  EXPECT_THAT(outcome.error, HasSubstr("--verify: "));
  EXPECT_FALSE(outcome.passes);
}

TEST(Evidence, AnOverflowOnlyWithdrawsAFitAndARefutationAnyVerdict) {
  const auto revised = [](Verdict verdict, Evidence evidence) {
    Estimate estimate;
    estimate.verdict = verdict;
    revise_verdict(estimate, evidence);
    return estimate.verdict;
  };
  EXPECT_EQ(revised(Verdict::Fits, Evidence::SizeOverflows), Verdict::Unknown);
  EXPECT_EQ(revised(Verdict::Exceeds, Evidence::SizeOverflows), Verdict::Exceeds);
  EXPECT_EQ(revised(Verdict::Depends, Evidence::SizeOverflows), Verdict::Depends);
  EXPECT_EQ(revised(Verdict::Exceeds, Evidence::RefutedOnGpu), Verdict::Unknown);
}

}  // namespace
}  // namespace vramfit::pipeline
