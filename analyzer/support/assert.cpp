#include "analyzer/support/assert.h"

#include <fmt/core.h>

#include <cstdlib>

namespace vramfit {

void fail_assertion(const char* condition, std::source_location where) {
  fmt::print(stderr, "{}:{}: internal error: `{}` does not hold\n", where.file_name(), where.line(),
             condition);
  std::abort();
}

}  // namespace vramfit
