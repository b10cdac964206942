// Causal attention as a PyTorch extension. It keeps every score, so its memory grows with the square
// of the length.
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

template <class T>
__global__ void hide_future(T* scores, int64_t length) {
  T* row = scores + (blockIdx.y * length + blockIdx.x) * length;
  for (int64_t key = blockIdx.x + 1 + threadIdx.x; key < length; key += blockDim.x)
    row[key] = -INFINITY;
}

torch::Tensor attention(torch::Tensor q, torch::Tensor k, torch::Tensor v) {
  TORCH_CHECK(q.is_cuda() && q.dim() == 3 && k.sizes() == q.sizes() && v.sizes() == q.sizes());
  const int64_t heads = q.size(0), length = q.size(1), width = q.size(2);
  q = q.contiguous();
  auto scores = torch::bmm(q, k.transpose(1, 2));
  scores /= std::sqrt(double(width));
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(scores.scalar_type(), "hide_future", [&] {
    hide_future<<<dim3(length, heads), 256, 0, at::cuda::getCurrentCUDAStream()>>>(
        scores.data_ptr<scalar_t>(), length);
  });
  auto weights = scores.softmax(-1);
  auto out = torch::bmm(weights, v);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("attention", &attention); }
