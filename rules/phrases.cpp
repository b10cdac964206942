#include "rules/phrases.h"

#include <fmt/format.h>

#include "analyzer/target/verdict.h"

namespace vramfit {

std::string subject(const Site& site) {
  if (site.name.empty() && site.call.empty()) return "an allocation";
  return fmt::format("`{}`", site.name.empty() ? site.call : site.name);
}

std::string memory_note(const DeviceProfile& device) {
  const Figure& memory = device.memory;
  std::string note =
      fmt::format("{} has {} ({})", device.name, to_string(memory.bytes), to_string(memory.origin));
  if (memory.low != memory.high) {
    note += fmt::format("; cards of this model have {}", to_string({memory.low, memory.high}));
  }
  return note;
}

std::string larger_card_advice(const RuleInput& input) {
  const std::vector<DeviceProfile> devices = devices_that_fit(input.estimate, input.target);
  return devices.empty() ? "" : fmt::format(", or use a larger card such as {}", devices[0].name);
}

void add_path(const Site& site, std::vector<Related>& related) {
  for (const Frame& frame : site.path) {
    if (frame.where == site.where) continue;
    related.push_back({frame.where, fmt::format("on the way, in `{}`", frame.function)});
  }
}

}  // namespace vramfit
