// Seeded chains of operators, written against PyTorch's public API alone.
#pragma once

#include <ATen/ATen.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

using at::Tensor;
using Sizes = std::vector<int64_t>;

/// One call, with its operands made already.
struct Step {
  std::string name;
  std::function<Tensor()> run;
  bool is_shape_known = true;  ///< False where the elements or the kernel decide the result's layout.
};

class Chain {
 public:
  Chain(unsigned seed, Sizes extents, int64_t most_elements, at::Device device)
      : state_(seed * 7919ULL + 1), extents_(extents), most_(most_elements), device_(device) {
    Sizes sizes;
    for (int64_t rank = 1 + pick(4), count = 1; rank > 0; --rank) {
      const int64_t size = extent();
      sizes.push_back(count * size <= most_ ? size : 2);
      count *= sizes.back();
    }
    x = make(sizes, type());
  }

  Step next() {
    for (;;) {
      Step step = pick(2) == 0 ? view_step() : copy_step();
      if (step.run) return step;
    }
  }

  int64_t pick(int64_t count) {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return (state_ >> 33) % count;
  }

  Tensor x;

 private:
  int64_t extent() { return extents_[pick(extents_.size())]; }

  at::ScalarType type() {
    const at::ScalarType all[] = {at::kFloat, at::kFloat, at::kHalf, at::kBFloat16, at::kDouble, at::kLong,
                                  at::kInt,   at::kShort, at::kByte, at::kChar,     at::kBool};
    return all[pick(11)];
  }

  Tensor make(const Sizes& sizes, at::ScalarType type) const {
    return at::zeros(sizes, at::TensorOptions(device_).dtype(type));
  }

  /// Broadcasts with `x`, and may lie in another order.
  Tensor partner(at::ScalarType type) {
    Sizes sizes = x.sizes().slice(pick(3) == 0 ? pick(x.dim() + 1) : 0).vec();
    for (int64_t& size : sizes) size = pick(5) == 0 ? 1 : size;
    if (sizes.size() < 2 || pick(3) != 0) return make(sizes, type);
    std::swap(sizes.front(), sizes.back());
    return make(sizes, type).transpose(0, -1);
  }

#define STEP(call, ...) \
  return Step { #call, [=]() -> Tensor { return call; }, __VA_ARGS__ }

  Step view_step() {
    using at::indexing::Ellipsis, at::indexing::None, at::indexing::Slice;
    const Tensor x = this->x;
    const int64_t rank = x.dim();
    if (rank == 0) STEP(x.unsqueeze(0));
    const int64_t d = pick(rank), e = pick(rank) - rank, n = x.size(d), k = pick(n);
    Sizes order(rank), wider = x.sizes().vec();
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = 0; i < rank; ++i) std::swap(order[i], order[pick(rank)]);
    wider.insert(wider.begin(), 2);
    const bool has_room = rank < 6 && 2 * x.numel() <= most_;
    switch (pick(18)) {
      case 0: STEP(x.transpose(d, e));
      case 1: STEP(x.permute(order));
      case 2: STEP(x.narrow(d, k / 2, n - k));
      case 3: STEP(x.slice(d, -1 - k, n + 3, 1 + k % 3));
      case 4: STEP(x.select(d, k - n));
      case 5: if (has_room) STEP(x.unsqueeze(e)); break;
      case 6: STEP(x.squeeze(d));
      case 7: STEP(x.squeeze());
      case 8: if (has_room) STEP(x.expand(wider)); break;
      case 9: STEP(x.reshape({n, -1}));
      case 10: STEP(x.view({-1, x.size(-1)}));
      case 11: STEP(x.flatten(d, -1));
      case 12: STEP(x.chunk(2, d).back());
      case 13: STEP(x.split(k + 1, d).front());
      case 14: if (has_room) STEP(x.index({Ellipsis, None, Slice(None, k + 1)})); break;
      case 15: if (has_room && n % 2 == 0) STEP(x.unflatten(d, {2, n / 2})); break;
      case 16: STEP(x.contiguous());
      case 17: if (rank == 4) STEP(x.contiguous(at::MemoryFormat::ChannelsLast)); break;
    }
    return {};
  }

  Step copy_step() {
    using at::indexing::Slice;
    const Tensor x = this->x;
    const int64_t rank = x.dim();
    if (rank == 0) return {};
    const int64_t d = pick(rank), n = x.size(d), k = pick(n), last = x.size(-1);
    const at::ScalarType other = type();
    const bool keeps = pick(2) == 0, is_real = x.is_floating_point(), is_flag = x.scalar_type() == at::kBool;
    const bool has_room = rank < 6 && 3 * x.numel() <= most_;
    const int64_t kind = pick(34);
    // On the CPU alone, an operand of another type is copied first, which hides that it was expanded.
    const bool is_expanded = std::count(x.strides().begin(), x.strides().end(), 0) != 0;
    if (is_expanded && !is_real && kind >= 3 && kind <= 9) return {};
    const Tensor y = partner(kind >= 30 ? at::kBool : is_expanded ? x.scalar_type() : other), places = make({1 + k % 3}, at::kLong);
    const bool multiplies = is_real && x.numel() / last * 3 <= most_ && kind >= 26 && kind < 30;
    const Tensor matrix = multiplies ? make({3, last}, x.scalar_type()).t() : x;
    switch (kind) {
      case 0: STEP(x.clone());
      case 1: STEP(x.to(other));
      case 2: STEP(at::zeros_like(x));
      case 3: STEP(x + y);
      case 4: STEP(y * x);
      case 5: STEP(x / y);
      case 6: STEP(x * 0.5);
      case 7: STEP(x + 2);
      case 8: STEP(x < y);
      case 9: STEP(x.sqrt());
      case 10: STEP(x.sum(d, keeps));
      case 11: STEP(x.sum());
      case 12: if (is_real && d > 0) STEP(x.mean(Sizes{0, d}, keeps)); break;
      case 13: STEP(std::get<1>(x.max(d, keeps)));
      case 14: if (!is_flag) STEP(x.argmin()); break;
      case 15: STEP(x.cumsum(d));
      case 16: if (is_real) STEP(x.softmax(d)); break;
      case 17: if (!is_flag) STEP(std::get<1>(x.sort(d))); break;
      case 18: if (!is_flag) STEP(std::get<0>(x.topk(k + 1, d))); break;
      case 19: if (has_room) STEP(at::cat({x, x.narrow(d, 0, 1)}, d)); break;
      case 20: if (has_room) STEP(at::stack({x, x}, d)); break;
      case 21: if (has_room) STEP(at::constant_pad_nd(x, {1, 1})); break;
      case 22: if (has_room) STEP(x.index_select(d, places)); break;
      case 23: if (has_room) STEP(x.index({places}), false); break;
      case 24: STEP(x.flip({d}));
      case 25: if (has_room) STEP(x.repeat(Sizes(rank + 1, 1))); break;
      case 26: case 27: if (multiplies) STEP(x.matmul(matrix)); break;
      case 28: if (multiplies && rank == 2) STEP(at::addmm(matrix[0], x, matrix)); break;
      case 29: if (is_real && rank >= 2 && x.numel() / last * x.size(-2) <= most_) STEP(x.matmul(x.transpose(-1, -2))); break;
      case 30: STEP(at::where(y, x, x));
      case 31: STEP(x.masked_fill(y, 1));
      case 32: STEP(x.masked_select(y), false);
      case 33: STEP(x.nonzero(), false);
    }
    return {};
  }

  unsigned long long state_;
  Sizes extents_;
  int64_t most_;
  at::Device device_;
};
