// The types of elements, and how they combine.
#pragma once

#define VRAMFIT_OPERATORS(each) each(+) each(-) each(*) each(/)
#define VRAMFIT_COMPARISONS(each) each(==) each(!=) each(<) each(<=) each(>) each(>=)

namespace c10 {
namespace stand_in {
struct FromBits {};

/// A floating-point number of fewer than 32 bits. Only its size matters here.
template <class Bits>
struct SmallFloat {
  using from_bits_t = FromBits;
  C10_HOST_DEVICE static constexpr FromBits from_bits() { return {}; }
  SmallFloat() = default;
  C10_HOST_DEVICE constexpr SmallFloat(Bits bits, FromBits) : x(bits) {}
  C10_HOST_DEVICE SmallFloat(float value) : x(__builtin_bit_cast(unsigned, value) >> shift) {}
  C10_HOST_DEVICE operator float() const { return __builtin_bit_cast(float, unsigned(x) << shift); }

  static constexpr int shift = 32 - 8 * sizeof(Bits);
  Bits x;
};
}  // namespace stand_in

struct Half : stand_in::SmallFloat<unsigned short> {
  using SmallFloat::SmallFloat;
#ifdef __CUDACC__
  Half() = default;
  C10_HOST_DEVICE Half(const __half& value) : SmallFloat(__half_raw(value).x, {}) {}
  C10_HOST_DEVICE operator __half() const { return __half_raw{x}; }
#endif
};
struct BFloat16 : stand_in::SmallFloat<unsigned short> {
  using SmallFloat::SmallFloat;
#ifdef __CUDACC__
  BFloat16() = default;
  C10_HOST_DEVICE BFloat16(const __nv_bfloat16& value)
      : SmallFloat(__nv_bfloat16_raw(value).x, {}) {}
  C10_HOST_DEVICE explicit operator __nv_bfloat16() const { return __nv_bfloat16_raw{x}; }
#endif
};
#define VRAMFIT_BYTE_FLOAT(name)                      \
  struct name : stand_in::SmallFloat<unsigned char> { \
    using SmallFloat::SmallFloat;                     \
  };
VRAMFIT_BYTE_FLOAT(Float8_e5m2)
VRAMFIT_BYTE_FLOAT(Float8_e4m3fn)
VRAMFIT_BYTE_FLOAT(Float8_e5m2fnuz)
VRAMFIT_BYTE_FLOAT(Float8_e4m3fnuz)
VRAMFIT_BYTE_FLOAT(Float8_e8m0fnu)

namespace stand_in {
template <class T>
constexpr bool is_small = std::is_base_of_v<SmallFloat<unsigned short>, T> ||
                          std::is_base_of_v<SmallFloat<unsigned char>, T>;
template <class T>
constexpr bool is_number = is_small<T> || std::is_arithmetic_v<T>;
/// What arithmetic on two numbers gives, of which one is small.
template <class A, class B>
using Mixed = std::enable_if_t<
    (is_small<A> && is_number<B>) || (is_number<A> && is_small<B>),
    std::conditional_t<std::is_floating_point_v<B> || std::is_integral_v<A>, B, A>>;

#define VRAMFIT_MIXED(sign)                                           \
  template <class A, class B>                                         \
  C10_HOST_DEVICE Mixed<A, B> operator sign(const A& a, const B& b) { \
    return static_cast<float>(a) sign static_cast<float>(b);          \
  }                                                                   \
  template <class A, class B, class = Mixed<A, B>>                    \
  C10_HOST_DEVICE A& operator sign## = (A & a, const B& b) {          \
    return a = static_cast<float>(a) sign static_cast<float>(b);      \
  }
VRAMFIT_OPERATORS(VRAMFIT_MIXED)
#define VRAMFIT_COMPARED(sign)                                 \
  template <class A, class B, class = Mixed<A, B>>             \
  C10_HOST_DEVICE bool operator sign(const A& a, const B& b) { \
    return static_cast<float>(a) sign static_cast<float>(b);   \
  }
VRAMFIT_COMPARISONS(VRAMFIT_COMPARED)
template <class A>
C10_HOST_DEVICE std::enable_if_t<is_small<A>, A> operator-(const A& a) {
  return -static_cast<float>(a);
}
}  // namespace stand_in

