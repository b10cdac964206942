// Builds an image pyramid through the C++ bindings, and packs its levels into one buffer.
// usage: pyramid [WIDTH]
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr int levels = 4;
constexpr size_t pixel_bytes = 4 * sizeof(float);

constexpr const char* source = R"(
kernel void halve(read_only image2d_t from, write_only image2d_t to) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, 2 * at));
})";

}  // namespace

int main(int argc, char** argv) {
  const size_t width = argc > 1 ? std::stoul(argv[1]) : 4096;
  const cl::Context context(CL_DEVICE_TYPE_DEFAULT);
  cl::CommandQueue queue(context);
  cl::KernelFunctor<cl::Image2D, cl::Image2D> halve(cl::Program(context, source, true), "halve");
  const cl::ImageFormat format(CL_RGBA, CL_FLOAT);

  const cl::Buffer packed(context, CL_MEM_READ_WRITE, width * width * pixel_bytes / 2);
  cl::Image2D level(context, CL_MEM_READ_WRITE, format, width, width);
  queue.enqueueFillImage(level, cl_float4{{1, 1, 1, 1}}, {0, 0, 0}, {width, width, 1});
  size_t offset = 0;
  for (int i = 1; i <= levels; ++i) {
    const size_t side = width >> i;
    const cl::Image2D next(context, CL_MEM_READ_WRITE, format, side, side);
    halve(cl::EnqueueArgs(queue, cl::NDRange(side, side)), level, next);
    queue.enqueueCopyImageToBuffer(next, packed, {0, 0, 0}, {side, side, 1}, offset);
    queue.finish();
    offset += side * side * pixel_bytes;
    level = next;
  }
  std::vector<float> result(offset / sizeof(float));
  queue.enqueueReadBuffer(packed, CL_TRUE, 0, offset, result.data());
  std::cout << result.back() << '\n';
}
