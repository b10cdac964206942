#include "analyzer/frontend/command/flag_spellings.h"

#include <clang/Options/Options.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Option/ArgList.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <array>

#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

using llvm::StringRef;
using Meaning = ValueFlag::Meaning;

/// `names` are separated by spaces. One that ends in `*` stands for all that start so.
bool is_among(StringRef word, StringRef names) {
  return llvm::any_of(llvm::split(names, ' '), [&](StringRef name) {
    return name.consume_back("*") ? word.starts_with(name) : word == name;
  });
}

/// The first that matches is taken, so `-include-pch` stands before `-include`, which joins.
constexpr auto value_flags = std::to_array<ValueFlag>({
    {"-include-pch", Meaning::Nothing},
    {"-I", Meaning::Path, "-I", true},
    {"--include-path", Meaning::Path, "-I"},
    {"--include-directory", Meaning::Path, "-I"},
    {"-isystem", Meaning::Path, "-isystem", true},
    {"--system-include", Meaning::Path, "-isystem"},
    {"-cxx-isystem", Meaning::Path, "-isystem", true},
    {"-iquote", Meaning::Path, "-iquote", true},
    {"-idirafter", Meaning::Path, "-idirafter", true},
    {"-include", Meaning::Path, "-include", true},
    {"--include", Meaning::Path, "-include"},
    {"--pre-include", Meaning::Path, "-include"},
    {"--preinclude", Meaning::Path, "-include"},
    {"-imacros", Meaning::Path, "-imacros", true},
    {"-D", Meaning::Macro, "-D", true},
    {"--define-macro", Meaning::Macro, "-D"},
    {"-U", Meaning::Macro, "-U", true},
    {"--undefine-macro", Meaning::Macro, "-U"},
    {"-std", Meaning::Standard},
    {"--std", Meaning::Standard},
    {"-x", Meaning::Language},
    {"--x", Meaning::Language},
    {"-Xcompiler", Meaning::HostFlags},
    {"--compiler-options", Meaning::HostFlags},
    {"-Xarch_host", Meaning::HostFlags},
    {"-Wp,", Meaning::PreprocessorFlags, "", true},
    // Bazel's wrapper puts the dashes before the value.
    {"-nvcc_options", Meaning::NvccFlag},
    {"-optf", Meaning::File},
    {"--options-file", Meaning::File},
    {"@", Meaning::File, "", true},
    {"-rdc", Meaning::Rdc},
    {"--relocatable-device-code", Meaning::Rdc},
    {"--cuda-path", Meaning::CudaPath},
    {"-working-directory", Meaning::Directory},
    {"-ccbin", Meaning::HostCompiler},
    {"--compiler-bindir", Meaning::HostCompiler},
    {"-arch", Meaning::Architecture},
    {"--gpu-architecture", Meaning::Architecture},
    {"-gencode", Meaning::Architecture},
    {"--generate-code", Meaning::Architecture},
    {"--cuda-gpu-arch", Meaning::Architecture},
    {"-maxrregcount", Meaning::Registers},
    {"--maxrregcount", Meaning::Registers},
    {"-Xptxas", Meaning::Registers},
    {"--ptxas-options", Meaning::Registers},
    {"--offload-arch", Meaning::OffloadArchitecture},
    {"--optimize", Meaning::Optimisation},
    {"-dopt", Meaning::DeviceOptimisation},
    {"--dopt", Meaning::DeviceOptimisation},
    {"-default-stream", Meaning::Stream},
    {"--default-stream", Meaning::Stream},
    {"-fgpu-default-stream", Meaning::Stream},
    // Their values may look like flags, but are another tool's, or a path.
    {"-Xlinker", Meaning::Nothing},
    {"--linker-options", Meaning::Nothing},
    {"-Xnvlink", Meaning::Nothing},
    {"--nvlink-options", Meaning::Nothing},
    {"-Xarchive", Meaning::Nothing},
    {"--archive-options", Meaning::Nothing},
    {"-Xassembler", Meaning::Nothing},
    {"-Xcudafe", Meaning::Nothing},
    {"-Xcicc", Meaning::Nothing},
    {"-Xfatbin", Meaning::Nothing},
    {"-Xcuda-ptxas", Meaning::Nothing},
    {"-Xcuda-fatbinary", Meaning::Nothing},
    {"-mllvm", Meaning::Nothing},
    {"-run-args", Meaning::Nothing},
    {"--run-args", Meaning::Nothing},
    {"-o", Meaning::Nothing},
    {"--output-file", Meaning::Nothing},
    {"-L", Meaning::Nothing},
    {"-MF", Meaning::Nothing},
});

