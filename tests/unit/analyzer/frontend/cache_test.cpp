#include "analyzer/frontend/cache/cache.h"

#include <fmt/core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <sys/resource.h>

#include "analyzer/frontend/cache/child_processes.h"
#include "analyzer/program/kernel.h"
#include "tests/unit/analyzer/frontend/frontend_fixture.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr std::uintmax_t mib = 1 << 20;

std::vector<fs::path> files_in(const fs::path& folder, std::uintmax_t least_bytes = 1) {
  std::vector<fs::path> files;
  for (const auto& file : fs::directory_iterator(folder)) {
    if (file.file_size() >= least_bytes) files.push_back(file);
  }
  return files;
}

/// All that the front end says of a program, in an order that does not depend on Clang's.
std::multiset<std::string> facts_of(const Program& program) {
  std::multiset<std::string> facts;
  const auto at = [](const Location& where) { return where.file + std::to_string(where.line); };
  for (const Omission& omission : program.omissions()) facts.insert(omission.what);
  for (const StaticData& data : program.statics()) {
    facts.insert(data.name + at(data.where) + std::to_string(data.bytes));
  }
  for (const Kernel* kernel : program.kernels()) {
    facts.insert(kernel->name + at(kernel->where) + kernel->missing_code +
                 to_string(kernel->rough.shared.high));
  }
  for (const llvm::Function& function : program.host()) {
    facts.insert(function.getName().str() + std::to_string(function.getInstructionCount()));
  }
  for (const llvm::CallBase* call : calls_to(program, "cudaMalloc")) {
    const Site site = program.describe(std::array<const llvm::Instruction*, 1>{call}, {0, {1}});
    facts.insert(at(site.where) + site.name + site.size_text);
  }
  return facts;
}

class Caches : public FrontendTest {
 protected:
  Caches() {
    request.progress = [this](size_t, size_t, const std::string&) { ++runs; };
  }

  /// The program's global `n`.
  std::int64_t n() {
    runs = 0;
    const Program program = build();
    const llvm::Constant* value = program.host().getNamedGlobal("n")->getInitializer();
    return llvm::cast<llvm::ConstantInt>(value)->getSExtValue();
  }

  /// Without a cache, as the preamble is built, and after an edit.
  Program expect_cold_equals_warm(const std::string& text) {
    const auto cache = std::exchange(request.cache_dir, std::nullopt);
    const auto cold = facts_of(build(text));
    request.cache_dir = cache;
    // The tests' cache outlives a run, and these must not be found in it.
    const std::string unique = "\n// " + fs::current_path().string();
    EXPECT_THAT(facts_of(build(text + unique)), testing::ContainerEq(cold));
    runs = 0;
    Program warm = build(text + unique + " edited");
    EXPECT_THAT(facts_of(warm), testing::ContainerEq(cold));
    return warm;
  }

  size_t runs = 0;
};

TEST_F(Caches, NoticeAnEditThatKeepsTheSizeAndTimeOfAnOldFile) {
  write("n.h", "#define N 1");
  add("a.cpp", "#include \"n.h\"\nint n = N;");
  // Only a file that has been left alone for a while is known by its stamp.
  sleep(4);
  EXPECT_EQ(n(), 1);
  request.overlay["n.h"] = "#define N 2";
  EXPECT_EQ(n(), 2);
  request.overlay.clear();
  EXPECT_EQ(n(), 1);
  EXPECT_EQ(runs, 0U);
  const auto time = fs::last_write_time("n.h");
  write("n.h", "#define N 3");
  fs::last_write_time("n.h", time);
  sleep(4);
  EXPECT_EQ(n(), 3);
}

TEST_F(Caches, AreNeverStale) {
  request.flags = {"-Ifirst", "-Isecond"};
  for (const char* file : {"a.c", "a.cpp", "a.cu"}) {
    SCOPED_TRACE(file);
    for (const char* made : {"first", "second", "maybe.h"}) fs::remove_all(made);
    request.flags.resize(2);
    request.files.clear();
    add(file,
        "#if __has_include(\"maybe.h\")\n#define M 100\n#elif !defined(M)\n#define M 0\n"
        "#endif\n#include <n.h>\nint n = N + M;");
    write("second/n.h", "#define N 1");
    EXPECT_EQ(n(), 1);
    const auto time = fs::last_write_time("second/n.h");
    write("second/n.h", "#define N 2");
    fs::last_write_time("second/n.h", time);
    EXPECT_EQ(n(), 2);
    write("first/other.h", "");
    EXPECT_EQ(n(), 2);
    write("first/n.h", "#define N 3");
    EXPECT_EQ(n(), 3);
    write("maybe.h", "");
    EXPECT_EQ(n(), 103);
    fs::remove("maybe.h");
    fs::remove("first/n.h");
    EXPECT_EQ(n(), 2);
    request.flags.emplace_back("-DM=10");
    EXPECT_EQ(n(), 12);
  }
}

