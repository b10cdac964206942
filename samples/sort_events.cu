// Orders events by time with Thrust. The sort takes about as much again as the data it is given.
// Usage: sort_events [EVENTS]
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

#include <cstdint>
#include <cstdio>
#include <string>

struct ArrivalTime {
  __host__ __device__ std::uint64_t operator()(std::uint64_t event) const {
    return event * 0x9E3779B97F4A7C15ULL >> 20;
  }
};

int main(int argc, char** argv) {
  const std::size_t events = argc > 1 ? std::stoul(argv[1]) : 100'000'000;
  thrust::device_vector<std::uint64_t> times(events);
  thrust::device_vector<std::uint32_t> order(events);
  thrust::tabulate(times.begin(), times.end(), ArrivalTime());
  thrust::sequence(order.begin(), order.end());
  thrust::sort_by_key(times.begin(), times.end(), order.begin());
  if (events > 0) std::printf("event %u comes first\n", static_cast<unsigned>(order.front()));
  return 0;
}
