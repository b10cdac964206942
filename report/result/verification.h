#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/support/bytes.h"

namespace vramfit {

/// What a real GPU showed of a result.
struct Verification {
  enum class Method : std::uint8_t { Replay, Trace };
  struct Row {
    std::string what;  ///< Such as "total" or "device peak".
    ByteBounds predicted;
    Bytes measured;
  };
  Method method = Method::Replay;
  std::string gpu;  ///< As the driver names it.
  bool agrees = true;
  std::vector<Row> rows;
  std::vector<std::string> notes;
};

}  // namespace vramfit
