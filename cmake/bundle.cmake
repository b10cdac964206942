# Makes programs that need only the C library, from the toolchain of environment.yml.
# VRAMFIT_BUNDLE is a second conda prefix, with what that toolchain lacks:
# - a newer C library's headers, so that programs which call its newer functions can be read;
# - the archive of the C++ library that LLVM was built with;
# - OpenCL's headers.
set(fmt_library fmt::fmt-header-only)
file(GLOB bundled_cxx_library ${VRAMFIT_BUNDLE}/lib/gcc/*/*/libstdc++.a)

# The build folder gets the layout of a package, so that the tests read the same headers.
set(bundle ${PROJECT_BINARY_DIR}/lib/vramfit)
file(GLOB cxx_headers ${LLVM_LIBRARY_DIR}/gcc/*/*/include/c++)
set(clang_own_headers ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include)
set(triple x86_64-conda-linux-gnu)
file(COPY ${cxx_headers} DESTINATION ${bundle}/headers PATTERN ${triple} EXCLUDE)
file(COPY ${cxx_headers}/${triple}/ DESTINATION ${bundle}/headers/c++)
file(COPY ${VRAMFIT_BUNDLE}/${triple}/sysroot/usr/include DESTINATION ${bundle}/headers/usr)
file(COPY ${VRAMFIT_BUNDLE}/include/CL DESTINATION ${bundle}/headers/usr/include)
file(COPY ${clang_own_headers} DESTINATION ${bundle}/headers/clang
     REGEX "/(omp\\.h|altivec\\.h|(arm|riscv|sifive|andes|hexagon|hvx|ppc|zos)_[^/]*)$" EXCLUDE)
# Clang's is a link, which a wheel cannot hold.
file(COPY ${LLVM_INCLUDE_DIR}/omp.h DESTINATION ${bundle}/headers/clang/include)

# The licences of what is linked or copied, from where conda unpacked each package.
set(records)
foreach(name llvmdev clangdev fmt nlohmann_json cli11 tomlplusplus zlib zstd-static)
  list(APPEND records ${LLVM_INSTALL_PREFIX}/conda-meta/${name}-[0-9]*.json)
endforeach()
foreach(name sysroot_linux-64 kernel-headers_linux-64 opencl-headers clhpp)
  list(APPEND records ${VRAMFIT_BUNDLE}/conda-meta/${name}-[0-9]*.json)
endforeach()
file(GLOB records ${records})
foreach(record IN LISTS records)
  file(READ ${record} json)
  string(JSON name GET "${json}" name)
  string(JSON unpacked GET "${json}" extracted_package_dir)
  install(DIRECTORY ${unpacked}/info/licenses/ DESTINATION lib/vramfit/licenses/${name} OPTIONAL)
endforeach()
install(DIRECTORY ${LLVM_INSTALL_PREFIX}/share/licenses/ DESTINATION lib/vramfit/licenses OPTIONAL)
install(DIRECTORY ${bundle} DESTINATION lib)
