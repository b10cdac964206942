#include "analyzer/support/signatures.h"

#include <algorithm>

namespace vramfit {

std::string_view without_parameters(std::string_view signature) {
  int depth = 0;
  for (std::size_t at = signature.size(); at-- > 0;) {
    if (signature[at] == ')') ++depth;
    if (signature[at] == '(' && --depth == 0) return signature.substr(0, at);
  }
  return signature;
}

std::string without_template_arguments(std::string_view signature) {
  constexpr std::size_t shift_length = std::string_view("operator<<").size();
  std::string result;
  unsigned depth = 0;
  for (std::size_t at = 0; at < signature.size(); ++at) {
    const std::string_view rest = signature.substr(at);
    if (depth == 0 && (rest.starts_with("operator<<") || rest.starts_with("operator>>"))) {
      result += rest.substr(0, shift_length);
      at += shift_length - 1;
    } else if (rest.starts_with("[abi:")) {
      at += std::min(rest.find(']'), rest.size());
    } else if (rest[0] == '<') {
      ++depth;
    } else if (depth > 0) {
      if (rest[0] == '>') --depth;
    } else {
      result += rest[0];
    }
  }
  return result;
}

}  // namespace vramfit
