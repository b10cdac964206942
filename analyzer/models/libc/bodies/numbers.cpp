// The functions that read a floating-point number and return more than a model can.

#include "analyzer/models/bodies/intrinsics.h"

namespace std {

enum class chars_format : int {};

struct from_chars_result {
  const char* end;
  int error;
};

from_chars_result from_chars(const char* text, const char* end, float& number,
                             chars_format format) {
  const int error = __vramfit_read_float(text, end - text, &number, static_cast<int>(format), &end);
  return {end, error};
}

from_chars_result from_chars(const char* text, const char* end, double& number,
                             chars_format format) {
  const int error =
      __vramfit_read_double(text, end - text, &number, static_cast<int>(format), &end);
  return {end, error};
}

}  // namespace std

extern "C" long double strtold(const char* text, char** end) {
  long double number = 0;
  __vramfit_strtold(text, end, &number);
  return number;
}
