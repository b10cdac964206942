// The parsers of what vramfit itself wrote earlier: results, traces and baselines.
#include <cmath>

#include "driver/changes/accept/baseline.h"
#include "driver/changes/compare/compare.h"
#include "driver/changes/compare/formula_value.h"
#include "report/result/stored_results.h"
#include "tests/unit/driver/fuzz_fixture.h"
#include "verifier/trace/trace_comparison.h"
#include "verifier/trace/trace_log.h"

namespace vramfit {
namespace {

TEST_F(FuzzTest, ResultsCanBeComparedWithEachOther) {
  const std::vector<ProgramOutline> base =
      changes::read_results(VRAMFIT_ROOT "/tests/data/heat-result.json");
  const auto read = [&](const std::string& text) {
    const std::vector<ProgramOutline> head = changes::read_results(write("result.json", text));
    EXPECT_GE(changes::compare(base, head, {}).size(), head.size());
  };
  EXPECT_GT(fuzz(contents(VRAMFIT_ROOT "/tests/data/heat-result.json"), 500, read), 0);
}

TEST_F(FuzzTest, ResultsCanBeComparedWithATrace) {
  const verifier::Recording trace =
      verifier::read_recording(VRAMFIT_ROOT "/tests/lit/verifier/Inputs/heat.json");
  const auto read = [&](const std::string& text) {
    for (const auto& prediction : verifier::read_predictions(write("result.json", text))) {
      EXPECT_EQ(compare(prediction, trace).row_of_caller.size(),
                prediction.plan.requests ? trace.callers.size() : 0);
    }
  };
  EXPECT_GT(fuzz(contents(VRAMFIT_ROOT "/tests/data/heat-result.json"), 500, read), 0);
}

TEST_F(FuzzTest, TracesCanBeComparedWithAResult) {
  const verifier::Prediction prediction =
      verifier::read_predictions(VRAMFIT_ROOT "/tests/data/heat-result.json").at(0);
  const auto read = [&](const std::string& text) {
    const verifier::Recording trace = verifier::read_recording(write("trace.json", text));
    EXPECT_EQ(compare(prediction, trace).row_of_caller.size(), trace.callers.size());
  };
  EXPECT_GT(fuzz(contents(VRAMFIT_ROOT "/tests/lit/verifier/Inputs/heat.json"), 500, read), 0);
}

TEST_F(FuzzTest, TraceLogsNeverGiveANegativePeak) {
  const auto read = [&](const std::string& text) {
    for (const Bytes peak : verifier::read_trace_log(write("log", text)).peaks)
      EXPECT_GE(peak, Bytes());
  };
  EXPECT_GT(fuzz("1 start 6100\n1 stack 0\n1 take 0 0 0 10 100\n1 take 0 6 0 7 100\n1 map 4096 7\n"
                 "1 free 6 7\n1 used 0 5000\n1 sync\n1 unmap 4096 100\n1 free 0 10\n1 reset 0\n",
                 1000, read),
            0);
}

TEST_F(FuzzTest, BaselinesSurviveRewriting) {
  const auto read = [&](const std::string& text) {
    const std::string rewritten = changes::Baseline::read(write("baseline.json", text)).text();
    EXPECT_EQ(changes::Baseline::read(write("baseline.json", rewritten)).text(), rewritten);
  };
  EXPECT_GT(fuzz(R"({"baseline": 1, "findings": [
{"file": "a.cu", "rule": "leak", "fingerprint": "215d39b8b446b4ba:1", "program": "a",
 "scenario": "", "device": "h100", "severity": "warning", "message": "`p` leaks 1 B once"}]})",
                 1000, read),
            0);
}

TEST_F(FuzzTest, FormulasHaveAFiniteValueOrNone) {
  const changes::Point point{{"n", 3}, {"rows", 5}};
  const std::string formula = "8*n^2 + max(rows - 1, (n + 3)/4) - rows % 2";
  EXPECT_EQ(changes::formula_value(formula, point), 72 + 4 - 1);
  fuzz(formula, 5000, [&](const std::string& text) {
    EXPECT_TRUE(std::isfinite(changes::formula_value(text, point).value_or(0)));
  });
}

}  // namespace
}  // namespace vramfit
