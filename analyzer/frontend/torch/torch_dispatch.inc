// The macros that compile a lambda once for each type of element.
#pragma once

#define AT_DISPATCH_SWITCH(type, name, ...)                       \
  [&] {                                                           \
    const ::c10::ScalarType _st = ::c10::stand_in::code_of(type); \
    switch (_st) {                                                \
      __VA_ARGS__                                                 \
      default:                                                    \
        ::c10::stand_in::fail();                                  \
    }                                                             \
  }()
#define AT_PRIVATE_CASE_TYPE_USING_HINT(code, alias, ...)                   \
  case code: {                                                              \
    using alias [[maybe_unused]] = ::c10::impl::ScalarTypeToCPPTypeT<code>; \
    __vramfit_tensor_want(long(_st), long(code));                           \
    return __VA_ARGS__();                                                   \
  }
#define AT_DISPATCH_CASE(code, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(code, scalar_t, __VA_ARGS__)

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) \
  AT_DISPATCH_CASE(::c10::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(::c10::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                             \
  AT_DISPATCH_CASE(::c10::kByte, __VA_ARGS__)                                            \
  AT_DISPATCH_CASE(::c10::kChar, __VA_ARGS__) AT_DISPATCH_CASE(::c10::kInt, __VA_ARGS__) \
      AT_DISPATCH_CASE(::c10::kLong, __VA_ARGS__) AT_DISPATCH_CASE(::c10::kShort, __VA_ARGS__)
#define AT_DISPATCH_CASE_COMPLEX_TYPES(...)            \
  AT_DISPATCH_CASE(::c10::kComplexDouble, __VA_ARGS__) \
  AT_DISPATCH_CASE(::c10::kComplexFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) \
  AT_DISPATCH_CASE(::c10::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(::c10::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(::c10::kHalf, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) \
  AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(...) \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(...) \
  AT_DISPATCH_CASE_ALL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)

#define VRAMFIT_DISPATCH0(group, type, name, ...) \
  AT_DISPATCH_SWITCH(type, name, AT_DISPATCH_CASE_##group(__VA_ARGS__))
#define VRAMFIT_DISPATCH1(group, a, type, name, ...) \
  AT_DISPATCH_SWITCH(type, name,                     \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__))
#define VRAMFIT_DISPATCH2(group, a, b, type, name, ...)                                     \
  AT_DISPATCH_SWITCH(type, name,                                                            \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) \
                         AT_DISPATCH_CASE(b, __VA_ARGS__))
#define VRAMFIT_DISPATCH3(group, a, b, c, type, name, ...)                                  \
  AT_DISPATCH_SWITCH(type, name,                                                            \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) \
                         AT_DISPATCH_CASE(b, __VA_ARGS__) AT_DISPATCH_CASE(c, __VA_ARGS__))
#define VRAMFIT_DISPATCH4(group, a, b, c, d, type, name, ...)                               \
  AT_DISPATCH_SWITCH(type, name,                                                            \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) \
                         AT_DISPATCH_CASE(b, __VA_ARGS__) AT_DISPATCH_CASE(c, __VA_ARGS__)  \
                             AT_DISPATCH_CASE(d, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) VRAMFIT_DISPATCH0(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) VRAMFIT_DISPATCH0(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES(...) VRAMFIT_DISPATCH0(COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) \
  VRAMFIT_DISPATCH0(REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) \
  VRAMFIT_DISPATCH0(FLOATING_TYPES_AND_HALF, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) VRAMFIT_DISPATCH0(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(...) \
  VRAMFIT_DISPATCH0(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX(...) VRAMFIT_DISPATCH0(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) VRAMFIT_DISPATCH1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) VRAMFIT_DISPATCH2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) VRAMFIT_DISPATCH3(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND4(...) VRAMFIT_DISPATCH4(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) VRAMFIT_DISPATCH1(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) VRAMFIT_DISPATCH1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) VRAMFIT_DISPATCH2(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) VRAMFIT_DISPATCH3(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(...) \
  VRAMFIT_DISPATCH1(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(...) \
  VRAMFIT_DISPATCH2(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND(...) \
  VRAMFIT_DISPATCH1(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(...) \
  VRAMFIT_DISPATCH2(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND3(...) \
  VRAMFIT_DISPATCH3(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND4(...) \
  VRAMFIT_DISPATCH4(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(type, name, ...)                                        \
  AT_DISPATCH_SWITCH(type, name,                                                        \
                     AT_PRIVATE_CASE_TYPE_USING_HINT(::c10::kInt, index_t, __VA_ARGS__) \
                         AT_PRIVATE_CASE_TYPE_USING_HINT(::c10::kLong, index_t, __VA_ARGS__))
