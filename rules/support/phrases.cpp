#include "rules/support/phrases.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/estimate/verdict.h"
#include "analyzer/support/lists.h"

namespace vramfit {

std::string subject(const Site& site, const Footprint& footprint) {
  const auto has_other_owner = [&](const Allocation& request) {
    const Site& other = footprint.sites[request.site];
    return other.owner != site.owner && other.name == site.name && other.where == site.where;
  };
  if (!site.owner.empty() && std::ranges::any_of(footprint.allocations, has_other_owner))
    return fmt::format("`{}`", site.owner);
  const std::vector<std::string> names = names_of(site);
  return names.empty() ? "an allocation" : fmt::format("`{}`", names.front());
}

std::vector<std::string> names_of(const Site& site) {
  if (site.name.empty() && site.call.empty()) return {};
  return {site.name.empty() ? site.call : site.name};
}

std::string amount_text(const Expr& bytes, const Footprint& footprint) {
  if (bytes.constant()) {
    const std::string exact = to_string(bytes.number()) + " bytes";
    return bytes.number() < kib || bytes.number() > UINT64_MAX
               ? exact
               : fmt::format("{} ({})", to_string(Bytes(bytes.number())), exact);
  }
  const auto name = [&](const Symbol& symbol) -> std::string {
    if (symbol.kind == Symbol::Kind::Input) return footprint.inputs[symbol.id].name;
    const auto* caller = std::get_if<origins::Caller>(&footprint.causes[symbol.cause].origin);
    return caller != nullptr && !caller->path.empty() ? caller->path : "x";
  };
  return to_string(without_wraps(bytes), name) + " bytes";
}

std::string values_text(const Assignment& values, const Footprint& footprint) {
  std::map<std::uint32_t, std::string> in_order;
  for (const auto& [symbol, value] : values) {
    if (symbol.symbol().kind != Symbol::Kind::Input) continue;
    const Input& input = footprint.inputs[symbol.symbol().id];
    const auto* caller = std::get_if<origins::Caller>(&input.origin);
    // PyTorch's code for a type or a device tells a reader nothing.
    if (caller != nullptr && caller->is_choice && !caller->tensor.empty()) continue;
    in_order[symbol.symbol().id] =
        caller != nullptr && caller->is_pointer
            ? fmt::format("`{}` {}", input.name, value == 0 ? "null" : "set")
            : fmt::format("`{}` = {}", input.name, value);
  }
  const std::vector<std::string> parts = values_in(in_order);
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{} and {}", fmt::join(std::span(parts).first(parts.size() - 1), ", "),
                     parts.back());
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

std::vector<Buffer> largest_requests(const RuleInput& input, Space space) {
  std::map<Location, Buffer> by_line;
  for (const AllocationId id : input.lifetimes.requests) {
    const Allocation& request = input.footprint.allocations[id];
    if (request.space != space) continue;
    const Range range = request.bytes.range();
    const ByteBounds bytes{Bytes(range.low),
                           range.single() ? std::optional(Bytes(range.high)) : std::nullopt};
    Buffer& kept = by_line[input.footprint.sites[request.site].where];
    if (bytes.min >= kept.bytes.min) kept = {request.site, space, 1, 1, bytes};
  }
  std::vector<Buffer> buffers = values_in(by_line);
  std::ranges::sort(buffers, std::greater(),
                    [](const Buffer& each) { return std::pair(each.bytes.min, each.site); });
  return buffers;
}

void add_buffers(const RuleInput& input, std::span<const Buffer> buffers, std::string_view verb,
                 std::vector<Related>& related) {
  for (const Buffer& buffer : buffers) {
    const Site& site = input.footprint.sites[buffer.site];
    related.push_back({site.where, fmt::format("{} {} {}",
                                               site.owner.empty() ? subject(site, input.footprint)
                                                                  : "`" + site.owner + "`",
                                               verb, to_string(buffer.bytes))});
  }
}

void add_path(const Site& site, std::vector<Related>& related) {
  for (const Frame& frame : site.path) {
    if (frame.where == site.where) continue;
    related.push_back({frame.where, fmt::format("on the way, in `{}`", frame.function)});
  }
}

Finding about_site(const Site& site, Finding finding) {
  finding.where = site.where;
  finding.names = names_of(site);
  add_path(site, finding.related);
  return finding;
}

void point_at_largest(const RuleInput& input, std::span<const Buffer> buffers, Finding& finding) {
  if (buffers.empty()) return;
  const Site& largest = input.footprint.sites[buffers.front().site];
  finding.where = largest.where;
  finding.label = fmt::format("{} is the largest", subject(largest, input.footprint));
  add_buffers(input, buffers, "holds", finding.related);
  add_path(largest, finding.related);
}

Need need_of(const ByteBounds& bounds, Bytes limit, bool open_ended) {
  if (bounds.exact()) return {bounds.min, to_string(bounds.min)};
  if (bounds.min > limit || open_ended || !bounds.max)
    return {bounds.min, "at least " + to_string(bounds.min)};
  return {*bounds.max, "up to " + to_string(*bounds.max)};
}

}  // namespace vramfit