template <class T>
struct alignas(2 * sizeof(T)) complex {
  using value_type = T;
  constexpr complex() = default;
  C10_HOST_DEVICE constexpr complex(const T& real, const T& imag = T())
      : real_(real), imag_(imag) {}
  template <class U>
  C10_HOST_DEVICE constexpr complex(const complex<U>& other) : complex(other.real_, other.imag_) {}
  C10_HOST_DEVICE constexpr T real() const { return real_; }
  C10_HOST_DEVICE constexpr T imag() const { return imag_; }
  C10_HOST_DEVICE constexpr complex operator-() const { return {-real_, -imag_}; }
#define VRAMFIT_COMPLEX(sign)                                                                  \
  C10_HOST_DEVICE friend constexpr complex operator sign(const complex& a, const complex& b) { \
    return {a.real_ sign b.real_, a.imag_ sign b.imag_};                                       \
  }                                                                                            \
  C10_HOST_DEVICE constexpr complex& operator sign## = (const complex& b) {                    \
    return *this = *this sign b;                                                               \
  }
  VRAMFIT_OPERATORS(VRAMFIT_COMPLEX)

  T real_ = T();
  T imag_ = T();
};

// The codes are PyTorch's, and so are those in ../../footprint/tensors.cpp.
#define VRAMFIT_SCALAR_TYPES(each)                                                           \
  each(Byte, 0, uint8_t) each(Char, 1, int8_t) each(Short, 2, int16_t) each(Int, 3, int)     \
      each(Long, 4, int64_t) each(Half, 5, ::c10::Half) each(Float, 6, float)                \
          each(Double, 7, double) each(ComplexHalf, 8, complex<::c10::Half>)                 \
              each(ComplexFloat, 9, complex<float>) each(ComplexDouble, 10, complex<double>) \
                  each(Bool, 11, bool) each(BFloat16, 15, ::c10::BFloat16)                   \
                      each(Float8_e5m2, 23, ::c10::Float8_e5m2)                              \
                          each(Float8_e4m3fn, 24, ::c10::Float8_e4m3fn)                      \
                              each(Float8_e5m2fnuz, 25, ::c10::Float8_e5m2fnuz)              \
                                  each(Float8_e4m3fnuz, 26, ::c10::Float8_e4m3fnuz)          \
                                      each(UInt16, 27, uint16_t) each(UInt32, 28, uint32_t)  \
                                          each(UInt64, 29, uint64_t)                         \
                                              each(Float8_e8m0fnu, 44, ::c10::Float8_e8m0fnu)

#define VRAMFIT_ENUMERATOR(name, code, type) name = code,
enum class ScalarType : int8_t { VRAMFIT_SCALAR_TYPES(VRAMFIT_ENUMERATOR) Undefined = 46 };

template <class T>
struct CppTypeToScalarType;
namespace impl {
template <ScalarType>
struct ScalarTypeToCPPType;
template <ScalarType code>
using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<code>::type;
}  // namespace impl
#define VRAMFIT_TYPE_TRAITS(name, code, Type)                                                 \
  constexpr ScalarType k##name = ScalarType::name;                                            \
  template <>                                                                                 \
  struct CppTypeToScalarType<Type> : std::integral_constant<ScalarType, ScalarType::name> {}; \
  template <>                                                                                 \
  struct impl::ScalarTypeToCPPType<ScalarType::name> {                                        \
    using type = Type;                                                                        \
    static Type t;                                                                            \
  };
VRAMFIT_SCALAR_TYPES(VRAMFIT_TYPE_TRAITS)

/// Without a branch, so that it stays one formula where the type is not known.
inline size_t elementSize(ScalarType type) {
  constexpr auto bit = [](ScalarType each) { return 1UL << int(each); };
  constexpr unsigned long two = bit(kShort) | bit(kHalf) | bit(kBFloat16) | bit(kUInt16);
  constexpr unsigned long four = bit(kInt) | bit(kFloat) | bit(kComplexHalf) | bit(kUInt32);
  constexpr unsigned long eight = bit(kLong) | bit(kDouble) | bit(kComplexFloat) | bit(kUInt64);
  const int code = int(type);
  return 1 + (two >> code & 1) + 3 * (four >> code & 1) + 7 * (eight >> code & 1) +
         15 * (type == kComplexDouble);
}
inline bool isComplexType(ScalarType type) {
  return (type >= kComplexHalf) & (type <= kComplexDouble);
}
inline bool isIntegralType(ScalarType type, bool with_bool = false) {
  return (type <= kLong) | ((type >= kUInt16) & (type <= kUInt64)) | (with_bool & (type == kBool));
}
inline bool isFloatingType(ScalarType type) {
  return !isIntegralType(type, true) & !isComplexType(type);
}
inline bool isReducedFloatingType(ScalarType type) {
  return isFloatingType(type) && elementSize(type) < 4;
}
inline ScalarType toOpMathType(ScalarType type) {
  return isReducedFloatingType(type) ? kFloat : type;
}
inline ScalarType toRealValueType(ScalarType type) {
  return isComplexType(type) ? ScalarType(int(type) - int(kComplexHalf) + int(kHalf)) : type;
}
inline ScalarType toComplexType(ScalarType type) {
  return type == kBFloat16
             ? kComplexFloat
             : ScalarType(int(toRealValueType(type)) - int(kHalf) + int(kComplexHalf));
}
inline const char* toString(ScalarType) { return "a type"; }
inline std::ostream& operator<<(std::ostream& stream, ScalarType) { return stream; }

