#pragma once

#include <string_view>

namespace vramfit::embedded {

/// A file that `vramfit_embed` built into the binary. A zero byte follows `content`.
struct File {
  std::string_view name;
  std::string_view content;
};

}  // namespace vramfit::embedded
