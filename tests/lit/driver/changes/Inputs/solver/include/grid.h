#pragma once
#include <cstddef>

constexpr int steps = 10;
constexpr size_t side = 1024;
constexpr size_t layers = 1024;
constexpr size_t cells = side * side * layers;
