#include "analyzer/frontend/command/flags.h"

#include "analyzer/frontend/cache/respell.h"
#include "driver/project/build/command_line.h"
#include "driver/project/build/shell_words.h"
#include "tests/unit/analyzer/frontend/frontend_fixture.h"

namespace vramfit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Family = CompilerFamily;

/// A whole command, as a database has it.
Flags built(const std::string& command, const char* file = "a.cpp") {
  const project::CommandLine line = project::command_for(file, split_shell_words(command, "test"));
  return read_flags({file, line.arguments, {}, {line.tool, {}, line.environment}});
}

/// Flags that a user gives after `--`.
Flags given(const std::string& flags, const char* file = "a.cu") {
  return read_flags({file}, split_shell_words(flags, "test"));
}

using FlagsTest = FrontendTest;

TEST_F(FlagsTest, ReadsNvccsSpellings) {
  write("more.rsp", "-isystem=/sys \"-Ia b\"\r\n");
  const Flags flags = given(
      "-Ix,y --define-macro A,B=1 -DPAIR=1,2 --options-file more.rsp -Xcompiler=-fPIC,-fopenmp "
      "--std C++20 -x cu -rdc=true -gencode arch=compute_90a,code=sm_90a -arch sm_86");
  EXPECT_THAT(flags.preprocessor, ElementsAre("-I", "x", "-I", "y", "-D", "A", "-D", "B=1", "-D",
                                              "PAIR=1,2", "-isystem", "/sys", "-I", "a b"));
  EXPECT_THAT(flags.architectures, ElementsAre(Architecture{86}, Architecture{90, 'a'}));
  EXPECT_EQ(flags.cxx_standard, "c++20");
  EXPECT_EQ(flags.language, Language::Cuda);
  EXPECT_TRUE(flags.relocatable && flags.openmp);
  EXPECT_THAT(flags.unknown, IsEmpty());
}

TEST_F(FlagsTest, OnlyNvccSplitsAMacroAtCommas) {
  EXPECT_THAT(built("nvcc -DD=X,Y").preprocessor, ElementsAre("-D", "D=X", "-D", "Y"));
  EXPECT_THAT(given("-DD=X,Y").preprocessor, ElementsAre("-D", "D=X", "-D", "Y"));
  for (const Flags& flags :
       {built("g++ -DD=X,Y"), built("nvcc_wrapper -DD=X,Y"), built("nvcc '-DD=X\\,Y'"),
        built("nvcc -Xcompiler '-DD=X\\,Y'"), given("-DD=X,Y", "a.cpp")}) {
    EXPECT_THAT(flags.preprocessor, ElementsAre("-D", "D=X,Y"));
  }
}

TEST_F(FlagsTest, HostFlagsMayComeOneAtATimeAndGoFirst) {
  EXPECT_THAT(built("nvcc -DA -Xcompiler -include -Xcompiler x.h -Xcompiler -isystem,s -includey.h")
                  .preprocessor,
              ElementsAre("-include", "x.h", "-isystem", "s", "-D", "A", "-include", "y.h"));
}

TEST_F(FlagsTest, ReadsOtherCompilersSpellings) {
  const Flags msvc = built("cl.exe /nologo /DA=1 /I inc -FIx.h -std:c++20 /EHsc -MD /openmp /c");
  EXPECT_THAT(msvc.preprocessor, ElementsAre("-D", "A=1", "-I", "inc", "-include", "x.h"));
  EXPECT_EQ(msvc.cxx_standard, "c++20");
  EXPECT_THAT(msvc.unknown, IsEmpty());
  for (const char* command : {"cl /openmp", "nvc++ -mp", "icpc -qopenmp", "icpx -fiopenmp",
                              "nvcc -Xcompiler=/openmp", "nvcc '-Xcompiler=-MD -openmp'"}) {
    EXPECT_TRUE(built(command).openmp) << command;
  }
  EXPECT_THAT(built("icpc -xcore-avx2").dialect, ElementsAre("-march=haswell"));
  EXPECT_THAT(built("nvc++ -gpu=cc80").architectures, ElementsAre(Architecture{80}));
  EXPECT_THAT(built("g++ -o /Data/a.o /Users/a.cpp").preprocessor, IsEmpty());
}

