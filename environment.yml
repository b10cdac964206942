# All that vramfit needs to build and run, for systems without Clang 22 or CUDA. See docs/install.md.
name: vramfit
channels:
  - conda-forge
dependencies:
  - cmake>=3.25
  - ninja
  - clangxx=22
  - clangdev=22
  - llvmdev=22
  - llvm-openmp=22
  - lld=22
  - zlib
  - zstd-static
  # The oldest C library that the programs are to run with.
  - sysroot_linux-64=2.28
  # The versions of Debian 12, which the tests run on. Programs are analysed with this C++ library.
  - libstdcxx-devel_linux-64=12
  - libgcc-devel_linux-64=12
  - fmt=9
  - nlohmann_json=3
  - cli11=2
  - tomlplusplus=3
  - cuda-version=13.0
  - cuda-cudart-dev
  - cuda-crt-dev_linux-64
  - cuda-cccl
  - cuda-nvtx-dev
