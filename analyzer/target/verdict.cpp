#include "analyzer/target/verdict.h"

#include <algorithm>
#include <array>

#include "analyzer/target/allocator.h"

namespace vramfit {
namespace {

constexpr Bytes unreachable(allocator::unreachable);

/// With all managed memory resident.
std::optional<Bytes> worst_with_managed(const Estimate& estimate) {
  const std::optional<Bytes> total = worst_total(estimate);
  const std::optional<Bytes> managed = estimate.managed.bytes.max;
  return total && managed ? std::optional(*total + *managed) : std::nullopt;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  return std::array{"fits", "exceeds", "depends", "unknown"}.at(static_cast<unsigned>(verdict));
}

Bytes capacity(const DeviceProfile& device) { return device.memory.bytes - unreachable; }

Fit fit_of(Bytes total, const DeviceProfile& device) {
  if (total == Bytes()) return Fit::Surely;
  const Bytes own = total - device.context.bytes + unreachable;
  if (own + device.context.high <= device.memory.low) return Fit::Surely;
  if (own + device.context.low > device.memory.high) return Fit::SurelyNot;
  return total <= capacity(device) ? Fit::Probably : Fit::ProbablyNot;
}

std::optional<Bytes> worst_total(const Estimate& estimate) {
  if (!estimate.total.max || !estimate.arrays.bytes.max) return std::nullopt;
  // The driver pads an array to its tiles: 4097 x 4097 floats took 6% more than their size.
  return *estimate.total.max + Bytes(estimate.arrays.bytes.max->count() / 8);
}

std::optional<Figure> pinned_limit(const Target& target) {
  const auto figure = [](Bytes bytes, Origin origin) {
    return Figure{bytes, bytes, bytes, origin};
  };
  if (target.os == Os::Wsl) {
    const Bytes reported(512 * mib);
    return figure(std::min(reported, target.host_memory.value_or(reported)), Origin::Reported);
  }
  if (!target.host_memory) return std::nullopt;
  if (target.os == Os::Linux) return figure(*target.host_memory, Origin::Configured);
  return figure(Bytes(target.host_memory->count() / 4), Origin::Reported);
}

bool pinned_may_fail(const Estimate& estimate, const Target& target) {
  const std::optional<Figure> limit = pinned_limit(target);
  const std::optional<Bytes> most = estimate.pinned.bytes.max;
  return !most || (limit && *most > limit->low);
}

bool managed_may_spill(const Estimate& estimate, const Target& target) {
  if (estimate.managed.bytes.max == Bytes()) return false;
  const std::optional<Bytes> most = worst_with_managed(estimate);
  return !most || fit_of(*most, target.device) != Fit::Surely;
}

bool is_input(const Uncertainty& uncertainty, const Footprint& footprint) {
  return uncertainty.kind == Uncertainty::Kind::Input ||
         (uncertainty.kind == Uncertainty::Kind::Value &&
          footprint.causes.at(uncertainty.id).kind == Cause::Kind::Argument);
}

Verdict decide(const Estimate& estimate, const Footprint& footprint, const Target& target) {
  const Fit at_best = fit_of(estimate.total.min, target.device);
  if (at_best == Fit::SurelyNot) return Verdict::Exceeds;
  const std::optional<Bytes> worst = worst_with_managed(estimate);
  if (worst && fit_of(*worst, target.device) == Fit::Surely && !pinned_may_fail(estimate, target)) {
    return Verdict::Fits;
  }
  const bool only_inputs = std::ranges::all_of(
      estimate.uncertainties, [&](const Uncertainty& each) { return is_input(each, footprint); });
  const bool inputs_decide = only_inputs && !estimate.uncertainties.empty();
  return inputs_decide && at_best == Fit::Surely ? Verdict::Depends : Verdict::Unknown;
}

std::vector<DeviceProfile> devices_that_fit(const Estimate& estimate, const Target& target) {
  const std::optional<Bytes> worst = worst_with_managed(estimate);
  if (!worst) return {};
  std::vector<DeviceProfile> devices = known_devices();
  std::erase_if(devices, [&](const DeviceProfile& device) {
    return fit_of(*worst - target.device.context.bytes + device.context.bytes, device) !=
           Fit::Surely;
  });
  return devices;
}

}  // namespace vramfit
