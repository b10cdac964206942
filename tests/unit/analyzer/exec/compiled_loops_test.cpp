// Generated loops that run long enough to be compiled, against native runs.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <fstream>
#include <random>

#include "analyzer/models/models.h"
#include "driver/pipeline/analysis.h"

namespace vramfit {
namespace {

constexpr unsigned loops = 12;
constexpr unsigned statements = 9;

/// Each reads the variables {1} and {2}, and the constant {3}. None is undefined for any value.
constexpr std::array expressions{
    "{1} + {2} * {3}",
    "{1} - ({2} >> {3} % 64)",
    "u32({1}) * u32({2}) + (u32({1}) << {2} % 32) - u32({3})",
    "long({1}) / long({2} % 999 + 2) + int({1}) % int({2} % 99 + 2)",
    "{1} / ({2} | 1) + u32({1}) % (u32({2}) | 1)",
    "(long({1}) >> {2} % 64) ^ (int({2}) >> {3} % 32)",
    "(signed char){1} * (unsigned char){2} + (short){1} - (unsigned short){2}",
    "(int({1}) < int({2})) + 2 * ({1} <= {2}) + 4 * (long({1}) >= long({2})) + {1}",
    "u64((unsigned __int128){1} * {2} >> 64) + u64((__int128)long({1}) * {3} >> 40)",
    "long(double(long({1})) / {3} * 0.25) + u64(float(u32({2})) * 1.5f)",
    "long(sqrt(double({1})) + 1e6 * cos({2} % 99) + expf({1} % 9) + fmod({2}, {3}))",
    "long(__builtin_floor(int({1}) / 7.0) + __builtin_fabs(short({2}) * 0.5)) + abs(short({1}))",
    "u32(float({1} % 4000000000)) + (float({1}) < double({2}))",
    "__builtin_popcountl({1}) + __builtin_clzl({2} | 1) + __builtin_bswap64({1})",
    "__builtin_mul_overflow(int({1}), int({2} % 5), &spill) + spill",
    "{1} + rand() + lrand48() + mrand48() + long(drand48() * 1e9)",
    "swapped({{{1}, {2}}}).first + long(turned({{float({1} % 99), 2.5f}}).y)",
    "(padded[{1} % 8] = {{char({2}), {1}, short({2})}}, total(padded[{2} % 8]))",
    "descend({1}, {2} % 5) + pick({2})",
    "(array[{1} % cells] += {2}, array[{2} % cells] + {1})",
    "(fresh[i % cells] = {1}, fresh[i % cells / 2] + {2})",
    "(packed[{1} % 500].wide += {2}, packed[{2} % 500].narrow ^= {1}) + packed[{3} % 500].wide",
    "(__builtin_memmove(array + {1} % 3000, array + {2} % 3000, {1} % 41), array[{2} % 3000] + "
    "{1})",
    "(__builtin_memset((char*)array + {1} % 9000, {2}, {2} % 23), {1} + array[{2} % 2250])",
    "run_length(array + {1} % 3000, array + {1} % 3000 + 6) + {2}",
    "(nodes[{1} % 64].next = {2} % 5 ? nodes + {2} % 64 : nullptr, cursor->key += {1})",
    "(cursor = cursor->next ? cursor->next : nodes + {1} % 64, cursor - nodes + {2})",
    "i % 9973 == 0 ? with_heap({1}) : {1} + {2}",
};

/// Its allocation's size depends on all that the loop has computed.
std::string loop_for(unsigned index, std::mt19937& random) {
  std::string body;
  const auto variable = [&] { return fmt::format("v{}", random() % 4); };
  for (unsigned i = 0; i < statements; ++i) {
    // Every expression occurs in some loop.
    const std::size_t choice = i < 3 ? 3 * index + i : random();
    const std::array operands{variable(), variable(), variable()};
    body += fmt::format("    {} += i ^ u64({});\n", operands[0],
                        fmt::format(fmt::runtime(expressions.at(choice % expressions.size())), "",
                                    operands[1], operands[2], 1 + random() % 100'000));
  }
  return fmt::format(R"(u64 loop{}() {{
  u64 v0 = 1, v1 = 20, v2 = 300, v3 = 4000;
  u32* array = static_cast<u32*>(calloc(cells, 4));
  u64* fresh = new u64[cells];
  Node* cursor = nodes;
  int spill = 0;
  for (u32 i = 0; i < 150000; ++i) {{
{}  }}
  for (u32 i = 0; i < cells; ++i) v0 = v0 * 31 + array[i];
  for (const Node& node : nodes) v1 = v1 * 31 + node.key + (node.next ? node.next - nodes : 99);
  return v0 ^ v1 ^ v2 ^ v3;
}}
)",
                     index, body);
}

std::uint64_t native_peak(const std::string& binary, unsigned index) {
  const std::string output = binary + ".peak";
  std::filesystem::remove(output);
  EXPECT_EQ(0, llvm::sys::ExecuteAndWait(binary, {binary, std::to_string(index)}, std::nullopt,
                                         {std::nullopt, llvm::StringRef(output), std::nullopt}));
  std::uint64_t peak = 0;
  std::ifstream(output) >> peak;
  return peak;
}

TEST(CompiledLoops, GiveWhatANativeRunDoes) {
  const std::string inputs = VRAMFIT_ROOT "/tests/unit/analyzer/exec/random_programs/";
  llvm::SmallString<128> folder;
  ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("vramfit-loops", folder));
  const std::string binary = (folder + "/loops").str();
  const std::string file = binary + ".cpp";
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  std::vector<std::string> sources;
  std::string dispatch;
  for (unsigned i = 0; i < loops; ++i) {
    sources.push_back(loop_for(i, random));
    dispatch +=
        fmt::format("  if (atoi(argv[1]) == {0}) cudaMalloc(&p, loop{0}() % 999999937);\n", i);
  }
  std::ofstream(file) << fmt::format(
      "#include \"{}loop_prelude.inc\"\n{}int main(int, char** argv) {{\n  void* p;\n{}}}\n",
      inputs, fmt::join(sources, ""), dispatch);
  ASSERT_EQ(0, llvm::sys::ExecuteAndWait(VRAMFIT_NATIVE_COMPILER,
                                         {VRAMFIT_NATIVE_COMPILER, "-w", "-o", binary, "-xc++",
                                          file, inputs + "counting_runtime.inc"}));
  CompileRequest compiling;
  compiling.files = {file};
  pipeline::Monitor monitor(nullptr);
  const Program program = pipeline::load_program(compiling, monitor);
  unsigned compiled = 0;
  for (unsigned i = 0; i < loops; ++i) {
    ExecutionRequest request;
    request.target.device = load_device("h100");
    request.find_model = find_model;
    request.arguments = {std::to_string(i)};
    Executor executor(program, find_model);
    const Footprint footprint = executor.run(request).footprint;
    EXPECT_EQ(footprint.allocations.at(0).bytes.constant(), native_peak(binary, i)) << sources[i];
    // At least a third of the iterations, of at least 5 instructions for each statement.
    compiled += executor.stats().compiled_work > 50'000 * 5 * statements ? 1 : 0;
  }
  // One that overflows now and then stays mostly with the interpreter.
  EXPECT_GE(compiled, loops - 2);
  std::filesystem::remove_all(folder.c_str());
}

}  // namespace
}  // namespace vramfit
