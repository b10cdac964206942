# Shared by the scripts beside it. Nothing here writes to standard output.
# shellcheck shell=bash

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=$root/build
cmake_options=()

# install_missing PACKAGE...
install_missing() {
  # Without dpkg, CMake says what is missing.
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || echo "Going on with the package lists that are there"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2 </dev/null

# Looks where vramfit does.
has_cuda_headers() {
  local nvcc folder
  nvcc=$(readlink -f "$(command -v nvcc)") || true
  for folder in "${CUDA_PATH-}" "${CUDA_HOME-}" "${CUDA_ROOT-}" "${CUDAToolkit_ROOT-}" \
    "${nvcc%/bin/nvcc}" "${CONDA_PREFIX-}" /usr/local/cuda /opt/cuda /usr; do
    [[ -n $folder ]] || continue
    [[ -f $folder/include/cuda_runtime.h || -f $folder/cuda_runtime.h ||
      -f $folder/targets/x86_64-linux/include/cuda_runtime.h ]] && return 0
  done
  return 1
}

# Debian's main archive has no CUDA. Where this cannot help, vramfit says how to get the headers.
# provide_cuda_headers [FOLDER]
# shellcheck disable=SC2120
provide_cuda_headers() {
  local folder=${1:-$build/cuda}
  has_cuda_headers && return 0
  if [[ ! -d $folder ]]; then
    command -v micromamba >/dev/null || return 0
    echo "Installing the CUDA headers from conda-forge into $folder"
    micromamba create -q -y -p "$folder" --override-channels -c conda-forge cuda-version=13.0 \
      cuda-cudart-dev cuda-crt-dev_linux-64 cuda-cccl cuda-nvtx-dev
  fi
  export CUDA_PATH=$folder
} >&2 </dev/null

# The oldest and the newest release that the tests read. VRAMFIT_TOOLKITS may name others.
provide_other_toolkits() {
  [[ -z ${VRAMFIT_TOOLKITS-} ]] && command -v micromamba >/dev/null || return 0
  local oldest=$build/toolkits/oldest newest=$build/toolkits/newest
  local create=(micromamba create -q -y --override-channels -c conda-forge cuda-cudart-dev cuda-cccl)
  # Before 12.2 the compiler's package held the `crt` headers.
  [[ -d $oldest ]] || "${create[@]}" -p "$oldest" cuda-version=12.0 cuda-nvcc-dev_linux-64
  [[ -d $newest ]] || "${create[@]}" -p "$newest" cuda-crt-dev_linux-64
  export VRAMFIT_TOOLKITS=$oldest:$newest
} >&2 </dev/null

# The tests compare PyTorch's stand-in with the real library.
provide_libtorch() {
  [[ -z ${VRAMFIT_LIBTORCH-} ]] && command -v micromamba >/dev/null || return 0
  export VRAMFIT_LIBTORCH=$build/libtorch
  [[ -d $VRAMFIT_LIBTORCH ]] || micromamba create -q -y --override-channels -c conda-forge \
    -p "$VRAMFIT_LIBTORCH" 'libtorch=2.13=cpu_generic*'
} >&2 </dev/null

# Only programs in OpenCL or Fortran need these, and vramfit says so where they are missing.
provide_other_languages() {
  install_missing opencl-c-headers opencl-clhpp-headers flang-22 ||
    echo "Going on without OpenCL's headers and Flang" >&2
}

configure() {
  install_missing cmake ninja-build g++ clang-22 lld-22 llvm-22-dev llvm-22-tools libclang-22-dev \
    libclang-cpp22-dev libomp-22-dev libfmt-dev nlohmann-json3-dev libcli11-dev libgtest-dev \
    libgmock-dev libtomlplusplus-dev make
  [[ -f $build/build.ninja ]] && return 0
  provide_other_languages
  local launcher
  launcher=$(command -v ccache) || true
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld \
    "${cmake_options[@]}"
} >&2 </dev/null

# build_targets TARGET... One at a time, since two runs of a script may start together.
build_targets() {
  mkdir -p "$build"
  {
    flock 9
    configure
    # Only real work is shown.
    (cd "$build" && ninja -j "$(nproc)" "$@") | sed -u '/Re-checking globbed/d; /no work to do/d'
  } 9>"$build/.lock"
} >&2 </dev/null