namespace stand_in {
inline int category_of(ScalarType type) {
  return type == kBool ? 0 : isIntegralType(type) ? 1 : isComplexType(type) ? 3 : 2;
}
}  // namespace stand_in

inline ScalarType promoteTypes(ScalarType a, ScalarType b) {
  if (a == b) return a;
  if (!__vramfit_is_known(long(a) + long(b)))
    return ScalarType(__vramfit_tensor_secret(0, int(kBFloat16)));
  if (stand_in::category_of(a) < stand_in::category_of(b)) std::swap(a, b);
  if (isComplexType(a)) return toComplexType(promoteTypes(toRealValueType(a), toRealValueType(b)));
  if (stand_in::category_of(a) > stand_in::category_of(b)) return a;
  if (elementSize(a) == elementSize(b)) return isIntegralType(a) ? kShort : kFloat;
  return elementSize(a) > elementSize(b) ? a : b;
}

class Scalar {
 public:
  Scalar() = default;
  template <class T, std::enable_if_t<stand_in::is_number<T>, int> = 0>
  Scalar(T value)
      : type_(std::is_same_v<T, bool> ? kBool
              : std::is_integral_v<T> ? kLong
                                      : kDouble) {
    if constexpr (std::is_integral_v<T>) {
      whole_ = value;
    } else {
      real_ = value;
    }
  }

  template <class T>
  T to() const {
    return type_ == kDouble ? static_cast<T>(real_) : static_cast<T>(whole_);
  }
  int toInt() const { return to<int>(); }
  int64_t toLong() const { return to<int64_t>(); }
  float toFloat() const { return to<float>(); }
  double toDouble() const { return to<double>(); }
  bool toBool() const { return to<bool>(); }
  bool isFloatingPoint() const { return type_ == kDouble; }
  ScalarType type() const { return type_; }

 private:
  ScalarType type_ = kLong;
  int64_t whole_ = 0;
  double real_ = 0;
};

}  // namespace c10

namespace at {
template <class T>
using opmath_type = std::conditional_t<stand_in::is_small<T>, float, T>;
template <class T, bool is_cuda>
using acc_type = std::conditional_t<
    std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t,
    std::conditional_t<!is_cuda && std::is_same_v<T, float>, double, opmath_type<T>>>;
template <class T, bool is_cuda>
struct AccumulateType {
  using type = acc_type<T, is_cuda>;
};
}  // namespace at

namespace torch {
using Dtype = ScalarType;
constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong;
constexpr Dtype kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
constexpr Dtype kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;
constexpr Dtype kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;
}  // namespace torch

#define VRAMFIT_LIMITS(Type)                                      \
  template <>                                                     \
  struct std::numeric_limits<Type> : std::numeric_limits<float> { \
    static constexpr Type min() { return {1, {}}; }               \
    static constexpr Type max() { return {0x7b, {}}; }            \
    static constexpr Type lowest() { return {0xfb, {}}; }         \
    static constexpr Type epsilon() { return {0x14, {}}; }        \
    static constexpr Type infinity() { return {0x7c, {}}; }       \
    static constexpr Type quiet_NaN() { return {0x7e, {}}; }      \
  };
VRAMFIT_LIMITS(c10::Half)
VRAMFIT_LIMITS(c10::BFloat16)
VRAMFIT_LIMITS(c10::Float8_e5m2)
VRAMFIT_LIMITS(c10::Float8_e4m3fn)
