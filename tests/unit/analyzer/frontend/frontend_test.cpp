#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/Support/SourceMgr.h>
#include <unistd.h>

#include "analyzer/frontend/cache/child_processes.h"
#include "analyzer/program/kernel.h"
#include "tests/unit/analyzer/frontend/frontend_fixture.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::int64_t value_of(const Program& program, llvm::StringRef global) {
  const llvm::Constant* value = program.host().getNamedGlobal(global)->getInitializer();
  return llvm::cast<llvm::ConstantInt>(value)->getSExtValue();
}

void expect_whole(const Program& program) {
  EXPECT_THAT(program.omissions(), IsEmpty());
  EXPECT_THAT(calls_to(program, dropped_code_function), IsEmpty());
}

using Frontend = FrontendTest;

TEST_F(Frontend, RefusesBadFlags) {
  add("a.c", "int main(void) {}");
  write("loop.rsp", "@loop.rsp");
  for (const auto& [flag, message] : {std::pair("-I", "needs a value"),
                                      {"@loop.rsp", "without end"},
                                      {"@no.rsp", "no.rsp"},
                                      {"-x=rust", "rust"},
                                      {"-std=c3000", "c3000"},
                                      {"--cuda-path=.", "install the CUDA toolkit"}}) {
    request.flags = {flag};
    EXPECT_THAT(refusal(), HasSubstr(message));
  }
}

TEST_F(Frontend, RefusesBadFiles) {
  write("a.c", "int main(void) {}");
  write("b.c", "int main(void) {}");
  write("binary.cu", std::string("ELF\0\1", 5));
  write("notes.txt", "hello");
  write("prose.c", "Not a program at all.");
  write("folder.cu/x", "");
  const auto refused = [&](std::vector<fs::path> files) {
    request.files = std::move(files);
    return refusal();
  };
  EXPECT_THAT(refused({}), HasSubstr("no source files"));
  EXPECT_THAT(refused({"absent.cu"}), HasSubstr("'absent.cu': no such file"));
  EXPECT_THAT(refused({"folder.cu"}), HasSubstr("is a directory"));
  EXPECT_THAT(refused({"binary.cu"}), HasSubstr("is binary"));
  EXPECT_THAT(refused({"notes.txt"}), HasSubstr("not a CUDA, C++ or C source"));
  EXPECT_THAT(refused({"prose.c"}), HasSubstr("prose.c:1: unknown type name"));
  EXPECT_THAT(refused({"a.c", "./a.c"}), HasSubstr("given twice"));
  EXPECT_THAT(refused({"a.c", "b.c"}), HasSubstr("`main` is defined in both 'a.c' and 'b.c'"));
}

TEST_F(Frontend, LinksCudaCxxAndC) {
  add("mon café/a.CU", R"(extern "C" int f(); int g(); __global__ void k() {}
    int main() { k<<<f(), g()>>>(); })");
  add("b.c", "#include <cuda_runtime.h>\nint f(void) { return cudaSuccess; }");
  add("c.cpp", "#include <string>\nint g() { return std::string(\"x\").append(\"y\").size(); }");
  const Program program = build();
  expect_whole(program);
  EXPECT_THAT(calls_to(program, "__cudaPushCallConfiguration"), SizeIs(1));
  EXPECT_THAT(calls_to(program, "cudaLaunchKernel"), SizeIs(1));
  for (const llvm::Function& function : program.host()) {
    if (function.isDeclaration()) {
      EXPECT_THAT(function.getName().str(),
                  testing::Not(testing::ContainsRegex("^(f|_Z1gv)$|basic_string|SaIc")));
    }
    EXPECT_FALSE(function.hasOptNone());
  }
}

TEST_F(Frontend, AcceptsWhatNvccAccepts) {
  expect_whole(build(R"(#include <algorithm>
    #if !__NVCC__ || !__CUDACC__ || __CUDACC_VER_MAJOR__ < 11
    #error not nvcc
    #endif
    __global__ void child() {}
    __global__ void k(int* p) { __stcs(p, __NV_ATOMIC_RELAXED); child<<<1, 1>>>(); }
    __host__ __device__ int both(int a) { return min(a, 2); }
    int mixed(size_t n) { using namespace std; return min(n, n) + max(1, 2u) + min(1.0, 2.0f); }
    int main() { printf("%d", isfinite(1.0) + both(1) + max(1, 2)); k<<<1, 1>>>(0); })"));
}

TEST_F(Frontend, CompilesALibrarysKernelOnlyForWhatItIsHanded) {
  const auto compiles_any = [&](const std::string& statement) {
    const Program program = build(R"(#include <cub/device/device_for.cuh>
      inline __device__ void talk() { printf("%p", malloc(8)); }
      struct Step { float* x; __device__ void operator()(int at) const { )" +
                                  statement + R"( } };
      int main() { cub::DeviceFor::Bulk(1000, Step{}); })");
    return std::ranges::any_of(program.kernels(), &Kernel::body);
  };
  EXPECT_FALSE(compiles_any("x[at] *= sqrtf(at);"));
  EXPECT_TRUE(compiles_any("talk();"));
}

TEST_F(Frontend, LowersOpenMp) {
  request.flags = {"-Xcompiler", "-fopenmp"};
  const Program program =
      build("#include <omp.h>\nint main() {\n#pragma omp parallel\nomp_get_thread_num(); }");
  expect_whole(program);
  EXPECT_THAT(calls_to(program, "__kmpc_fork_call"), SizeIs(1));
}

TEST_F(Frontend, LibrariesFillOnlyWhatIsMissing) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto library = llvm::parseAssemblyString(
      "@own = global i32 2  @needed = global i32 2  @unused = global i32 2", error, context);
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*library, stream);
  request.libraries = {bitcode};
  const Program program =
      build("int own = 1; extern int needed; int main(void) { return needed; }", "a.c");
  EXPECT_EQ(value_of(program, "own"), 1);
  EXPECT_EQ(value_of(program, "needed"), 2);
  EXPECT_EQ(program.host().getNamedGlobal("unused"), nullptr);
}

