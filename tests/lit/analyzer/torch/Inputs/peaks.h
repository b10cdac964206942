// Goes through the steps of the chains whose peaks are measured on a GPU.
#pragma once

#include "chains.h"

/// `measure` runs a step, and returns its result.
template <class Measure>
void for_each_step(int first, int end, const Measure& measure) {
  for (int seed = first; seed < end; ++seed) {
    Chain chain(seed, {1, 3, 32, 250, 1000, 6000, 70000}, 1 << 24, at::kCUDA);
    for (int count = 0; count < 10; ++count) {
      const Step step = chain.next();
      try {
        const Tensor result = measure(step, chain.x);
        if (step.is_shape_known) chain.x = result;
      } catch (const c10::Error&) {
        continue;
      }
    }
  }
}
