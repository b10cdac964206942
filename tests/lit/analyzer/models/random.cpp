// Generators with a known seed give the real libraries' numbers, also after loops that are skipped.
// RUN: %natively %s -o %t && %t
// RUN: %check %s --args= --format json | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:0}

#include <cstdlib>
#include <random>

#include "Inputs/claims.h"

volatile long sink;

void c_library() {
  EXPECT(rand() == 1804289383 && random() == 846930886);
  srand(0);
  EXPECT(rand() == 1804289383);
  srandom(4000000000U);
  EXPECT(rand() == 1111130805);
  srand(7);
  for (int i = 0; i < 3000; ++i) {
    for (int j = 0; j < 10000; ++j) sink = rand();
  }
  EXPECT(rand() == 1382249971);
  unsigned own = 5;
  EXPECT(rand_r(&own) == 234104184);

  EXPECT(lrand48() == 0);
  srand48(-3);
  for (int i = 0; i < 10000000; ++i) sink = lrand48();
  EXPECT(mrand48() == -2112430232 && static_cast<int>(drand48() * 1e6) == 957573);
  unsigned short words[3] = {1, 2, 3};
  EXPECT(nrand48(words) == 949179875 && jrand48(words) == 1130126687);
}

void cxx_library() {
  // The standard fixes this one.
  std::minstd_rand simple;
  simple.discard(9999);
  EXPECT(simple() == 399268537);
  std::mt19937 twister(1);
  EXPECT(std::uniform_int_distribution<int>(1, 1000)(twister) == 418);
  EXPECT(static_cast<int>(std::uniform_real_distribution<float>(0, 1000)(twister)) == 997);
  EXPECT(static_cast<int>(std::normal_distribution<double>(500, 100)(twister)) == 339);
  std::mt19937_64 wide(1);
  EXPECT(std::uniform_int_distribution<long>(1, 1000000)(wide) == 133877);
}

int main() {
  c_library();
  cxx_library();
  return finish();
}
