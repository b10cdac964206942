# Shared by the scripts beside it. Building writes nothing to standard output.
# shellcheck shell=bash

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=${VRAMFIT_BUILD:-$root/build}
cmake_options=()
# shellcheck source=scripts/dependencies.sh
source "$root/scripts/dependencies.sh"

project_version() { sed -n 's/^project(vramfit VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt"; }

# Of all that the programs are made from.
source_digest() {
  (cd "$root" && find analyzer cmake driver report rules verifier CMakeLists.txt environment.yml -type f -print0 |
    LC_ALL=C sort -z | xargs -0 cat | sha256sum | cut -c -16)
}

has_installed_release() { [[ $(vramfit --version 2>/dev/null) == "vramfit $(project_version)" ]]; }

# Where scripts/packaged keeps the package of this source.
package_folder() { echo "${XDG_CACHE_HOME:-$HOME/.cache}/vramfit-packages/$(source_digest)"; }

configure() {
  local launcher
  launcher=$(command -v ccache) || true
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld \
    "${toolchain_options[@]}" "${cmake_options[@]}"
}

# build_targets TARGET... One at a time, since two runs of a script may start together.
build_targets() {
  mkdir -p "$build"
  {
    flock 9
    provide_toolchain
    [[ -f $build/build.ninja ]] || configure
    # Only real work is shown.
    (cd "$build" && ninja -j "$(nproc)" "$@") | sed -u '/Re-checking globbed/d; /no work to do/d'
  } 9>"$build/.lock"
} >&2 </dev/null
