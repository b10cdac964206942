// TensorRT's classes pass each call on to a virtual function of an object that a member points to.
// So one constant stands for all its objects, and ../tensorrt.cpp models all their functions.

extern "C" {

void __vramfit_tensorrt_method();
void* TensorRT_runtime(const void* objects, void* logger);
}

namespace {

struct Vtable {
  constexpr Vtable() {
    for (auto& slot : slots) slot = __vramfit_tensorrt_method;
  }
  void (*slots[256])(){};
};

struct Object {
  const Vtable* vtable;
  const Object* members[3];
};

constexpr Vtable vtable;

}  // namespace

extern "C" {

// There are two, so that any two results may be equal or not.
extern const Object __vramfit_tensorrt_objects[2];
const Object __vramfit_tensorrt_objects[2] = {
    {&vtable, {__vramfit_tensorrt_objects, __vramfit_tensorrt_objects, __vramfit_tensorrt_objects}},
    {&vtable,
     {__vramfit_tensorrt_objects, __vramfit_tensorrt_objects, __vramfit_tensorrt_objects}}};

void* createInferRuntime_INTERNAL(void* logger, int /*version*/) {
  return TensorRT_runtime(__vramfit_tensorrt_objects, logger);
}

void* createInferBuilder_INTERNAL(void* logger, int version) {
  return createInferRuntime_INTERNAL(logger, version);
}

void* createInferRefitter_INTERNAL(void* /*engine*/, void* logger, int version) {
  return createInferRuntime_INTERNAL(logger, version);
}

void* createNvOnnxParser_INTERNAL(void* /*network*/, void* logger, int version) {
  return createInferRuntime_INTERNAL(logger, version);
}
}