struct Switch {
  StringRef spellings;  ///< As `is_among` takes them.
  bool Flags::* field;
  bool value = true;
};

constexpr auto switches = std::to_array<Switch>({
    {"-dc --device-c -dlto --dlink-time-opt -lto --lto -fgpu-rdc -fcuda-rdc", &Flags::relocatable},
    {"-dw --device-w -fno-gpu-rdc", &Flags::relocatable, false},
    {"-ewp --extensible-whole-program", &Flags::whole_program},
    {"-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda",
     &Flags::extended_lambdas},
    {"-expt-relaxed-constexpr --expt-relaxed-constexpr --relaxed-constexpr",
     &Flags::relaxed_constexpr},
    {"-G --device-debug", &Flags::device_debug},
    {"-fopenmp -fopenmp=* -mp -mp=* -qopenmp -qopenmp=* -fiopenmp -openmp", &Flags::openmp},
    {"-fno-openmp -nomp -qno-openmp", &Flags::openmp, false},
    {"-cuda -Mcuda -Mcuda=*", &Flags::builds_cxx_as_cuda},
    {"--host-only", &Flags::builds_cxx_as_cuda, false},
});

/// A flag whose only effect on the source is through macros, which glibc's headers must not see:
/// they would put inline and checked functions in place of those that have models.
struct MacroSwitch {
  StringRef spellings;
  StringRef macros;  ///< `NAME=VALUE` defines, and `NAME` alone removes.
};

constexpr auto macro_switches = std::to_array<MacroSwitch>({
    {"-O0", "__OPTIMIZE__ __OPTIMIZE_SIZE__ __NO_INLINE__=1"},
    {"-O -O1 -O2 -O3 -O4 -O5 -O6 -O7 -O8 -O9 -Og -Ofast -fast",
     "__OPTIMIZE__=1 __OPTIMIZE_SIZE__ __NO_INLINE__"},
    {"-Os -Oz", "__OPTIMIZE__=1 __OPTIMIZE_SIZE__=1 __NO_INLINE__"},
    {"-fno-inline", "__NO_INLINE__=1"},
    {"-ffast-math -Ofast", "__FAST_MATH__=1 __FINITE_MATH_ONLY__=1 __NO_MATH_ERRNO__=1"},
    {"-fno-fast-math", "__FAST_MATH__ __FINITE_MATH_ONLY__=0 __NO_MATH_ERRNO__"},
    {"-ffinite-math-only", "__FINITE_MATH_ONLY__=1"},
    {"-fno-finite-math-only", "__FAST_MATH__ __FINITE_MATH_ONLY__=0"},
    {"-fno-math-errno", "__NO_MATH_ERRNO__=1"},
    {"-fmath-errno", "__FAST_MATH__ __NO_MATH_ERRNO__"},
    {"-fPIC", "__PIC__=2 __pic__=2 __PIE__ __pie__"},
    {"-fpic", "__PIC__=1 __pic__=1 __PIE__ __pie__"},
    {"-fPIE", "__PIC__=2 __pic__=2 __PIE__=2 __pie__=2"},
    {"-fpie", "__PIC__=1 __pic__=1 __PIE__=1 __pie__=1"},
    {"-fno-PIC -fno-pic -fno-PIE -fno-pie", "__PIC__ __pic__ __PIE__ __pie__"},
    {"-fno-exceptions -noeh --no-exceptions", "__EXCEPTIONS __cpp_exceptions"},
    {"-fno-rtti", "__GXX_RTTI __cpp_rtti"},
    {"-fstack-protector", "__SSP__=1"},
    {"-fstack-protector-all", "__SSP_ALL__=2"},
    {"-fstack-protector-strong", "__SSP_STRONG__=3"},
    {"-fno-stack-protector", "__SSP__ __SSP_ALL__ __SSP_STRONG__"},
});

/// Clang takes these as GCC does.
constexpr StringRef dialect_flags =
    "-pthread -fsigned-char -funsigned-char -fno-signed-char -fno-unsigned-char -fshort-enums "
    "-fno-short-enums -fshort-wchar -fno-short-wchar -fwrapv -fno-wrapv -fms-extensions "
    "-fno-ms-extensions -fchar8_t -fno-char8_t -fgnu89-inline -fno-gnu89-inline -foperator-names "
    "-fno-operator-names -fpack-struct -fpack-struct=* -fcoroutines -fsized-deallocation "
    "-fno-sized-deallocation -faligned-new -fno-aligned-new -fno-elide-constructors "
    "-fno-access-control -fno-threadsafe-statics -ftemplate-depth=* -fconstexpr-depth=* "
    "-fconstexpr-steps=* -fbracket-depth=* -trigraphs";

