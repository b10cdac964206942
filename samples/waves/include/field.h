#pragma once

#include <cstddef>

using Real = float;

// The pressure in a box of cells, at this time step and the one before.
struct Field {
  Field(size_t nx, size_t ny, size_t nz);
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  ~Field();

  void step();

  size_t cells;
  Real* current;
  Real* previous;
};
