// TensorRT's own memory is an input, and the program's buffers beside it stay known.
// DEFINE: %{peak} = jq -r '.programs[0] | [.verdict, .peak.device.min, .peak.device.max // "none"] | join(" ")' | grep -x
// RUN: %check %s --args=fixed --format json | %{peak} 'depends 3000 3000'
// RUN: %check %s --args=fixed | FileCheck %s
// CHECK: --set tensorrt_bytes=VALUE
// RUN: %check %s --args=fixed --set tensorrt_bytes=1000000 --format json | %{peak} 'fits 3000 3000'
// RUN: %check %s --args=fixed --set tensorrt_bytes=200000000000 --format json > %t || true
// RUN: cat %t | %{peak} 'exceeds [0-9]* [0-9]*'
// RUN: %check %s --args=shaped --format json | %{peak} '[a-z]* 0 none'
// RUN: %check %s --args=own_allocator --format json | %{peak} '[a-z]* 0 none'

#include <memory>
#include <string>

#include "Inputs/requests.h"
#include "Inputs/scenarios.h"

// These have the form of TensorRT's classes.
struct Logger {
  virtual void log(int severity, const char* text) noexcept = 0;
  virtual ~Logger() = default;
};
struct Allocator {
  virtual void* allocate(size_t bytes) noexcept = 0;
};
struct Dims {
  int count;
  long extents[8];
};
template <class Private>
struct Handle {
  virtual ~Handle() = default;
  Private* hidden;
};
struct PrivateContext {
  virtual bool set_address(const char* name, void* data) noexcept = 0;
  virtual bool enqueue(void* const* bindings, cudaStream_t stream) noexcept = 0;
};
using Context = Handle<PrivateContext>;
struct PrivateEngine {
  virtual Context* create_context() noexcept = 0;
  virtual Dims shape(const char* name) noexcept = 0;
};
using Engine = Handle<PrivateEngine>;
struct PrivateRuntime {
  virtual Engine* deserialise(const void* data, size_t bytes) noexcept = 0;
  virtual void set_allocator(Allocator* allocator) noexcept = 0;
};
using Runtime = Handle<PrivateRuntime>;
extern "C" void* createInferRuntime_INTERNAL(void* logger, int version) noexcept;

struct Quiet : Logger {
  void log(int, const char*) noexcept override { ++messages; }
  int messages = 0;
};

struct Model {
  Quiet logger;
  std::unique_ptr<Runtime> runtime{static_cast<Runtime*>(createInferRuntime_INTERNAL(&logger, 1))};
  std::unique_ptr<Engine> engine{runtime->hidden->deserialise("plan", 4)};
  std::unique_ptr<Context> context{engine->hidden->create_context()};
  std::string input = "images";
  size_t bytes = 1000;
};

void fixed() {
  Model model;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (int round = 0; round < 3; ++round) {
    void* bindings[] = {keep(model.bytes), keep(2 * model.bytes)};
    model.context->hidden->set_address(model.input.c_str(), bindings[0]);
    model.context->hidden->enqueue(bindings, stream);
    cudaStreamSynchronize(stream);
    for (void* buffer : bindings) cudaFree(buffer);
  }
  cudaStreamDestroy(stream);
}

void shaped() { borrow(Model().engine->hidden->shape("images").extents[0]); }

void own_allocator() {
  struct : Allocator {
    void* allocate(size_t bytes) noexcept override { return keep(bytes); }
  } allocator;
  Model().runtime->hidden->set_allocator(&allocator);
}

int main(int, char** argv) {
  SCENARIO(fixed);
  SCENARIO(shaped);
  SCENARIO(own_allocator);
}