TEST_F(Frontend, KnowsStandardFunctionsAndConstParameters) {
  write("usr/include/mpi.h", "extern \"C\" void send(const int*, int, int*, const int&);");
  request.flags = {"-isystem", "usr/include"};
  const Program program = build(R"(#include <cuda_runtime.h>
    #include <mpi.h>
    #include <unistd.h>
    #include <iostream>
    struct S { int get() const; void set(); };
    int main() { S s; s.get(); s.set(); send(0, 0, 0, getpid()); std::cout << 1; cudaFree(0); })",
                                "a.cpp");
  const auto function = [&](const char* name) -> auto& {
    return *program.host().getFunction(name);
  };
  EXPECT_TRUE(Program::is_standard(function("getpid")));
  EXPECT_TRUE(Program::is_standard(function("_ZNSolsEi")));
  EXPECT_FALSE(Program::is_standard(function("send")));
  EXPECT_FALSE(Program::is_standard(function("cudaFree")));
  EXPECT_TRUE(function("send").getArg(0)->onlyReadsMemory());
  EXPECT_FALSE(function("send").getArg(2)->onlyReadsMemory());
  EXPECT_TRUE(function("send").getArg(3)->onlyReadsMemory());
  EXPECT_TRUE(function("_ZNK1S3getEv").getArg(0)->onlyReadsMemory());
  EXPECT_FALSE(function("_ZN1S3setEv").getArg(0)->onlyReadsMemory());
}

TEST_F(Frontend, ListsEachStaticOnce) {
  write("shared.h", "template <class T> __device__ T table[8];\n");
  add("a.cu", R"(#include "shared.h"
    __managed__ int count = 7; __constant__ char text[3]; int host; extern __device__ int other[9];
    __global__ void k() { static int calls[5]; __shared__ int s[2]; calls[0] = table<double>[0]; }
    int main() { return count + host; })");
  add("b.cu", "#include \"shared.h\"\n__global__ void j() { table<double>[0] = 1; }");
  const Program program = build();
  using Kind = StaticData::Kind;
  std::vector<std::tuple<std::string, Kind, std::uint64_t>> found;
  for (const StaticData& data : program.statics())
    found.emplace_back(data.name, data.kind, data.bytes);
  EXPECT_THAT(found, testing::UnorderedElementsAre(std::tuple("table<double>", Kind::Device, 8 * 8),
                                                   std::tuple("count", Kind::Managed, 4),
                                                   std::tuple("text", Kind::Constant, 3),
                                                   std::tuple("calls", Kind::Device, 5 * 4)));
  EXPECT_EQ(value_of(program, "count"), 7);
  EXPECT_TRUE(Program::lives_on_gpu(*program.host().getNamedGlobal("text")));
  EXPECT_FALSE(Program::lives_on_gpu(*program.host().getNamedGlobal("host")));
}

TEST_F(Frontend, LayoutsAgreeWithOffsetof) {
  const Program program = build("long offset = offsetof(cudaDeviceProp, maxGridSize[1]);");
  const auto fields = program.layout("cudaDeviceProp");
  const auto field = llvm::find_if(fields, [](auto& f) { return f.name == "maxGridSize[1]"; });
  ASSERT_NE(field, fields.end());
  EXPECT_EQ(field->offset, static_cast<std::uint64_t>(value_of(program, "offset")));
  EXPECT_EQ(field->bytes, sizeof(int));
  for (const char* record :
       {"cudaFuncAttributes", "cudaPointerAttributes", "cudaMemPoolProps", "cudaLaunchConfig_t"}) {
    EXPECT_FALSE(program.layout(record).empty()) << record;
  }
}

TEST(ChildProcesses, AHangOrAHugeRequestCostsOneResult) {
  ProcessLimits limits;
  limits.wall_time = std::chrono::seconds(1);
  const auto hung = run_in_children(1, 1, limits, [](size_t) {
    pause();
    return TaskResult{true, ""};
  });
  EXPECT_THAT(hung[0].text, HasSubstr("more than 1 s"));
  const auto results = run_in_children(3, 2, {}, [](size_t index) {
    return TaskResult{true, std::string(index == 1 ? size_t{1} << 40 : 200'000 + index, 'x')};
  });
  EXPECT_EQ(results[0].text.size(), 200'000U);
  EXPECT_FALSE(results[1].succeeded);
  // AddressSanitizer ends the process itself.
  EXPECT_THAT(results[1].text, HasSubstr(LLVM_ADDRESS_SANITIZER_BUILD ? "crashed" : "MiB"));
  EXPECT_EQ(results[2].text.size(), 200'002U);
}

}  // namespace
}  // namespace vramfit
