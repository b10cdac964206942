#include <fmt/core.h>

#include "tests/unit/analyzer/frontend/frontend_fixture.h"

namespace vramfit {
namespace {

using testing::Contains;
using testing::ElementsAre;
using Stack = std::vector<const llvm::Instruction*>;

void find_stacks(const llvm::Function& function, llvm::StringRef symbol, Stack& stack,
                 std::vector<Stack>& found) {
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (!call || !call->getCalledFunction() || llvm::is_contained(stack, call)) continue;
    stack.push_back(call);
    if (call->getCalledFunction()->getName() == symbol) found.push_back(stack);
    find_stacks(*call->getCalledFunction(), symbol, stack, found);
    stack.pop_back();
  }
}

std::vector<Site> describe_all(const Program& program, llvm::StringRef symbol,
                               const CallShape& shape, llvm::StringRef entry = "main") {
  Stack stack;
  std::vector<Stack> stacks;
  find_stacks(*program.host().getFunction(entry), symbol, stack, stacks);
  std::vector<Site> sites;
  sites.reserve(stacks.size());
  for (const Stack& each : stacks) sites.push_back(program.describe(each, shape));
  return sites;
}

/// "LINE NAME [SIZE]" for each way from `entry` to `symbol`.
std::vector<std::string> sites(const Program& program, llvm::StringRef symbol = "cudaMalloc",
                               const CallShape& shape = {0, {1}}, llvm::StringRef entry = "main") {
  std::vector<std::string> result;
  for (const Site& site : describe_all(program, symbol, shape, entry)) {
    result.push_back(fmt::format("{} {} [{}]", site.where.line, site.name, site.size_text));
  }
  return result;
}

using Describe = FrontendTest;

TEST_F(Describe, SpellsReceiversAndSizes) {
  const Program program = build(R"(#define N 100
    struct S { float* data; };
    int main(int n, char**) { float *a, *b[2]; S* s = new S;
      cudaMalloc(&a, N * sizeof(float));
      cudaMalloc((void**)&s->data, n *
                 4);
      cudaMalloc(reinterpret_cast<void**>(&b[1]), (n));
      size_t pitch; cudaMallocPitch(&a, &pitch, n + 1, 8);
    })");
  EXPECT_THAT(sites(program),
              ElementsAre("4 a [N * sizeof(float)]", "5 s->data [n * 4]", "7 b[1] [n]"));
  EXPECT_THAT(sites(program, "cudaMallocPitch", {0, {2, 3}}), ElementsAre("8 a [(n + 1) * 8]"));
}

TEST_F(Describe, TellsApartTheCallsOfOneMacro) {
  const Program program = build(R"(#define CHECK(x) do { if (x) exit(1); } while (0)
    #define PAIR(p, q, n) cudaMalloc(&p, n * 4); cudaMalloc(&q, n * 8)
    int main(int count, char**) { float *a, *b, *c;
      PAIR(a, b, count);
      CHECK(cudaMalloc(&c, count));
    })");
  EXPECT_THAT(sites(program), ElementsAre("4 a [count * 4]", "4 b [count * 8]", "5 c [count]"));
}

TEST_F(Describe, LooksThroughWrappers) {
  const Program program = build(R"(#include <memory>
    template <class T> T* make(size_t n) { T* p; size_t bytes = n * sizeof(T); cudaMalloc(&p, bytes); return p; }
    void fill(void** out, size_t bytes) { cudaMalloc(out, bytes); }
    void give(float*& out, int n) { out = make<float>(2 * n); }
    struct Buffer { size_t n_; void* p_; Buffer(size_t n) : n_(n) { cudaMalloc(&p_, n_); } };
    struct Grid { Buffer u, v;
      Grid(int n) : u(n),
                    v(n + 1) {} };
    int main(int n, char**) { void* b; float* c;
      double* a = make<double>(n + 1);
      fill(&b, 64);
      give(c, n);
      Buffer d(n);
      Grid grid(n);
      auto e = std::make_unique<Buffer>(n);
      std::unique_ptr<Buffer> f(new Buffer(8));
    })");
  EXPECT_THAT(sites(program), ElementsAre("10 a [(n + 1) * sizeof(double)]", "11 b [64]",
                                          "12 c [2 * n * sizeof(float)]", "13 d [n]", "7 u [n]",
                                          "8 v [n + 1]", "15 e []", "16 f [8]"));
}

TEST_F(Describe, StaysInFunctionsThatAreNoWrappers) {
  const Program program = build(R"(__global__ void k(float*) {}
    void two(float** a, float** b, int n) { cudaMalloc(a, n); cudaMalloc(b, n); }
    float* uses(int n) { float* p; cudaMalloc(&p, n); k<<<1, 1>>>(p); return p; }
    float* fixed() { float* q; cudaMalloc(&q, 16); return q; }
    void keeps(int n) { float* r; cudaMalloc(&r, n); cudaFree(r); }
    int main() { float *x, *y; two(&x, &y, 1); x = uses(1); y = fixed(); keeps(1); })");
  EXPECT_THAT(sites(program), ElementsAre("2 a [n]", "2 b [n]", "3 p [n]", "4 q [16]", "5 r [n]"));
}

TEST_F(Describe, ListsEveryUserFrame) {
  write("lib/make.h",
        "namespace lib {\nvoid* make(int n) { void* p; cudaMalloc(&p, n); return p; } }");
  const Program program = build("#include \"./lib/make.h\"\nint main() {\n  lib::make(1); }");
  const Site site = describe_all(program, "cudaMalloc", {0, {1}}).at(0);
  EXPECT_EQ(site.call, "cudaMalloc");
  EXPECT_EQ(site.where, (Location{"a.cu", 3, 3}));
  ASSERT_EQ(site.path.size(), 2U);
  EXPECT_EQ(site.path[0].where.file, "lib/make.h");
  EXPECT_EQ(site.path[0].function, "lib::make");
  EXPECT_EQ(site.path[1].function, "main");
}

TEST_F(Describe, NamesThrustVectors) {
  const Program program = build(R"(#include <thrust/device_vector.h>
    int main(int n, char**) {
      thrust::device_vector<float> v(n);
      v.resize(2 * n);
    })");
  EXPECT_THAT(sites(program), testing::IsSupersetOf({"3 v [n]", "4 v [2 * n]"}));
}

TEST_F(Describe, NamesInputs) {
  const Program program = build(R"(#include <iostream>
    int parse(const char* text) { return atoi(text); }
    int main(int argc, char** argv) { int k, m;
      int n = argc > 1 ? atoi(argv[1]) : 5;
      int depth = parse(argv[2]);
      int scaled = 2 * atoi(argv[3]);
      std::cin >> k >> m;
      size_t rows = std::stoi(argv[4]);
    })");
  EXPECT_THAT(sites(program, "atoi", {}), ElementsAre("4 n []", "2 depth []", "6  []"));
  EXPECT_THAT(sites(program, "_ZNSirsERi", {1, {}}), ElementsAre("7 k []", "7 m []"));
}

TEST_F(Describe, NamesWhatGlobalInitialisersAllocate) {
  const Program program = build(R"(struct B { void* p; B(int n) { cudaMalloc(&p, n); } };
    B table(32);
    int main() {})");
  EXPECT_THAT(sites(program, "cudaMalloc", {0, {1}}, "__cxx_global_var_init"),
              Contains("2 table [32]"));
}

TEST_F(Describe, PlacesAnyInstruction) {
  const Program program = build("int main(int n, char** v) {\n  while (n) --n;\n}", "a.cpp");
  for (const llvm::Instruction& each : llvm::instructions(*program.host().getFunction("main"))) {
    const Site site = program.describe(Stack{&each}, {});
    EXPECT_EQ(site.where.file, "a.cpp");
    EXPECT_THAT(site.where.line, testing::AnyOf(1, 2, 3));
  }
}

}  // namespace
}  // namespace vramfit
