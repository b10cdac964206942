#include "analyzer/models/models.h"

namespace vramfit {

std::optional<Model> find_model(std::string_view /*symbol*/, std::string_view /*signature*/) {
  return std::nullopt;
}

std::vector<std::string_view> runtime_libraries() { return {}; }

}  // namespace vramfit
