#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "tests/unit/analyzer/frontend/frontend_fixture.h"

namespace vramfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::vector<unsigned> lines_of(const Program& program, llvm::StringRef symbol) {
  std::vector<unsigned> lines;
  for (const auto* call : calls_to(program, symbol)) lines.push_back(call->getDebugLoc().getLine());
  llvm::sort(lines);
  return lines;
}

std::vector<unsigned> dropped(const Program& program) {
  return lines_of(program, dropped_code_function);
}

std::vector<unsigned> omitted(const Program& program) {
  std::vector<unsigned> lines;
  for (const Omission& omission : program.omissions()) lines.push_back(omission.where.line);
  return lines;
}

const llvm::CallBase& first_drop(const Program& program) {
  return *calls_to(program, dropped_code_function).at(0);
}

/// How many addresses a mark is given, beside its text and the choice that it makes.
unsigned address_count(const llvm::CallBase& mark) { return mark.arg_size() - 2; }

using Repair = FrontendTest;

TEST_F(Repair, MarksTheStatementAndNamesTheHeader) {
  const Program program = build(R"(#include <absent.h>
    int main() { int n = 1, other = 2; const int k = 3; void* p;
      configure(&n,
                k); cudaMalloc(&p, n);
    })");
  EXPECT_THAT(dropped(program), ElementsAre(3));
  EXPECT_THAT(omitted(program), IsEmpty());
  EXPECT_EQ(address_count(first_drop(program)), 1U);
  llvm::StringRef what;
  ASSERT_TRUE(llvm::getConstantStringInfo(first_drop(program).getArgOperand(0), what));
  EXPECT_THAT(what.str(), testing::AllOf(HasSubstr("configure"), HasSubstr("absent.h")));
  const llvm::DebugLoc kept = calls_to(program, "cudaMalloc").at(0)->getDebugLoc();
  EXPECT_EQ(kept->getFilename(), "a.cu");
  EXPECT_EQ(std::pair(kept.getLine(), kept.getCol()), std::pair(4U, 21U));
}

TEST_F(Repair, AnUnusedMissingHeaderMarksNothing) {
  const Program program = build(
      "#include <absent.h>\n#ifndef G\n#define G\n#endif\n"
      "#ifdef _WIN32\n#endif\nint main() {}");
  EXPECT_THAT(dropped(program), IsEmpty());
  EXPECT_THAT(omitted(program), IsEmpty());
}

TEST_F(Repair, SalvagesTheCallInAnUndefinedCheck) {
  const Program program = build("int main() { void* p;\n CHECK(cudaMalloc(&p, 4)); }");
  EXPECT_THAT(lines_of(program, "cudaMalloc"), ElementsAre(2));
  EXPECT_THAT(dropped(program), ElementsAre(2));
  EXPECT_EQ(address_count(first_drop(program)), 0U);
}

TEST_F(Repair, DropsTheUsesOfADroppedDeclaration) {
  const Program program = build(R"(const int n = 1;
    int main() { void* p;
      count_t n = 5;
      auto twice = 2 * n;
      cudaMalloc(&p, twice);
      lib::Handle<int> handle;
      handle.use();
      size_t bytes = query();
      cudaMalloc(&p, bytes);
    })");
  EXPECT_THAT(dropped(program), ElementsAre(3, 4, 5, 6, 7, 8));
  EXPECT_THAT(lines_of(program, "cudaMalloc"), ElementsAre(9));
  EXPECT_THAT(omitted(program), IsEmpty());
}

TEST_F(Repair, MarksOutliveTheVariablesThatTheyName) {
  const Program program = build(R"(int main() {
      int sizes[] = {MISSING};
      auto first = sizes[0];
      missing(first);
    })",
                                "a.cpp");
  EXPECT_THAT(dropped(program), ElementsAre(2, 3, 4));
  EXPECT_THAT(omitted(program), IsEmpty());
}

TEST_F(Repair, KeepsTheBodiesUnderBrokenHeads) {
  const Program program = build(R"(int main() { void* p;
      if (ready()) cudaMalloc(&p, 1); else cudaMalloc(&p, 2);
      for (int i = 0; i < LIMIT; ++i) cudaMalloc(&p, i);
      for (auto x : things) cudaMalloc(&p, 4);
      do cudaMalloc(&p, 5); while (more());
      switch (mode()) { case 1: cudaMalloc(&p, 6); }
      try { cudaMalloc(&p, 7); } catch (lib::Error& e) {}
    })");
  EXPECT_THAT(dropped(program), ElementsAre(2, 3, 4, 5, 6, 7));
  EXPECT_THAT(lines_of(program, "cudaMalloc"), ElementsAre(2, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(omitted(program), IsEmpty());
}

TEST_F(Repair, ABrokenLabelDropsItsWholeSwitch) {
  const Program program = build(R"(int main(int n, char**) {
      switch (n) {
        case MISSING: n = 2; }
      switch (n) { case 1: break;
        ON(2) n = 3; }
      switch (n) {
        case 1: missing(); break; }
    })",
                                "a.cpp");
  EXPECT_THAT(dropped(program), ElementsAre(2, 4, 7));
}

TEST_F(Repair, ADroppedReturnGivesAnUnknownResult) {
  const Program program = build("int f() {\n return MISSING; }\nint main() { return f(); }");
  ASSERT_THAT(dropped(program), ElementsAre(2));
  const llvm::Instruction* exit = first_drop(program).getFunction()->back().getTerminator();
  const llvm::Value* result = llvm::cast<llvm::Instruction>(exit->getOperand(0))->getOperand(0);
  EXPECT_TRUE(first_drop(program).hasArgument(result));
}

