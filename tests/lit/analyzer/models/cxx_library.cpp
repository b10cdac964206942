// RUN: %natively %s -o %t  && %t
// RUN: %check %s --args= --format json --  | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:0}

#include <algorithm>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#include "Inputs/claims.h"

void ordered_containers() {
  std::set<int> set;
  bool present[61] = {};
  // Multiples modulo a prime visit every value, in an order that needs each kind of rotation.
  for (int step = 0; step < 61; ++step) present[*set.insert(step * 23 % 61).first] = true;
  for (int step = 0; step < 40; ++step) {
    set.erase(step * 17 % 61);
    present[step * 17 % 61] = false;
  }
  auto next = set.begin();
  for (int value = 0; value < 61; ++value) {
    if (present[value]) EXPECT(*next++ == value);
  }
  EXPECT(next == set.end() && set.size() == 21 && *set.rbegin() == *std::max_element(set.begin(), set.end()));
  std::set<int> copy = set;
  while (!copy.empty()) copy.erase(copy.begin());
  EXPECT(copy.begin() == copy.end() && *copy.insert(3).first == *--copy.end());

  std::map<std::string, int> sizes{{"rows", 4}, {"columns", 8}};
  EXPECT(sizes.begin()->second == 8 && sizes.at("rows") == 4);

  std::list<int> list{3, 1, 2}, other{9};
  list.sort();
  list.reverse();
  list.splice(list.begin(), other);
  list.pop_back();
  other.swap(list);
  EXPECT(list.empty() && other == std::list<int>{9, 3, 2});
}

void unordered_containers() {
  std::unordered_map<std::string, int> counts;
  for (int key = 0; key < 14; ++key) counts[std::to_string(key)] = key;
  EXPECT(counts.at("13") == 13 && !counts.count("14") && counts.bucket_count() == 29);
}

struct Shape {
  virtual ~Shape() = default;
};
struct Named {
  virtual ~Named() = default;
  int name = 5;
};
struct Square : virtual Shape, Named {};
struct Circle : Shape {};

void casts() {
  const std::shared_ptr<Shape> shape = std::make_shared<Square>();
  EXPECT(dynamic_cast<Square*>(shape.get()) && !dynamic_cast<Circle*>(shape.get()));
  EXPECT(dynamic_cast<Named*>(shape.get())->name == 5);
  EXPECT(typeid(*shape) == typeid(Square) && typeid(int) != typeid(float));
}

template <class Exception, class Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Exception&) {
    return true;
  } catch (...) {
  }
  return false;
}

int destroyed;
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
  ~Failure() override { ++destroyed; }
};

void exceptions() {
  EXPECT(throws<std::out_of_range>([] { std::vector<int>().at(0); }));
  EXPECT(throws<std::logic_error>([] { std::stoi("x"); }));
  EXPECT(!throws<std::runtime_error>([] { std::stoi("x"); }));
  EXPECT(throws<std::bad_function_call>([] { std::function<void()>()(); }));
  EXPECT(throws<std::bad_cast>([] { Circle circle; (void)dynamic_cast<Square&>(static_cast<Shape&>(circle)); }));
  try {
    throw "text";
  } catch (const char* text) {
    EXPECT(text[0] == 't');
  }
  std::exception_ptr kept;
  try {
    try {
      throw Failure(std::string("no ") + "room");
    } catch (...) {
      kept = std::current_exception();
      throw;
    }
  } catch (const std::exception& error) {
    EXPECT(std::strcmp(error.what(), "no room") == 0);
  }
  EXPECT(throws<Failure>([&] { std::rethrow_exception(kept); }) && destroyed == 0);
  kept = nullptr;
  EXPECT(destroyed == 1);
}

int initialisations;
int once() {
  static const int value = ++initialisations;
  return value;
}

int main() {
  ordered_containers();
  unordered_containers();
  casts();
  exceptions();
  EXPECT(once() + once() == 2);
  EXPECT(std::stoul("4096") == 4096 && std::stod("0.5") == 0.5 && std::to_string(1.5) == "1.500000");
  struct alignas(64) Wide {
    int value = 3;
  };
  EXPECT(std::make_unique<Wide[]>(2)[1].value == 3 && *new (std::nothrow) int(4) == 4);
  return finish();
}
