# Gets what the build and the tests need: from Debian where this user can, and else from conda-forge
# into the build folder. Nothing here calls sudo, or writes to standard output.
# shellcheck shell=bash disable=SC2034,SC2154  # The variables are shared with common.sh.

fail() {
  echo "vramfit: $*" >&2
  exit 2
}

require_supported_system() {
  local libc
  libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || true
  [[ $(uname -sm) == "Linux x86_64" && $libc == "glibc 2."* && ${libc#glibc 2.} -ge 28 ]] ||
    fail "needs x86-64 Linux with glibc 2.28 or later, and this is $(uname -sm)${libc:+ with $libc}."
}

# debian_has PACKAGE... installs those that are missing, where this user may and Debian has them.
debian_has() {
  command -v dpkg-query >/dev/null || return 1
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || return 1
  apt-get update -qq || echo "Going on with the package lists that are there"
  apt-get install --simulate --no-install-recommends "${missing[@]}" &>/dev/null || return 1
  echo "Installing ${missing[*]}"
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2 </dev/null

conda_program() { command -v micromamba || command -v mamba || command -v conda; }

# from_conda PREFIX PACKAGE... An installation that was cut short is made again.
from_conda() {
  local prefix=$1 program verb=create
  shift
  ! grep -qxFse "$*" "$prefix/.installed" || return 0
  program=$(conda_program) || return 1
  echo "Installing into $prefix from conda-forge: $*"
  [[ ! -d $prefix/conda-meta ]] || verb=install
  "$program" "$verb" -q -y -p "$prefix" --override-channels -c conda-forge "$@" ||
    fail "conda-forge's packages could not be installed: see above."
  echo "$*" >>"$prefix/.installed"
} >&2 </dev/null

# Sets `toolchain` to `system` or `conda`. A build folder keeps the one that it started with.
choose_toolchain() {
  local packages=(cmake ninja-build g++ clang-22 lld-22 llvm-22-dev llvm-22-tools libclang-22-dev
    libclang-cpp22-dev libomp-22-dev libfmt-dev nlohmann-json3-dev libcli11-dev libgtest-dev
    libgmock-dev libtomlplusplus-dev make)
  require_supported_system
  toolchain=${VRAMFIT_TOOLCHAIN-}
  [[ ! -f $build/build.ninja ]] || toolchain=system
  [[ ! -d $build/toolchain ]] || toolchain=conda
  case ${toolchain,,} in
    conda) toolchain=conda ;;
    system) toolchain=system && { debian_has "${packages[@]}" || true; } ;;
    '') toolchain=system && { debian_has "${packages[@]}" || toolchain=conda; } ;;
    *) fail "VRAMFIT_TOOLCHAIN is '$toolchain', and must be 'system' or 'conda'." ;;
  esac
}

provide_toolchain() {
  choose_toolchain
  toolchain_options=(-DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22)
  if [[ $toolchain == system ]]; then
    [[ -f $build/build.ninja ]] || provide_other_languages
    return
  fi
  local prefix=$build/toolchain packages
  mapfile -t packages < <(sed -n '/^dependencies:/,$s/^  - //p' "$root/environment.yml")
  from_conda "$prefix" "${packages[@]}" gtest gmock lit=22 make ||
    fail "building needs micromamba, mamba or conda on the PATH, or Debian's packages: see docs/install.md."
  from_conda "$build/bundle" sysroot_linux-64=2.39 libstdcxx-devel_linux-64=14 opencl-headers clhpp
  [[ $PATH == "$prefix/bin:"* ]] || export PATH=$prefix/bin:$PATH
  # Clang's own settings would leave the toolchain's path in each program.
  local flags="--no-default-config -isystem '$prefix/include'"
  toolchain_options=("-DCMAKE_C_COMPILER=$prefix/bin/clang" "-DCMAKE_CXX_COMPILER=$prefix/bin/clang++"
    "-DCMAKE_C_FLAGS=$flags" "-DCMAKE_CXX_FLAGS=$flags" "-DCMAKE_PREFIX_PATH=$prefix"
    "-DCMAKE_SYSROOT_COMPILE=$prefix/x86_64-conda-linux-gnu/sysroot"
    "-DCMAKE_SYSROOT_LINK=$prefix/x86_64-conda-linux-gnu/sysroot" "-DVRAMFIT_BUNDLE=$build/bundle")
}

# Only programs in OpenCL or Fortran need these, and vramfit says so where they are missing.
provide_other_languages() {
  if [[ $toolchain == conda ]]; then
    from_conda "$build/flang" flang=22
    export VRAMFIT_FLANG=${VRAMFIT_FLANG:-$build/flang/bin/flang}
  else
    debian_has opencl-c-headers opencl-clhpp-headers flang-22 ||
      echo "Going on without OpenCL's headers and Flang" >&2
  fi
}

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

# provide_cuda_headers PREFIX, for the vramfit in PREFIX/bin. Debian's main archive has no CUDA.
# Where this cannot help, vramfit says how to get the headers.
provide_cuda_headers() {
  local folder=$1/lib/vramfit/cuda
  ! has_cuda_headers || return 0
  from_conda "$folder" cuda-version=13.0 cuda-cudart-dev cuda-crt-dev_linux-64 cuda-cccl cuda-nvtx-dev ||
    return 0
  # The libraries themselves take gigabytes.
  from_conda "$folder" --no-deps cuda-version=13.0 lib{cublas,cufft,curand,cusolver,cusparse}-dev
  export CUDA_PATH=$folder
}