TEST_F(Repair, ADroppedJumpMayEndTheRun) {
  const Program program = build(R"(#define LEAVE_IF(x) if (x) return 0
    #define FAIL_IF(x) if (x) exit(1)
    int main() {
      LEAVE_IF(missing());
      FAIL_IF(missing());
    })");
  EXPECT_THAT(dropped(program), ElementsAre(4, 5));
  EXPECT_THAT(lines_of(program, "exit"), ElementsAre(4));
}

TEST_F(Repair, ADroppedCallOfUserCodeMayChangeGlobals) {
  const Program program = build("int size; void set(int n) { size = n; } int main() { set(N); }");
  const auto* table = program.host().getNamedGlobal("__vramfit_globals");
  ASSERT_TRUE(first_drop(program).hasArgument(table));
  EXPECT_EQ(table->getInitializer()->getOperand(0), program.host().getNamedGlobal("size"));
}

TEST_F(Repair, WorksInMembersLambdasTemplatesAndHeaders) {
  write("b.h", "struct S { int n;\n void f() { n = missing(); } };");
  const Program program = build(R"(#include "b.h"
    #include <algorithm>
    template <class T> void g(T t) { t.absent(); }
    int main() { S s[2]; s[0].f(); g(1); int k = 0;
      [&] { k = missing(); }();
      std::sort(s, s + 2);
    })");
  EXPECT_THAT(dropped(program), ElementsAre(2, 3, 5, 6));
  EXPECT_THAT(omitted(program), IsEmpty());
}

TEST_F(Repair, RepairsAHeaderThatIsIncludedTwice) {
  write("lib/step.h", "missing(NAME);\nother(NAME);\n");
  const Program program = build(R"(int main() {
    #include "lib/step.h"
    #include "lib/../lib/step.h"
    })",
                                "a.cpp");
  EXPECT_THAT(dropped(program), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(omitted(program), IsEmpty());
}

TEST_F(Repair, SurvivesSyntaxErrorsAndCrlf) {
  const Program program = build(
      "\xEF\xBB\xBFint main() { void* p;\r\n  int a = (1;\r\n  TIMED(x) { a++; }\r\n"
      "  cudaMalloc(&p, 4);\r\n}\r\n");
  EXPECT_THAT(dropped(program), ElementsAre(2, 3));
  EXPECT_THAT(lines_of(program, "cudaMalloc"), ElementsAre(4));
}

TEST_F(Repair, DropsAnOpenMpLoopWithItsDirective) {
  request.flags = {"-fopenmp"};
  const Program program = build(R"(int main() {
    #pragma omp parallel for
      for (int i = 0; i < LIMIT; ++i) {}
    #pragma omp parallel num_threads(THREADS)
      {}
    #pragma omp parallel for
      for (int i = 0; i < 4; ++i) missing(i);
    })",
                                "a.cpp");
  EXPECT_THAT(dropped(program), ElementsAre(2, 4, 7));
  EXPECT_THAT(omitted(program), IsEmpty());
}

TEST_F(Repair, RepairsC) {
  const Program program = build("int main(void) {\n handle_t h;\n use(h);\n return 0; }", "a.c");
  EXPECT_THAT(dropped(program), ElementsAre(2, 3));
}

TEST_F(Repair, BrokenDeclarationsAreOmissions) {
  const Program program = build(R"(namespace app {
    handle_t global;
    struct S { int n;
      handle_t member; };
    void f(handle_t h) { }
    }
    int main() { app::S s; s.n = 1;
      app::f(0); })");
  EXPECT_THAT(omitted(program), ElementsAre(2, 4, 5));
  EXPECT_THAT(dropped(program), ElementsAre(8));
}

TEST_F(Repair, ConditionsAfterAMissingHeaderAreOmissions) {
  for (const char* condition : {"#ifdef BIG", "#if BIG > 1", "#ifndef BIG\n#define BIG 1"}) {
    const Program program = build(
        "#include \"config.h\"\n" + std::string(condition) + "\n#endif\nint main() {}", "a.c");
    ASSERT_THAT(omitted(program), ElementsAre(2)) << condition;
    EXPECT_THAT(program.omissions()[0].what,
                testing::AllOf(HasSubstr("config.h"), HasSubstr("BIG")));
  }
}

TEST_F(Repair, BrokenDirectivesAreOmissions) {
  const Program program = build("#error no\n#if VERSION(1)\n#endif\nint main() {}", "a.cpp");
  EXPECT_THAT(omitted(program), ElementsAre(1, 2));
}

TEST_F(Repair, ErrorsInDeviceCodeMarkNothing) {
  const Program program = build(R"(__device__ int f(half3 x) { return missing(); }
    #define KERNEL(name) __global__ void name() { missing(); }
    KERNEL(a)
    template <class F> __global__ void b(F f) { f.absent(); }
    int main() { a<<<1, 1>>>(); b<<<1, 1>>>([] __device__ () { missing(); }); })");
  EXPECT_THAT(dropped(program), IsEmpty());
  EXPECT_THAT(omitted(program), IsEmpty());
  EXPECT_THAT(calls_to(program, "cudaLaunchKernel"), SizeIs(2));
}

TEST_F(Repair, AFileBeyondRepairIsAnOmission) {
  add("a.c", "int main(void) {}");
  add("b.c", "void f(void) { {");
  add("c.c", "#pragma clang __debug crash\n");
  const Program program = build();
  ASSERT_THAT(program.omissions(), SizeIs(2));
  EXPECT_THAT(program.omissions()[0].what, HasSubstr("b.c:1: expected '}'"));
  EXPECT_THAT(program.omissions()[1].what, HasSubstr("crashed"));
}

}  // namespace
}  // namespace vramfit
