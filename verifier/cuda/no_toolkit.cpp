// Stands in for the CUDA side in a build without the toolkit.
#include "analyzer/support/input_error.h"
#include "verifier/replay/gpu.h"

namespace vramfit::verifier {

std::unique_ptr<Gpu> open_gpu(unsigned /*ordinal*/) {
  throw InputError(
      "no GPU can be used: this vramfit-verify was built without nvcc; build it where the CUDA "
      "Toolkit is installed");
}

std::string_view tracing_library() { return {}; }

}  // namespace vramfit::verifier
