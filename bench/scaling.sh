#!/bin/sh
# Processor time and memory of `vramfit check` as a program grows tenfold in files, in allocation
# sites and in turns of a loop. Needs GNU time.
#
#   bench/scaling.sh build/bin/vramfit
set -eu
tool=$(realpath "${1:?usage: bench/scaling.sh VRAMFIT}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# generate FILES SITES TURNS: every file has a function with SITES buffers, called TURNS times.
generate() {
  for file in $(seq "$1"); do
    {
      echo '#include <cuda_runtime_api.h>'
      echo "void part$file(int n) {"
      seq "$2" | sed 's/.*/  void* p&; cudaMalloc(\&p&, n + &);/'
      seq "$2" | sed 's/.*/  cudaFree(p&);/'
      echo '}'
    } >"part$file.cpp"
  done
  {
    seq "$1" | sed 's/.*/void part&(int);/'
    echo "int main() { for (int turn = 0; turn < $3; ++turn) {"
    seq "$1" | sed 's/.*/  part&(1024 + turn);/'
    echo '} }'
  } >main.cpp
}

measure() {
  mkdir "$work/$1-$2-$3"
  cd "$work/$1-$2-$3"
  generate "$@"
  env time -o usage -f '%U %S %M' "$tool" check ./*.cpp --no-cache -j1 --fail-on never -- >result
  awk -v shape="$(printf '%6s %6s %9s' "$@")" -v peak="$(grep 'peak: ' result | tail -n 1)" \
    '{ printf "%s %8.2f %6d %s\n", shape, $1 + $2, $3 / 1024, peak }' usage
}

printf '%6s %6s %9s %8s %6s\n' files sites turns seconds MiB
for files in 10 100; do measure "$files" 10 1; done
for sites in 100 1000 10000; do measure 1 "$sites" 1; done
for turns in 1000 10000 100000 1000000; do measure 1 10 "$turns"; done
