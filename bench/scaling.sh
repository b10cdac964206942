#!/bin/sh
# Processor time and memory of `vramfit check` as a program grows tenfold in files, in allocation
# sites, in iterations of a loop and in lines of input. Needs GNU time.
#
#   bench/scaling.sh build/bin/vramfit
set -eu
tool=$(realpath "${1:?usage: bench/scaling.sh VRAMFIT}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# generate FILES SITES ITERATIONS LINES: every file has a function with SITES buffers, which a loop
# calls. Their size is the last number in the input.
generate() {
  seq "$4" >input.txt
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
    echo '#include <cstdio>'
    echo 'int main() { int n = 0; FILE* input = fopen("input.txt", "r");'
    echo '  for (int next; fscanf(input, "%d", &next) == 1;) n = next;'
    echo "  for (int i = 0; i < $3; ++i) {"
    seq "$1" | sed 's/.*/  part&(n + i);/'
    echo '} }'
  } >main.cpp
}

measure() {
  mkdir "$work/$1-$2-$3-$4"
  cd "$work/$1-$2-$3-$4"
  generate "$@"
  env time -o usage -f '%U %S %M' "$tool" check ./*.cpp --no-cache -j1 --fail-on never --read-inputs . -- >result
  awk -v shape="$(printf '%6s %6s %10s %7s' "$@")" -v peak="$(grep 'peak: ' result | tail -n 1)" \
    '{ printf "%s %8.2f %6d %s\n", shape, $1 + $2, $3 / 1024, peak }' usage
}

printf '%6s %6s %10s %7s %8s %6s\n' files sites iterations lines seconds MiB
for files in 10 100; do measure "$files" 10 1 1; done
for sites in 1000 10000; do measure 1 "$sites" 1 1; done
for iterations in 10000 100000 1000000; do measure 1 10 "$iterations" 1; done
for lines in 10000 100000; do measure 1 10 1 "$lines"; done
