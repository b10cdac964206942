#pragma once

#include <stdexcept>

namespace vramfit {

/// The job cannot be done with what the user gave. The message names the cause and stands alone.
/// Never throw it through LLVM, which is built without exceptions.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace vramfit
