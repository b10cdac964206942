// A vector that grows holds its old buffer and one of twice the size. Reserving leaves the second.
// RUN: %vramfit report %s --args= --format json > %t
// RUN: %check %s --args=reserve --format json >> %t
// RUN: FileCheck %s < %t
// CHECK: "max": 120000000
// CHECK: "kind": "reserve"
// CHECK-NEXT: "buffer": "events"
// CHECK-NEXT: "reserve 20000000 elements for `events`
// CHECK: "max": 80000000
// CHECK: "schema"
// CHECK: "peak"
// CHECK: "max": 80000000
#include <thrust/device_vector.h>

int main(int argc, char**) {
  thrust::device_vector<int> events;
  if (argc > 1) events.reserve(20000000);
  events.resize(10000000);
  events.resize(10000001);
}
