#include "driver/analysis.h"

#include <memory>

#include "analyzer/models/models.h"
#include "analyzer/target/verdict.h"

namespace vramfit {
namespace {

class TargetMeter final : public UsageMeter {
 public:
  TargetMeter(const Footprint& footprint, const Target& target) : meter_(footprint, target) {}
  void apply(const Event& event) override { meter_.apply(event); }
  [[nodiscard]] Range bytes_in_use(unsigned gpu) const override { return meter_.bytes_in_use(gpu); }

 private:
  Meter meter_;
};

}  // namespace

Program load_program(CompileRequest request) {
  request.libraries = runtime_libraries();
  return compile(request);
}

Result analyse(const Program& program, const Scenario& scenario) {
  const Target& target = scenario.target;
  ExecutionRequest request;
  request.target = target;
  request.find_model = find_model;
  request.make_meter = [&](const Footprint& footprint) {
    return std::make_unique<TargetMeter>(footprint, target);
  };
  request.program_name = scenario.name;
  request.arguments = scenario.arguments;
  request.budgets = scenario.budgets;

  Result result;
  result.name = scenario.name;
  result.target = target;
  result.footprint = execute(program, request);
  if (target.os == Os::Windows) {
    result.footprint.assumptions.emplace_back("`long` has 64 bits, as on Linux");
  }
  result.estimate = estimate(result.footprint, target);
  result.findings = check_rules({result.footprint, result.estimate, target});
  result.devices_that_fit = devices_that_fit(result.estimate, target);
  return result;
}

}  // namespace vramfit