TEST_F(Caches, OnePreludeServesFlagsThatDoNotTouchIt) {
  request.cache_dir = "cache";
  add("a.cu",
      "#ifndef OWN_SIZE\n#define OWN_SIZE 1\n#endif\n"
      "#ifdef SHADOWED\nint n = -1;\n#else\nint n = OWN_SIZE;\n#endif");
  EXPECT_EQ(n(), 1);
  write("own/other.h", "");
  write("forced.h", "#undef OWN_SIZE\n#define OWN_SIZE 3");
  request.flags = {"-Iown", "-DOWN_SIZE=2"};
  EXPECT_EQ(n(), 2);
  request.flags = {"-Iown", "-DOWN_SIZE=2", "-include", "forced.h"};
  EXPECT_EQ(n(), 3);
  EXPECT_THAT(files_in("cache", mib), SizeIs(1));
  write("own/ctype.h", "#include_next <ctype.h>\n#define SHADOWED");
  EXPECT_EQ(n(), -1);
}

TEST_F(Caches, AMacroThatThePreludeReadsChangesIt) {
  request.flags = {"-D_FILE_OFFSET_BITS=64"};
  add("a.cu", "int n = __USE_FILE_OFFSET64;");
  EXPECT_EQ(n(), 1);
}

TEST_F(Caches, APreambleIsBuiltOnceAndChangesNothing) {
  request.flags = {"-Iinc", "-DOWN_SIZE=1"};
  write("inc/own.h", R"(#pragma once
    #include <algorithm>
    #include <iostream>
    #include <vector>
    #undef OWN_SIZE
    #define OWN_SIZE (4 * count)
    __constant__ int table[7];
    template <int N> __global__ void k() { __shared__ int s[N]; s[0] = table[0]; }
    static __global__ void j() { static int calls[3]; calls[0]++; }
    inline void* make(int count) { void* p; cudaMalloc(&p, OWN_SIZE); k<5><<<1, 1>>>(); return p; }
    inline int first() { return std::vector<int>(2)[0]; }
    int started = first();
    int both(int a, int b) { return a + b; }
    int twice() { return both(first(), first()); })");
  const Program program = expect_cold_equals_warm(
      "\xEF\xBB\xBF#ifndef GUARD\r\n#define GUARD\r\n#define TWICE(x) 2 * x\r\n"
      "namespace library = std;\r\n#include <own.h>\r\n#ifdef _WIN32\r\n#include <windows.h>\r\n"
      R"(#endif
      int main(int count, char**) { void* q; cudaMalloc(&q, TWICE(OWN_SIZE)); make(1); j<<<1, 1>>>(); }
      #include "inc/own.h"
      #endif)");
  EXPECT_EQ(runs, 2U) << "Clang crashed with the preamble, and was run again";
  EXPECT_THAT(program.omissions(), IsEmpty());
  EXPECT_THAT(facts_of(program), testing::IsSupersetOf({"tableinc/own.h728", "kinc/own.h820"}));

  request.cache_dir = "cache";
  build("#include <list>\nint f() { return 1; }", "a.cpp");
  build("#include <list>\nint f() { return 2; }", "a.cpp");
  EXPECT_THAT(files_in("cache", mib / 2), SizeIs(1));
}

TEST_F(Caches, FilesOfCxxShareThePreludeOfItsLibrary) {
  request.cache_dir = "cache";
  build("#include <vector>\nint f() { return 1; }", "a.cpp");
  build("#include <map>\nint g() { return 2; }", "b.cpp");
  EXPECT_THAT(files_in("cache", mib / 2), SizeIs(1));
  // The prelude has a `std::set` that this file has not asked for.
  EXPECT_THAT(
      build("#include <vector>\nusing namespace std;\nint set;\nint h() { return set; }", "c.cpp")
          .omissions(),
      IsEmpty());
}

TEST_F(Caches, ALargeProgramsDeviceCodeWaitsForItsFile) {
  request.cache_dir = "cache";
  constexpr size_t files = 33;
  for (size_t i = 1; i <= files; ++i) {
    add(fmt::format("{}.cu", i),
        fmt::format("__global__ void k{0}(int* p) {{ __shared__ int s[{0}]; *p = s[*p]; }}", i));
  }
  const Program program = build();
  EXPECT_EQ(runs, files);
  const std::vector<const Kernel*> kernels = program.kernels();
  const Kernel& kernel = **std::ranges::find(kernels, "k7", &Kernel::name);
  EXPECT_TRUE(kernel.takes_memory());
  const auto load = kernel.load;
  (*load)();
  EXPECT_EQ(runs, files + 1);
  EXPECT_EQ(kernel.missing_code, "");
  EXPECT_EQ(kernel.rough.shared.high, 7 * sizeof(int));
}

TEST_F(Caches, WhatAPreambleWouldLoseIsKept) {
  request.flags = {"-I."};
  const std::vector<std::pair<const char*, const char*>> programs{
      {"__managed__ int m = 7;", "__global__ void k() { m = 1; } int main() { return m; }"},
      {"#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#define A 2",
       "#pragma pop_macro(\"A\")\n__device__ char d[A];"},
      {"int host(); inline __host__ __device__ int both() { return host(); }",
       "__global__ void k() { both(); } int main() { k<<<1, 1>>>(); }"},
      {"struct S {}; void f(...); template <class T> void g(T t) { f(t); } void h() { g(S()); }",
       "void f(S) {}"},
      {"#include <absent.h>", "int main() { absent(); }"},
      {"void f() { undeclared(); }", "int main() {}"},
      {"int whole;", "int main() { undeclared(); }"},
      {"#ifndef AGAIN\n#define AGAIN\n#include \"a.cu\"\n#undef AGAIN\n#endif",
       "#ifdef AGAIN\n__device__ int again;\n#endif"}};
  for (const auto& [header, body] : programs) {
    SCOPED_TRACE(header);
    write("own.h", header);
    expect_cold_equals_warm(std::string("#include <own.h>\n") + body);
  }
}

TEST_F(Caches, AnOverlayStandsInForTheDisk) {
  request.cache_dir = "cache";
  add("src/a.cpp", "#include <n.h>\nint n = N;");
  write("real/n.h", "#define N 1");
  fs::create_directory_symlink("real", "link");
  request.flags = {"-Igone/deep", "-Isrc/../link"};
  const auto n_with = [&](const char* path, std::optional<std::string> text) {
    request.overlay = {{fs::absolute(path), std::move(text)}};
    return n();
  };
  for (const size_t expected_runs : {1, 0}) {
    EXPECT_EQ(n_with("unrelated.h", ""), 1);
    EXPECT_EQ(n_with("real/n.h", "#define N 2"), 2);
    EXPECT_EQ(runs, expected_runs);
    EXPECT_EQ(n_with("gone/deep/n.h", "#define N 3"), 3);
    EXPECT_EQ(runs, expected_runs);
    EXPECT_EQ(n_with("src/a.cpp", "int n = 4;"), 4);
    EXPECT_EQ(runs, expected_runs);
  }
  write("src/a.cpp", "#if __has_include(<n.h>)\nint n = 5;\n#else\nint n = 6;\n#endif");
  EXPECT_EQ(n_with("link/n.h", std::nullopt), 6);
  request.overlay = {{fs::absolute("src/a.cpp"), std::nullopt}};
  EXPECT_THAT(refusal(), HasSubstr("no such file"));
  request.files = {"old/b.c"};
  EXPECT_EQ(n_with("old/b.c", "int n = 7;"), 7);
}

TEST_F(Caches, EachCommandHasItsFlagsAndFolder) {
  write("inc/n.h", "#define N 1");
  write("build/more.rsp", "-I../inc -DM=10");
  write("src/a.c", "#include <n.h>\nint n = N + M + ALL;");
  write("b.c", "#ifdef M\n#error\n#endif\nint other = ALL;");
  request.commands = {{"../src/a.c", {"--options-file", "more.rsp"}, "build"}, {"b.c"}};
  request.flags = {"-DALL=100"};
  EXPECT_EQ(n(), 111);
  EXPECT_THAT(build().omissions(), IsEmpty());
}

TEST_F(Caches, SummariesNameSymbolsAndHeaders) {
  request.cache_dir = "cache";
  write("inc/own.h", "#include <stdio.h>\ninline int both() { return 1; }");
  add("a.cpp",
      "#include \"inc/own.h\"\n#include <cuda_runtime.h>\nextern int other;\n"
      "static int hidden() { return other; }\nint main() { return both() + hidden(); }");
  request.files.emplace_back("absent.c");
  add("prose.c", "Not a program at all.");
  add("b.c", "int main(void) {}");
  for (const size_t expected_runs : {3, 0}) {
    runs = 0;
    const std::vector<FileSummary> summaries = summarise(request);
    ASSERT_THAT(summaries, SizeIs(4));
    EXPECT_THAT(summaries[0].strong, ElementsAre("main"));
    EXPECT_THAT(summaries[0].weak, ElementsAre("_Z4bothv"));
    EXPECT_THAT(summaries[0].needed, ElementsAre("other"));
    EXPECT_THAT(summaries[0].includes, ElementsAre(fs::absolute("inc/own.h")));
    EXPECT_THAT(summaries[1].failure, testing::Optional(HasSubstr("no such file")));
    EXPECT_THAT(summaries[2].failure, testing::Optional(HasSubstr("unknown type name")));
    EXPECT_THAT(summaries[3].strong, ElementsAre("main"));
    EXPECT_EQ(runs, expected_runs);
  }
}

TEST_F(Caches, TheScanFollowsEveryInclude) {
  write("src/near.h", "#include \"../src/near.h\"\n#include <deep/far.h>\n#include <stdio.h>");
  write("inc/deep/far.h", "#if 0\n# include \"device.h\"\n#endif\n// #include \"comment.h\"");
  for (const char* empty : {"inc/deep/device.h", "inc/deep/comment.h", "inc/forced.h"})
    write(empty, "");
  add("src/a.cu", "\xEF\xBB\xBF#include \"near.h\"\r\n#include \"deleted.h\"");
  add("b.c", "#include NAME\n");
  request.flags = {"-Iinc", "-include", "forced.h"};
  const std::vector<IncludeScan> scans = scan_includes(request);
  EXPECT_THAT(
      scans[0].includes,
      UnorderedElementsAre(fs::absolute("src/near.h"), fs::absolute("inc/deep/far.h"),
                           fs::absolute("inc/deep/device.h"), fs::absolute("inc/forced.h")));
  EXPECT_THAT(scans[0].not_found, UnorderedElementsAre("deleted.h", "stdio.h"));
  EXPECT_TRUE(scans[0].is_complete);
  EXPECT_FALSE(scans[1].is_complete);
}

TEST_F(Caches, DamageCostsOnlyTime) {
  request.cache_dir = "cache";
  add("a.cpp", "#include <stdint.h>\nint8_t n = 1;");
  EXPECT_EQ(n(), 1);
  const std::vector<std::function<void(const fs::path&)>> damages{
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - 1); },
      [](const fs::path& file) { fs::resize_file(file, 0); },
      [](const fs::path& file) {
        std::fstream(file).seekp(static_cast<std::streamoff>(fs::file_size(file) / 2)) << "damage";
      }};
  for (const auto& damage : damages) {
    // The smallest files list the others.
    for (const std::uintmax_t least_bytes : {1000, 1}) {
      for (const fs::path& file : files_in("cache", least_bytes)) damage(file);
      EXPECT_EQ(n(), 1);
      EXPECT_EQ(runs, 1U);
      EXPECT_EQ(n(), 1);
      EXPECT_EQ(runs, 0U);
    }
  }
  request.cache_dir = "a.cpp/not-a-folder";
  EXPECT_EQ(n(), 1);
}

