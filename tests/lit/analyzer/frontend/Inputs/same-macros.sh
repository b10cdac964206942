#!/bin/sh
# same-macros.sh VRAMFIT reads lines of `FILE COMMAND...`. It asks each command, with -E, for some
# macros, and has vramfit analyse a program that compiles only where they have those values.
set -eu
shared='__GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__ __GNUG__ __VERSION__ __clang__ __clang_major__
  __llvm__ __CUDA__ __NVPTX__ __cplusplus __STDC_VERSION__ __STRICT_ANSI__ _GNU_SOURCE __OPTIMIZE__
  __OPTIMIZE_SIZE__ __NO_INLINE__ __FAST_MATH__ __FINITE_MATH_ONLY__ __PIC__ __PIE__ __EXCEPTIONS
  __cpp_exceptions __GXX_RTTI __cpp_pack_indexing _OPENMP _REENTRANT __CHAR_UNSIGNED__ __SSE4_2__
  __AVX2__ __FMA__ __BMI2__ __SANITIZE_ADDRESS__ __SSP_STRONG__ __x86_64__ __linux__ __NVCC__
  __CUDACC__ __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__ __CUDA_API_VER_MAJOR__
  __CUDACC_RDC__ __CUDACC_EWP__ __CUDACC_DEBUG__ __CUDACC_EXTENDED_LAMBDA__
  __CUDACC_RELAXED_CONSTEXPR__ __NVCC_DIAG_PRAGMA_SUPPORT__ __CUDA_ARCH_LIST__
  CUDA_API_PER_THREAD_DEFAULT_STREAM CUDA_VERSION NDEBUG A B'
device='__CUDA_ARCH__ __CUDA_ARCH_SPECIFIC__ __CUDA_ARCH_FEAT_SM90_ALL'
text='#include <stdlib.h>
#define QUOTED(...) #__VA_ARGS__
#define TEXT(...) QUOTED(__VA_ARGS__)'

# Turns `"NAME" "VALUE"` into an assertion.
assertions() {
  for name in "$@"; do
    sed -n "s/^\"$name\" \(.*\)/_Static_assert(!__builtin_strcmp(TEXT($name), \1), \"$name\");/p" real
  done
}

while read -r file command; do
  { echo "$text"; for name in $shared $device; do echo "\"$name\" TEXT($name)"; done; } >"$file"
  eval "$command -E $file" | grep '^"' >real
  test "$(assertions $shared | wc -l)" = "$(echo $shared | wc -w)"
  {
    echo "$text"
    echo '#include "gpu.h"'
    case $file in *.cu)
      # With -E, nvcc preprocesses the device code.
      printf '__global__ void kernel() {\n#ifdef __CUDA_ARCH__\n%s\n#endif\n}\n' "$(assertions $shared $device)"
      launch='kernel<<<1, 1>>>();' ;;
    *) launch= ;;
    esac
    printf 'int main(void) {\n%s\n%s take(1);\n}\n' "$(assertions $shared)" "$launch"
  } >"$file"
  printf '[{"directory": ".", "file": "%s", "command": "%s -c %s"}]\n' "$file" "$command" "$file" \
    >compile_commands.json
  echo "$command $file"
  "$1" check --strict --args=
done
