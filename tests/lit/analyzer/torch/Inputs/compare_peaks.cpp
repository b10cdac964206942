// Holds the peaks that `measure peaks FIRST END` printed against the stand-in's bounds.
#include <cstdio>
#include <cstdlib>

#include "native.h"
#include "peaks.h"

int main(int, char** argv) {
  long steps = 0, exact = 0, outside = 0;
  for_each_step(std::atoi(argv[1]), std::atoi(argv[2]), [&](const Step& step, const Tensor& x) {
    Tensor result;
    long bounds[2], measured = -1;
    for (const bool takes_most : {true, false}) {
      result.reset();
      native::takes_most = takes_most;
      const long before = native::peak = native::requested;
      result = step.run();
      bounds[takes_most] = native::peak - before;
    }
    std::scanf("%ld", &measured);
    ++steps;
    exact += bounds[1] == measured;
    if (measured >= bounds[0] && measured <= bounds[1]) return result;
    ++outside;
    std::printf("%s took %ld, and not %ld to %ld, with x of type %d:", step.name.c_str(), measured, bounds[0], bounds[1], int(x.scalar_type()));
    for (int64_t i = 0; i < x.dim(); ++i) std::printf(" %ld/%ld", x.size(i), x.stride(i));
    std::puts("");
    return result;
  });
  std::printf("%ld steps, %ld at the upper bound, %ld outside\n", steps, exact, outside);
}