/// What these put on the GPU has no model.
constexpr StringRef offloading_flags =
    "-stdpar -stdpar=gpu* -fsycl -qoffload -hacc -fopenmp-force-usm";

constexpr StringRef harmless_flags =
    "- -- -c -S -v -w -s -r -pg -pipe -pedantic* -W* -g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gsplit* "
    "-gline* -gz* -gno-* -grecord* -gcolumn* -gopt -l* -L* -M -MM -MD -MMD -MP -MG -MF* -MT* -MQ* "
    "-o* -shared* -static* -rdynamic -pie -no-pie -save-temps* -no-canonical-prefixes --param* "
    "-Qunused-arguments --coverage -m64 -mtune=* -mcpu=* -mcmodel=* -mfpmath=* -mprefer-* "
    "-momit-leaf-frame-pointer -mno-omit-leaf-frame-pointer -mtls-dialect=* -mbranch-* "
    "--no-cuda-include-ptx=* --cuda-include-ptx=* --no-cuda-version-check "
    "--cuda-noopt-device-debug "
    // Intel's and the HPC SDK's.
    "-ipo* -no-ipo -ip -fp-model* -no-prec-* -qopt-* -qopenmp-simd -qmkl* -mkl* -diag* -traceback "
    "-restrict -unroll* -ansi-alias -ax* -tp* -Minfo* -Mneginfo* -Mvect* -Munroll* -Minline* "
    "-Mipa* -Mlarge_arrays -Mnouniform -Mcache_align -Mflushz -Mfprelaxed* -Mbounds -Kieee "
    "-cudalib* -stdpar=multicore --diag* --display_error_number";

/// Without their dashes, of which nvcc takes one before the short name and two before the long.
constexpr StringRef harmless_nvcc_flags =
    "forward-unknown-* allow-unsupported-compiler lineinfo generate-line-info use_fast_math "
    "use-fast-math ftz prec-div prec-sqrt fmad maxrregcount code gpu-code cudart cudadevrt t t0 "
    "t1* "
    "t2* t3* t4* t8 threads split-compile* keep* compile debug profile verbose dryrun time "
    "library* disable-warnings Werror Wreorder Wdefault-* Wmissing-* Wext-* Wno-* res-usage "
    "resource-usage src-in-ptx source-in-ptx restrict extra-device-vectorization compress-mode "
    "no-compress generate-dependenc* generate-nonsystem-* dependency-* display-error-number err-no "
    "no-display-error-number brief-diag* static-global-template-stub device-entity-has-* "
    "device-stack-protector use-local-env objdir-as-tempdir objtemp output-directory machine m "
    "shared run link Ofc Ofast-compile opt-info optimization-info gen-opt-lto frandom-seed "
    "ftemplate-backtrace-limit ftemplate-depth jobserver nodlink no-device-link target-directory "
    "target-dir noprof dont-use-profile";

/// After `-f` or `-fno-`.
constexpr StringRef harmless_features =
    "align* associative-math asynchronous-unwind-tables builtin* canonical-system-headers "
    "caret-diagnostics cf-protection* check-new color-diagnostics common concepts* constexpr-* "
    "coverage* cuda-flush-denormals-to-zero cuda-short-ptr cx-* data-sections debug-* "
    "delete-null-pointer-checks devirtualize* diagnostics-* dollars-in-identifiers dump-* "
    "eliminate-* error-limit=* exceptions excess-precision=* expensive-optimizations "
    "file-prefix-map=* float-store fp-* function-sections gcse* gnu-unique gpu-flush-denormals-* "
    "graphite* inline* instrument-* ipa-* keep-* lifetime-dse* loop-* lto* fat-lto-objects "
    "macro-backtrace-limit=* max-errors=* merge-* message-length=* omit-frame-pointer openmp-simd "
    "opt-info* optimize-* pch-* peel-loops permissive plt prefetch-* profile* random-seed=* "
    "reciprocal-math record-* reorder-* rounding-math rtti sanitize* schedule-* "
    "semantic-interposition show-* signaling-nans signed-zeros split-* stack-* standalone-debug "
    "strict-* syntax-only template-backtrace-limit=* test-coverage time-* tracer trapping-math "
    "tree-* trivial-auto-var-init=* unroll* unsafe-* unswitch-loops unwind-tables use-ld=* "
    "use-linker-plugin use-cxa-atexit var-tracking* vect* verbose-asm visibility* web "
    "whole-program* working-directory";

