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
  # Analysed programs are read with these headers too, and CUDA 13 knows no GCC after 15.
  - libstdcxx-devel_linux-64=14
  - libgcc-devel_linux-64=14
  - fmt
  - nlohmann_json
  - cli11
  - tomlplusplus
  - cuda-version=13.0
  - cuda-cudart-dev
  - cuda-crt-dev_linux-64
  - cuda-cccl
  - cuda-nvtx-dev