TEST_F(FlagsTest, FindsTheCompilerBehindItsLaunchers) {
  for (const char* launcher :
       {"", "ccache", "cmake -E time", "cmake -E env --unset=A B=1 sccache", "A=1 env -i",
        "cmake -E __run_co_compile --tidy=clang-tidy --source=a.cpp --", ": && rm -f a.cpp &&",
        "/bin/sh ../libtool --tag=CXX --mode=compile"}) {
    const project::CommandLine line = project::command_for(
        "a.cpp", split_shell_words(std::string(launcher) + " /bin/nvcc -DA -c a.cpp", "test"));
    EXPECT_EQ(line.tool, "/bin/nvcc") << launcher;
    EXPECT_THAT(line.arguments, ElementsAre("-DA", "-c", "a.cpp")) << launcher;
  }
  EXPECT_THAT(built("bash -c 'NVCC_APPEND_FLAGS=-DB nvcc -DA -c a.cpp'").preprocessor,
              ElementsAre("-D", "A", "-D", "B"));
}

TEST_F(FlagsTest, WrappersBuildCxxAsCuda) {
  for (const char* command : {"bin/nvcc_wrapper", "c++ -arch=sm_90", "nvc++ -cuda",
                              "kokkos_launch_compiler nvcc_wrapper c++ c++ -DKOKKOS_DEPENDENCE"}) {
    EXPECT_TRUE(built(command).builds_cxx_as_cuda) << command;
  }
  for (const char* command :
       {"nvcc -arch=sm_90", "c++ -march=native", "c++ -lineinfo", "nvcc_wrapper --host-only",
        "kokkos_launch_compiler nvcc_wrapper c++ c++ -DOTHER"}) {
    EXPECT_FALSE(built(command).builds_cxx_as_cuda) << command;
  }
}

TEST_F(FlagsTest, KnowsCompilersByName) {
  EXPECT_EQ(family_of("/opt/bin/x86_64-conda-linux-gnu-c++"), Family::Gcc);
  EXPECT_EQ(family_of("clang++-17"), Family::Clang);
  EXPECT_EQ(family_of("C:\\VS\\CL.EXE"), Family::Msvc);
  EXPECT_EQ(family_of("distcc"), Family::Unknown);
  EXPECT_EQ(identify_host_compiler("/absent/g++-9")->version, (Version{9}));
  EXPECT_EQ(identify_host_compiler("/absent/24.5/bin/nvc++")->version, (Version{24, 5}));
  EXPECT_FALSE(identify_host_compiler("/absent/g++"));
}

TEST_F(FlagsTest, NamesWhatItDoesNotKnowAndLoadsNothing) {
  const Flags flags = given(
      "-fplugin=p.so -Xclang -load -Xclang p.so -ccbin cc -o out -MD -MF deps -save-temps -g -Wall "
      "-include-pch x.pch -Xcompiler -fnew-thing -Xptxas -DX -march=armv8-a -fno-plt");
  EXPECT_THAT(flags.preprocessor, IsEmpty());
  EXPECT_THAT(flags.dialect, IsEmpty());
  EXPECT_THAT(flags.unknown, testing::IsSupersetOf({"-fplugin=p.so", "-fnew-thing"}));
  EXPECT_THAT(given("-O3 -g -lineinfo --use_fast_math -Xcompiler -Wall,-fPIC -lcublas").unknown,
              IsEmpty());
}

TEST(RespellTest, JoinsLaunchBracketsAndKeepsLines) {
  EXPECT_EQ(respelled("k << <a<b>(), (c >> 1) >> > (p);"), "k  <<<a<b>(), (c >> 1)  >>> (p);");
  EXPECT_EQ(respelled("k<<\r\n<1, 2>>\r\n>();"), "k\r\n<<<1, 2\r\n>>>();");
  for (const char* text : {"friend O& operator<< <T>(O&, V<V<V<T>> >);", "s = \"k << <1>> >\";"})
    EXPECT_EQ(respelled(text).value_or(text), text);
}

}  // namespace
}  // namespace vramfit
