# `cmake --install`, and the packages that `cpack` makes of what it installs.
add_custom_target(programs)
add_dependencies(programs vramfit vramfit-verify)
install(TARGETS vramfit vramfit-verify)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs samples TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU memory needs of a program, from its source")
set(CPACK_PACKAGE_DESCRIPTION
    "vramfit tells how much GPU memory a CUDA program needs, which lines take it,
and which limit it passes. It runs none of the code and needs no GPU, but it
does need the headers of a CUDA toolkit.")
set(CPACK_PACKAGE_CONTACT "The vramfit project" CACHE STRING "The maintainer that packages name")
set(CPACK_PACKAGE_FILE_NAME vramfit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
if(VRAMFIT_BUNDLE)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
  foreach(file METADATA WHEEL)
    configure_file(cmake/wheel/${file}.in wheel/${file} @ONLY)
  endforeach()
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Beside the libraries: the headers that analysed programs include.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "libclang-common-${LLVM_VERSION_MAJOR}-dev, libc6-dev, libstdc++-12-dev | libstdc++-dev")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libomp-${LLVM_VERSION_MAJOR}-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "nvidia-cuda-dev | cuda-toolkit, opencl-headers, flang-${LLVM_VERSION_MAJOR}")
include(CPack)