/// After the slash or the dash.
constexpr StringRef harmless_msvc_flags =
    "c nologo bigobj utf-8 permissive* showIncludes sdl* FS FC MP* MD MDd MT MTd LD LDd EH* GR GR- "
    "GS* GF GL GL- Gd Gm* Gw Gy* Z7 Zi ZI Zc:* Zm* Zo RTC* Ob* Oi Ot Oy* W* w* Fo* Fd* Fe* Fp* Fa* "
    "Yc* Yu* fp:* diagnostics:* errorReport:* external:W* external:anglebrackets source-charset:* "
    "execution-charset:* analyze* guard:* favor:* JMC link";

/// MSVC's flag, then GCC's. A value that is joined to the first is joined to the second.
constexpr auto msvc_spellings = std::to_array<std::pair<StringRef, StringRef>>({
    {"D*", "-D"},
    {"U*", "-U"},
    {"I*", "-I"},
    {"external:I*", "-isystem"},
    {"imsvc*", "-isystem"},
    {"FI*", "-include"},
    {"std:c++latest", "-std=c++23"},
    {"std:clatest", "-std=c23"},
    {"std:*", "-std="},
    {"openmp", "-fopenmp"},
    {"openmp:*", "-fopenmp="},
    {"Qopenmp", "-fopenmp"},
    {"TP", "-xc++"},
    {"TC", "-xc"},
    {"J", "-funsigned-char"},
    {"Zp", "-fpack-struct=1"},
    {"Zp*", "-fpack-struct="},
    {"Od", "-O0"},
    {"O1", "-Os"},
    {"O2", "-O2"},
    {"Ox", "-O2"},
    {"arch:AVX", "-mavx"},
    {"arch:AVX2", "-march=haswell"},
    {"arch:AVX512", "-march=skylake-avx512"},
});

bool is_x86_feature(StringRef word) {
  const std::string text = word.str();
  const char* argument = text.c_str();
  const llvm::opt::InputArgList list(&argument, &argument + 1);
  unsigned index = 0;
  const auto parsed = clang::getDriverOptTable().ParseOneArg(list, index);
  return parsed && parsed->getOption().matches(clang::options::OPT_m_x86_Features_Group);
}

/// A database may come from a machine of another kind, and programs are analysed as x86-64.
bool names_x86_processor(StringRef word) {
  return word.consume_front("-march=") &&
         (word == "native" || llvm::X86::parseArchX86(word, true) != llvm::X86::CK_None);
}

/// Intel's compilers name a processor as others do a language.
std::optional<StringRef> intel_processor(StringRef word) {
  return llvm::StringSwitch<std::optional<StringRef>>(word)
      .CaseLower("-xhost", "native")
      .CaseLower("-xsse4.2", "nehalem")
      .CaseLower("-xavx", "sandybridge")
      .CaseLower("-xcore-avx2", "haswell")
      .CaseLower("-xcore-avx512", "skylake-avx512")
      .Default(std::nullopt);
}

bool apply_macros(StringRef word, Macros& macros) {
  bool is_known = false;
  for (const MacroSwitch& each : macro_switches) {
    if (!is_among(word, each.spellings)) continue;
    is_known = true;
    for (const StringRef macro : llvm::split(each.macros, ' ')) {
      const auto [name, value] = macro.split('=');
      macros[name.str()] = value.empty() ? std::nullopt : std::optional(value.str());
    }
  }
  if (word.consume_front("-fsanitize=")) {
    for (const StringRef kind : llvm::split(word, ',')) {
      if (kind == "address" || kind == "thread") macros["__SANITIZE_" + kind.upper() + "__"] = "1";
    }
  }
  return is_known;
}

/// The HPC SDK's `-gpu=cc80,rdc,managed`, or its older `-ta=tesla:cc80,managed`.
void apply_gpu_options(StringRef word, Flags& flags) {
  for (StringRef option : llvm::split(word.split('=').second, ',')) {
    if (!option.consume_front("tesla:")) option.consume_front("nvidia:");
    unsigned number = 0;
    if (option == "rdc" || option == "nordc") flags.relocatable = option == "rdc";
    const bool is_unified = is_among(option, "managed unified mem:managed mem:unified*");
    flags.unified_memory |= is_unified;
    if (is_unified || is_among(option, "pinned mem:separate:pinnedalloc"))
      flags.offloading.push_back(word.str());
    if (option.consume_front("cc") && !option.getAsInteger(10, number))
      flags.architectures.insert({number});
  }
}

