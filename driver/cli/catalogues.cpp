#include <fmt/format.h>

#include <memory>

#include "analyzer/support/input_error.h"
#include "analyzer/support/strings.h"
#include "driver/cli/commands.h"
#include "driver/cli/output.h"
#include "report/result/report.h"

// The commands that list what is built in.
namespace vramfit {
namespace {

std::string explanation(const std::string& name) {
  if (name.empty()) return rules_to_markdown(all_rules());
  std::vector<std::string_view> names;
  for (const Rule* rule : all_rules()) {
    if (rule->name == lower_case(name)) return rule_to_markdown(*rule);
    names.push_back(rule->name);
  }
  throw InputError(fmt::format("unknown rule '{}'; known: {}", name, fmt::join(names, ", ")));
}

}  // namespace

Action declare_devices(OptionSet& options) {
  const auto output = std::make_shared<OutputOptions>();
  declare_output(options, *output, {Format::Text, Format::Json});
  return [output] {
    const std::vector<DeviceProfile> devices = known_devices();
    const bool json = output->format == Format::Json;
    write_output(json ? devices_to_json(devices) : devices_to_text(devices), *output);
    return true;
  };
}

Action declare_explain(OptionSet& options) {
  const auto rule = std::make_shared<std::string>();
  options.operand("RULE", "As a finding names it (default: every rule)", *rule);
  return [rule] {
    write_output(explanation(*rule), {});
    return true;
  };
}

}  // namespace vramfit
