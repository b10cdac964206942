#include "report/result/report.h"

#include <gmock/gmock.h>

#include "analyzer/estimate/verdict.h"
#include "tests/unit/analyzer/estimate/footprint_builder.h"

namespace vramfit {
namespace {

using testing::HasSubstr;
using testing::Not;

class ReportTest : public testing::Test, public FootprintBuilder {
 protected:
  Result run(Events events) {
    footprint.events = std::move(events);
    Result result{"solver", {load_device("h100")}, footprint, {}, {}, {}};
    result.estimate = estimate(footprint, result.target);
    result.findings = check_rules({footprint, result.estimate, result.target});
    result.devices_that_fit = devices_that_fit(result.estimate, result.target);
    return result;
  }
  std::string text(Events events, bool colour = false) {
    const Result result = run(std::move(events));
    return to_text({&result, 1}, {colour, [this](const Location&) { return source; }});
  }
  Event take(const Expr& bytes) { return Allocate{block(bytes)}; }

  std::string source = "cudaMalloc(&buffer, size);";
};

TEST_F(ReportTest, AnOvercommitShowsWhatIsLive) {
  EXPECT_EQ(
      text({Loop{0, iteration(), 2, {take(27 * gib)}}, take(30 * gib - 100)}),
      R"(a.cu:2:1: error: total of 84.5 GiB exceeds the 79.2 GiB of h100 by 5.3 GiB [device-overcommit]
   2 | cudaMalloc(&buffer, size);
     | ^ adds 30.0 GiB to 54.5 GiB in use
  live at peak:
     54.0 GiB  `buffer` (2 allocations)  size  a.cu:1
     30.0 GiB  `buffer`                  size  a.cu:2
    526.8 MiB  [context, measured]
        100 B  [rounding]
  note: h100 has 79.2 GiB (measured)
  help: hold 5.3 GiB less at the peak, or use a larger card such as h200

solver: exceeds h100: total 84.5 GiB of 79.2 GiB
  peak: device 84.0 GiB (90194313116 bytes)
  smallest known cards that fit: h200 (139.8 GiB), b200 (178.4 GiB)
)");
}

TEST_F(ReportTest, OnlyABoundThatTheProgramSetsGivesAWarning) {
  EXPECT_THAT(text({take(100 * unknown({0, INT32_MAX}))}), Not(HasSubstr("warning")));
  EXPECT_THAT(text({take(100 * input({0, INT32_MAX}))}), Not(HasSubstr("warning")));
  EXPECT_THAT(text({Loop{0, iteration(), unknown({0, INT32_MAX}), {take(100)}}}),
              Not(HasSubstr("warning")));
  const Expr count = unknown({0, INT32_MAX});
  EXPECT_THAT(text({Branch{less(100, count), {Fail{}}, {}}, take(gib * count)}),
              HasSubstr("warning: total of up to 100.5 GiB may exceed"));
}

TEST_F(ReportTest, ARequestThatSomeRunsSkipIsNoError) {
  const std::string report = text({Branch{equal(unknown({0, 9}), 1), {take(100 * gib)}, {}}});
  EXPECT_THAT(report, HasSubstr("warning: `buffer` may ask for 100.0 GiB at once"));
  EXPECT_THAT(report, HasSubstr("note: the result depends on something"));
  EXPECT_THAT(report, Not(HasSubstr("error")));
}

TEST_F(ReportTest, SourceTextStaysText) {
  source = "\x1b[2J {} \xe9";
  const Event request = take(100 * gib);
  footprint.sites.back().size_text = source;
  EXPECT_THAT(text({request}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(text({request}, true), HasSubstr("\x1b[31merror:"));
  const Result result = run({request});
  EXPECT_THAT(to_json({&result, 1}), HasSubstr("\"size\": \"\\u001b[2J {} \xef\xbf\xbd\""));
}

TEST_F(ReportTest, ManyRowsAreSummedInOne) {
  Events events;
  for (int i = 0; i < 30; ++i) events.push_back(take(2 * mib));
  EXPECT_THAT(text(events), HasSubstr("20.0 MiB  [10 more buffers]"));
}

TEST(Rules, EachExplainsItself) {
  for (const Rule* rule : all_rules()) {
    const auto& [what, why, example, fix, limits] = rule->doc;
    for (const std::string_view part : {what, why, example, fix, limits}) {
      EXPECT_FALSE(part.empty()) << rule->name;
    }
  }
}

}  // namespace
}  // namespace vramfit
