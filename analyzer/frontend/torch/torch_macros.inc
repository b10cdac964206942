// Versions, attributes and checks.
#pragma once

#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 11
#define TORCH_VERSION_PATCH 0
#define TORCH_VERSION "2.11.0"

#ifdef __CUDACC__
#define C10_HOST __host__
#define C10_DEVICE __device__
#else
#define C10_HOST
#define C10_DEVICE
#endif
#define C10_HOST_DEVICE C10_HOST C10_DEVICE
#define C10_ALWAYS_INLINE inline
#define C10_NOINLINE
#define C10_API
#define C10_EXPORT
#define C10_CUDA_API
#define TORCH_API
#define TORCH_CUDA_CPP_API
#define C10_UNUSED [[maybe_unused]]
#define C10_NODISCARD
#define C10_RESTRICT __restrict
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_0 __launch_bounds__(256, 4)
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define C10_LOG_API_USAGE_ONCE(...)
#define RECORD_FUNCTION(...)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#define VRAMFIT_PASTE(left, right) left##right
#define C10_CONCATENATE(left, right) VRAMFIT_PASTE(left, right)
#define VRAMFIT_QUOTE(text) #text
#define C10_STRINGIZE(text) VRAMFIT_QUOTE(text)
#define C10_ANONYMOUS_VARIABLE(stem) C10_CONCATENATE(stem, __COUNTER__)

namespace c10 {

struct Error : std::exception {
  const char* what() const noexcept override { return "an error of PyTorch's"; }
  const char* what_without_backtrace() const noexcept { return what(); }
  std::string msg() const { return what(); }
};
struct OutOfMemoryError : Error {};

namespace stand_in {
[[noreturn]] inline void fail() { throw Error(); }
inline void require(bool condition) {
  if (!condition) fail();
}
/// For what would only make formulas heavy: a call that breaks it adds a run that PyTorch refuses.
inline void require_if_known(bool condition) {
  if (__vramfit_is_known(condition)) require(condition);
}
}  // namespace stand_in

template <class... Parts>
std::string str(const Parts&...) {
  return {};
}

}  // namespace c10

// A message takes no GPU memory, so it is not compiled.
#define TORCH_CHECK(condition, ...) \
  if (!(condition)) {               \
    ::c10::stand_in::fail();        \
  }
#define TORCH_CHECK_ARG TORCH_CHECK
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...)
#define TORCH_CHECK_EQ(left, right) TORCH_CHECK((left) == (right))
#define TORCH_CHECK_NE(left, right) TORCH_CHECK((left) != (right))
#define TORCH_CHECK_LT(left, right) TORCH_CHECK((left) < (right))
#define TORCH_CHECK_LE(left, right) TORCH_CHECK((left) <= (right))
#define TORCH_CHECK_GT(left, right) TORCH_CHECK((left) > (right))
#define TORCH_CHECK_GE(left, right) TORCH_CHECK((left) >= (right))
#define AT_CHECK TORCH_CHECK
#define AT_ASSERT(...)         \
  do {                         \
    TORCH_CHECK(__VA_ARGS__, ) \
  } while (false)
#define AT_ASSERTM AT_ASSERT
#define AT_ERROR(...) ::c10::stand_in::fail()
#define C10_THROW_ERROR AT_ERROR
#define TORCH_WARN(...)
#define TORCH_WARN_ONCE(...)
#define AT_WARN(...)
