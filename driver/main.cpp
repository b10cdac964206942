#include <iostream>

#include "analyzer/footprint/input_error.h"
#include "driver/check.h"
#include "driver/output.h"

namespace vramfit {
namespace {

constexpr int passed = 0;
constexpr int has_findings = 1;
constexpr int could_not_run = 2;

int run(const CheckCommand& command) { return run_check(command) ? passed : has_findings; }

int run(const DevicesCommand& command) {
  const std::vector<DeviceProfile> devices = known_devices();
  const bool json = command.output.format == Format::Json;
  write_output(json ? devices_to_json(devices) : devices_to_text(devices), command.output);
  return passed;
}

int run(const PrintCommand& command) {
  write_output(command.text, {});
  return passed;
}

}  // namespace
}  // namespace vramfit

int main(int argc, char** argv) {
  try {
    return std::visit([](const auto& command) { return vramfit::run(command); },
                      vramfit::parse_command({argv + 1, argv + argc}));
  } catch (const vramfit::InputError& error) {
    std::cerr << "vramfit: error: " << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "vramfit: internal error: " << error.what() << '\n';
  }
  return vramfit::could_not_run;
}
