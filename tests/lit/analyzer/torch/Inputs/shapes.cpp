// Prints the shape, the type and the aliasing of each result in the first so many chains.
#include <cstdio>
#include <cstdlib>

#include "chains.h"

int main(int, char** argv) {
  for (int seed = 0; seed < std::atoi(argv[1]); ++seed) {
    Chain chain(seed, {1, 2, 3, 4, 6}, 4000, at::kCPU);
    for (int count = 0; count < 12; ++count) {
      const Step step = chain.next();
      if (!step.is_shape_known) continue;
      std::printf("%d %s:", seed, step.name.c_str());
      try {
        const Tensor result = step.run();
        // The stride of a dimension of one element has no meaning.
        for (int64_t i = 0; i < result.dim(); ++i)
          std::printf(" %ld/%ld", result.size(i), result.size(i) > 1 ? result.stride(i) : 0);
        std::printf(" type %d%s%s\n", int(result.scalar_type()), result.is_contiguous() ? " contiguous" : "",
                    result.is_alias_of(chain.x) ? " alias" : "");
        chain.x = result;
      } catch (const c10::Error&) {
        std::puts(" refused");
      }
    }
  }
}
