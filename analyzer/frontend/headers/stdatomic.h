// Clang's header prefers the next one of its name, and GCC's does not compile with Clang.
#pragma clang system_header
#pragma push_macro("__STDC_HOSTED__")
#undef __STDC_HOSTED__
#define __STDC_HOSTED__ 0
#undef __CLANG_STDATOMIC_H
#include <stdatomic.h>
#pragma pop_macro("__STDC_HOSTED__")
