// g++ evaluates arguments from the right, but for those in braces.
// RUN: %check %s --args= --format json | %flat | FileCheck %s
// RUN: %check %s --args= --format json -- -x cu | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1}

#include <map>
#include <memory>
#include <string>

#include "Inputs/claims.h"

int count;
int next() { return ++count; }
bool descends(int left, int right) { return left > right; }

struct Pair {
  Pair(int left, int right) : descends(left > right) {}
  bool operator()(int left, int right) const { return left > right; }
  Pair& chain(int left, int right) {
    descends = descends && left == right + 1 && right > last;
    last = left;
    return *this;
  }
  bool descends;
  int last = 0;
};

bool by_value(int left, std::unique_ptr<int> right) { return left > *right; }
bool by_reference(int left, const std::string& right) { return left > std::stoi(right); }

bool by_text(int left, std::string right) { return left > std::stoi(right); }
bool by_map(int left, std::map<int, int> right) { return left > right.begin()->first; }
std::map<int, int> next_map() { return {{next(), 0}}; }

const bool in_global = descends(next(), next());
const Pair global_pair(next(), next());

struct Derived : Pair {
  Derived() : Pair(next(), next()), member(::descends(next(), next())) {}
  bool member;
};

#ifdef __CUDACC__
int first, second;
__global__ void take(int, int) {}
#endif

template <class T>
bool in_template() {
  return descends(next(), next());
}

int main() {
  EXPECT(descends(next(), next()));
  EXPECT(Pair(next(), next()).descends);
  EXPECT(!Pair{next(), next()}.descends);
  EXPECT(Pair(1, 0)(next(), next()));
  EXPECT(Pair(1, 0).chain(next(), next()).chain(next(), next()).descends);
  EXPECT(by_value(next(), std::make_unique<int>(next())));
  EXPECT(by_reference(next(), std::to_string(next())));
  EXPECT(by_text(next(), std::to_string(next())) && by_map(next(), next_map()));
  EXPECT(in_global && global_pair.descends && Derived().descends && Derived().member);
#ifdef __CUDACC__
  int blocks;
  take<<<blocks = next(), 1>>>(first = next(), second = next());
  EXPECT(blocks < second && second < first);
#endif
  EXPECT(in_template<int>() && in_template<long>());
  EXPECT([] { return descends(next(), next()); }());
  return finish();
}
