// Compares the predicted total of generated programs with what a real card held.
#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>

#include <fstream>
#include <sstream>

#include "driver/pipeline/analysis.h"
#include "tests/unit/analyzer/exec/random_programs/card_generator.h"

namespace vramfit {
namespace {

struct Measurement {
  unsigned seed = 0;
  int status = 0;
  std::uint64_t bytes = 0;
};

std::vector<Measurement> read_measurements(const std::string& card) {
  std::vector<Measurement> rows;
  std::ifstream file(VRAMFIT_ROOT "/tests/data/card-totals-" + card + ".txt");
  for (std::string line; std::getline(file, line);) {
    if (Measurement row; std::istringstream(line) >> row.seed >> row.status >> row.bytes)
      rows.push_back(row);
  }
  return rows;
}

Program compile_all(const std::vector<Measurement>& rows) {
  std::vector<unsigned> seeds;
  std::ranges::transform(rows, std::back_inserter(seeds), &Measurement::seed);
  llvm::SmallString<128> file;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("vramfit-cards", "cu", file));
  std::ofstream(file.c_str()) << card_programs(
      VRAMFIT_ROOT "/tests/unit/analyzer/exec/random_programs/card_prelude.inc", seeds);
  CompileRequest request;
  request.files = {file.c_str()};
  request.cache_dir = VRAMFIT_TEST_CACHE;
  pipeline::Monitor monitor(nullptr);
  Program program = pipeline::load_program(request, monitor);
  std::filesystem::remove(file.c_str());
  return program;
}

Estimate predict(const Program& program, const std::string& card, unsigned seed) {
  const pipeline::Request request;
  pipeline::Job job;
  job.request = &request;
  job.target.device = load_device(card);
  // With a leading zero the seed is no input, so no formula in it is sought.
  job.run.arguments = {"0" + std::to_string(seed)};
  pipeline::Monitor monitor(nullptr);
  return analyse_job(program, job, monitor).at(0).estimate;
}

class CardTotals : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Cards, CardTotals, testing::Values("h100", "h200"));

TEST_P(CardTotals, LieWithinTheBoundsAndNoVerdictIsWrong) {
  constexpr int out_of_memory = 2;
  const std::vector<Measurement> rows = read_measurements(GetParam());
  ASSERT_GE(rows.size(), 200U);
  const Program program = compile_all(rows);
  std::size_t succeeded = 0;
  std::size_t close = 0;
  std::size_t fits = 0;
  for (const auto& [seed, status, bytes] : rows) {
    // The programs end with CUDA's error code.
    if (status != 0 && status != out_of_memory) continue;
    const Estimate estimate = predict(program, GetParam(), seed);
    const std::string what = fmt::format(
        "seed {}: status {}, {} MiB, predicted {} to {} MiB, {}", seed, status, bytes >> 20U,
        estimate.total.min.count() >> 20U, estimate.total.max.value_or(Bytes()).count() >> 20U,
        to_string(estimate.verdict));
    EXPECT_NE(estimate.verdict, status == 0 ? Verdict::Exceeds : Verdict::Fits) << what;
    if (status != 0) continue;
    const Bytes most = estimate.total.max.value_or(Bytes());
    EXPECT_TRUE(estimate.total.min <= Bytes(bytes) && Bytes(bytes) <= most) << what;
    ++succeeded;
    close += most.count() <= bytes + bytes / 10 + 192 * mib ? 1 : 0;
    fits += estimate.verdict == Verdict::Fits ? 1 : 0;
  }
  RecordProperty("close", std::to_string(close));
  RecordProperty("fits", std::to_string(fits));
  // Bounds that hold must also be of use.
  EXPECT_GE(close, succeeded * 3 / 4);
  EXPECT_GE(fits, succeeded * 9 / 10);
}

}  // namespace
}  // namespace vramfit
