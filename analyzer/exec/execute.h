#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/exec/call.h"

namespace vramfit {

/// Every budget counts work and not time, so that results repeat.
struct Budgets {
  std::uint64_t steps = 60'000'000;  ///< For one pass over the program.
  unsigned call_depth = 2'000;
  std::uint64_t memory_bytes = std::uint64_t{1} << 30;
};

/// Follows the events of one run as they happen, for programs that ask how much memory is free.
class UsageMeter {
 public:
  UsageMeter() = default;
  UsageMeter(const UsageMeter&) = delete;
  UsageMeter& operator=(const UsageMeter&) = delete;
  virtual ~UsageMeter() = default;
  virtual void apply(const Event& event) = 0;
  [[nodiscard]] virtual Range bytes_in_use(unsigned gpu) const = 0;
};

struct ExecutionRequest {
  Target target;
  ModelLookup find_model = nullptr;
  /// Starts a meter over a footprint whose tables are still growing.
  std::function<std::unique_ptr<UsageMeter>(const Footprint&)> make_meter;
  std::string program_name = "program";
  /// Without the program's name. Empty where they are unknown.
  std::optional<std::vector<std::string>> arguments;
  Budgets budgets;
};

/// Follows `program` from `main`. Throws `InputError` where it has none.
Footprint execute(const Program& program, const ExecutionRequest& request);

}  // namespace vramfit
