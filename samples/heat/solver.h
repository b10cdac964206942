#pragma once

#include "device_buffer.h"

// Heat spreading through a cube of n^3 cells from one hot face.
class Solver {
 public:
  explicit Solver(std::size_t n);
  void step();
  double mean_temperature() const;

 private:
  std::size_t n;
  DeviceBuffer<double> temperature;
  DeviceBuffer<double> next_temperature;
  DeviceBuffer<float> conductivity;
};
