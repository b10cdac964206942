// Compares the analyzer with native runs of generated programs.
#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <cstdlib>
#include <fstream>

#include "driver/pipeline/analysis.h"
#include "tests/unit/analyzer/exec/random_programs/generator.h"

namespace vramfit {
namespace {

constexpr unsigned programs = 60;
constexpr std::array settings{0, 1, 2, 3, 5, 8, 37, 1001};

/// Many programs in one file, compiled once natively and once for analysis. The argument picks one.
class Batch {
 public:
  explicit Batch(bool has_unknowns) {
    llvm::SmallString<128> folder;
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("vramfit-random", folder));
    folder_ = folder.str().str();
    // `--gtest_random_seed` explores other programs.
    const unsigned first_seed = GTEST_FLAG_GET(random_seed) * programs;
    std::ofstream source(folder_ / "batch.cpp");
    source << "#include \"" VRAMFIT_ROOT
              "/tests/unit/analyzer/exec/random_programs"
              "/prelude.inc\"\n";
    std::string dispatch;
    for (unsigned i = 0; i < programs; ++i) {
      sources_.push_back(ProgramGenerator(first_seed + i, has_unknowns).program());
      source << fmt::format("namespace p{} {{\n{}}}\n", i, sources_.back());
      // Every third knows its random numbers.
      dispatch += fmt::format("case {0}: srand({1}); return p{0}::run();\n", i,
                              i % 3 == 0 ? "7" : "setting()");
    }
    source << "int main(int, char** argv) { switch (atoi(argv[1])) {\n" << dispatch << "} }\n";
    source.close();
    const std::string file = folder_ / "batch.cpp";
    const std::string binary = folder_ / "batch";
    const std::string runtime = VRAMFIT_ROOT
        "/tests/unit/analyzer/exec/random_programs"
        "/counting_runtime.inc";
    EXPECT_EQ(
        0, llvm::sys::ExecuteAndWait(VRAMFIT_NATIVE_COMPILER, {VRAMFIT_NATIVE_COMPILER, "-w", "-o",
                                                               binary, "-xc++", file, runtime}));
    CompileRequest request;
    request.files = {file};
    pipeline::Monitor monitor(nullptr);
    program_ = pipeline::load_program(request, monitor);
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { std::filesystem::remove_all(folder_); }

  /// Empty where the run ends with a status other than 0.
  [[nodiscard]] std::optional<Bytes> native_peak(unsigned index, int setting) const {
    const std::string binary = folder_ / "batch";
    const std::string output = folder_ / "peak";
    const std::string variable = fmt::format("SETTING={}", setting);
    std::filesystem::remove(output);
    const int status = llvm::sys::ExecuteAndWait(
        binary, {binary, std::to_string(index)}, llvm::ArrayRef<llvm::StringRef>{variable},
        {std::nullopt, llvm::StringRef(output), std::nullopt});
    EXPECT_GE(status, 0) << sources_[index];
    std::uint64_t peak = 0;
    std::ifstream(output) >> peak;
    return status == 0 ? std::optional(Bytes(peak)) : std::nullopt;
  }

  [[nodiscard]] ByteBounds predicted_peak(unsigned index, const Budgets& budgets) const {
    // `pipeline::run` would link the batch again for each index.
    pipeline::Request request;
    request.budgets = budgets;
    pipeline::Job job;
    job.request = &request;
    job.target.device = load_device("h100");
    // With a leading zero the index is no input, so no formula in it is sought.
    job.run.arguments = {"0" + std::to_string(index)};
    pipeline::Monitor monitor(nullptr);
    return analyse_job(*program_, job, monitor).at(0).estimate.device.bytes;
  }

  [[nodiscard]] std::string describe(unsigned index, const ByteBounds& predicted) const {
    return fmt::format("program {}, predicted {} to {}:\n{}", index, predicted.min.count(),
                       predicted.max ? std::to_string(predicted.max->count()) : "any",
                       sources_[index]);
  }

  /// Returns how many programs got a finite upper bound.
  [[nodiscard]] unsigned expect_bounds_hold(const Budgets& budgets,
                                            std::span<const int> runs) const {
    unsigned bounded = 0;
    for (unsigned i = 0; i < programs; ++i) {
      const ByteBounds bounds = predicted_peak(i, budgets);
      bounded += bounds.max ? 1 : 0;
      for (const int setting : runs) {
        const auto peak = native_peak(i, setting);
        if (!peak || (bounds.min <= *peak && *peak <= bounds.max.value_or(*peak))) continue;
        ADD_FAILURE() << peak->count() << " at " << setting << ", " << describe(i, bounds);
        break;
      }
    }
    return bounded;
  }

 private:
  std::filesystem::path folder_;
  std::vector<std::string> sources_;
  std::optional<Program> program_;
};

TEST(RandomPrograms, ConcreteOnesAreExactAndStayBoundedWhenStepsRunShort) {
  const Batch batch(false);
  unsigned succeeded = 0;
  for (unsigned i = 0; i < programs; ++i) {
    const auto peak = batch.native_peak(i, 0);
    if (!peak) continue;
    ++succeeded;
    const ByteBounds bounds = batch.predicted_peak(i, {});
    EXPECT_TRUE(bounds == ByteBounds::exactly(*peak))
        << peak->count() << ", " << batch.describe(i, bounds);
  }
  EXPECT_GT(succeeded, programs / 2);
  for (const std::uint64_t steps : {3'000, 100'000}) {
    EXPECT_GT(batch.expect_bounds_hold({.steps = steps}, std::span(settings).first(1)), 0U);
  }
}

TEST(RandomPrograms, BoundsHoldEveryRunOfThoseWithUnknowns) {
  EXPECT_GT(Batch(true).expect_bounds_hold({.steps = 3'000'000}, settings), programs / 2);
}

}  // namespace
}  // namespace vramfit