/// Whether it is a flag that says where directives run.
bool apply_offload_flag(StringRef word, Flags& flags) {
  const auto [name, values] = word.split('=');
  const auto has = [&](StringRef names) {
    return llvm::any_of(llvm::split(values, ','),
                        [&](StringRef value) { return is_among(value, names); });
  };
  const bool is_for_gpu = has("gpu tesla* nvidia*") || !has("host multicore");
  if (name == "-acc" || name == "-ta") {
    flags.openacc_on_gpu = is_for_gpu;
    flags.offloads_with_nvhpc |= is_for_gpu;
    if (name == "-ta") apply_gpu_options(word, flags);
  } else if ((name == "-mp" || name == "-target") && has("gpu")) {
    flags.openmp_on_gpu = flags.offloads_with_nvhpc = true;
  } else if (name == "-fopenacc") {
    // The HPC SDK takes GCC's spelling too.
    flags.openacc_on_gpu = true;
    (flags.driver == CompilerFamily::Nvhpc ? flags.offloads_with_nvhpc : flags.offloads_with_gcc) =
        true;
  } else if (name == "-noacc" || name == "-fno-openacc") {
    flags.openacc_on_gpu = false;
  } else if (name == "-foffload" || name == "-foffload-options") {
    flags.offload_disabled = values == "disable";
    flags.openmp_on_gpu = flags.offloads_with_gcc = true;
  } else if (name == "-fopenmp-targets" || name == "--offload-targets") {
    flags.openmp_on_gpu |= has("nvptx* amdgcn* spir*");
    flags.offload_disabled = !flags.openmp_on_gpu;
  } else {
    flags.openmp_may_offload |= word == "-fopenmp";
    flags.unified_memory |= is_among(word, "-stdpar -stdpar=gpu* -fopenmp-force-usm");
    if (!is_among(word, offloading_flags)) return false;
    flags.offloading.push_back(word.str());
  }
  return true;
}

}  // namespace

const ValueFlag* find_value_flag(StringRef word) {
  const auto* found = llvm::find_if(value_flags, [&](const ValueFlag& candidate) {
    StringRef rest = word;
    return rest.consume_front(candidate.spelling) &&
           (rest.empty() || rest.starts_with("=") || candidate.joins);
  });
  return found == value_flags.end() ? nullptr : found;
}

bool apply_switch(StringRef word, Flags& flags) {
  if (word == "-m32") throw InputError("-m32 is not supported: programs are analysed as x86-64");
  const bool offloads = apply_offload_flag(word, flags);
  for (const Switch& each : switches) {
    if (!is_among(word, each.spellings)) continue;
    flags.*each.field = each.value;
    return true;
  }
  if (word.starts_with("-gpu=")) {
    apply_gpu_options(word, flags);
  } else if (is_among(word, "--c++03 --c++11 --c++14 --c++17 --c++20 --c++23")) {
    flags.cxx_standard = word.drop_front(2);
  } else if (const std::optional<StringRef> processor = intel_processor(word)) {
    flags.dialect.push_back("-march=" + processor->str());
  } else if (word == "-ansi") {
    flags.c_standard = "c90";
    flags.cxx_standard = "c++98";
  } else if (is_among(word, dialect_flags) || names_x86_processor(word) ||
             (word.starts_with("-m") && is_x86_feature(word))) {
    flags.dialect.push_back(word.str());
  } else {
    return apply_macros(word, flags.host_macros) || offloads;
  }
  return true;
}

bool is_harmless_flag(StringRef word) {
  if (is_among(word, harmless_flags)) return true;
  if (is_among(word.ltrim('-').split('=').first, harmless_nvcc_flags)) return true;
  return (word.consume_front("-fno-") || word.consume_front("-f")) &&
         is_among(word, harmless_features);
}

bool is_nvcc_device_flag(StringRef word) {
  return is_among(word,
                  "-arch=* --gpu-architecture* -gencode* --generate-code* -extended-lambda "
                  "--extended-lambda -expt-* --expt-* -rdc* --relocatable-device-code*");
}

bool is_nvcc_flag(StringRef word) {
  return is_nvcc_device_flag(word) ||
         (word.starts_with("-") &&
          is_among(word.ltrim('-').split('=').first,
                   "arch Xcompiler compiler-options Xptxas Xcudafe ccbin dc device-c lineinfo G "
                   "generate-line-info use_fast_math default-stream device-debug maxrregcount "
                   "forward-unknown-*"));
}

std::optional<std::string> from_msvc_spelling(StringRef word) {
  const StringRef name = word.drop_front();
  for (const auto& [msvc, gcc] : msvc_spellings) {
    if (is_among(name, msvc)) return (gcc + name.drop_front(msvc.rtrim('*').size())).str();
  }
  return is_among(name, harmless_msvc_flags) ? std::optional<std::string>("") : std::nullopt;
}

}  // namespace vramfit