TEST_F(Caches, AFullDiskCostsOnlyTime) {
  request.cache_dir = "cache";
  add("a.cpp", "#include <stdint.h>\nint8_t n = 1;");
  const auto results = run_in_children(1, 1, {}, [&](size_t) {
    const rlimit little{100, 100};
    setrlimit(RLIMIT_FSIZE, &little);
    return TaskResult{true, std::to_string(n())};
  });
  EXPECT_EQ(results[0].text, "1");
  EXPECT_THAT(files_in("cache"), IsEmpty());
}

TEST_F(Caches, RunsAtOnceKeepTheirOwnVersions) {
  request.cache_dir = "cache";
  add("a.cpp", "#include <n.h>\nint n = N;");
  request.flags = {"-I."};
  const auto results = run_in_children(12, 6, {}, [&](size_t index) {
    request.overlay = {{fs::absolute("n.h"), "#define N " + std::to_string(index % 3)}};
    return TaskResult{true, std::to_string(n())};
  });
  for (size_t i = 0; i < results.size(); ++i) EXPECT_EQ(results[i].text, std::to_string(i % 3));
}

TEST_F(Caches, PruningKeepsWhatWasUsedLast) {
  const Cache cache("cache");
  const std::string content(mib, 'x');
  for (const char* key : {"a", "b", "c"}) cache.store({key}, {{}, {{content}}});
  write("cache/not-ours", content);
  const FileView::Overlay none;
  FileView files(none);
  usleep(20'000);
  ASSERT_TRUE(cache.find({"a"}, files));
  cache.prune(mib * 3 / 2);
  EXPECT_THAT(files_in("cache", mib), testing::AllOf(SizeIs(2), Contains("cache/not-ours")));
  EXPECT_TRUE(cache.find({"a"}, files));
}

}  // namespace
}  // namespace vramfit
