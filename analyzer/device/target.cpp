#include "analyzer/device/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "analyzer/support/input_error.h"
#include "analyzer/support/strings.h"
#include "embedded/capabilities.h"
#include "embedded/devices.h"

namespace vramfit {
namespace {

using nlohmann::json;

constexpr int profile_schema = 1;
constexpr std::array<std::string_view, 5> origin_names{"measured", "documented", "reported",
                                                       "configured", "estimated"};

const json& field(const json& object, const std::string& key) {
  if (!object.contains(key)) throw InputError(fmt::format("`{}` is missing", key));
  return object.at(key);
}

json section(const json& profile, const std::string& key) {
  json value = profile.value(key, json::object());
  if (!value.is_object()) throw InputError(fmt::format("`{}` must be an object", key));
  return value;
}

std::string text_field(const json& object, const std::string& key) {
  const json& value = field(object, key);
  if (!value.is_string()) throw InputError(fmt::format("`{}` must be a string", key));
  return value;
}

Bytes read_bytes(const json& value, std::string_view key) {
  std::optional<Bytes> bytes;
  if (value.is_number_unsigned()) bytes = Bytes(value.get<std::uint64_t>());
  if (value.is_string()) bytes = parse_bytes(value.get<std::string>());
  if (!bytes || bytes->count() > INT64_MAX) {
    throw InputError(
        fmt::format("`{}` must be a number of bytes or a size such as \"24GiB\"", key));
  }
  return *bytes;
}

Figure read_figure(const json& profile, const std::string& key) {
  const json& value = field(profile, key);
  if (!value.is_object()) throw InputError(fmt::format("`{}` must be an object with `bytes`", key));
  const json& typical = field(value, "bytes");
  Figure figure{read_bytes(typical, key + ".bytes"),
                read_bytes(value.value("low", typical), key + ".low"),
                read_bytes(value.value("high", typical), key + ".high")};
  if (figure.low > figure.bytes || figure.bytes > figure.high) {
    throw InputError(fmt::format("`{}.bytes` must lie between `low` and `high`", key));
  }
  if (!value.contains("origin")) return figure;
  const auto* name = std::ranges::find(origin_names, lower_case(text_field(value, "origin")));
  if (name == origin_names.end()) {
    throw InputError(
        fmt::format("`{}.origin` must be one of {}", key, fmt::join(origin_names, ", ")));
  }
  figure.origin = static_cast<Origin>(name - origin_names.begin());
  return figure;
}

/// Keeps what `device` already has, so the most specific source comes first.
void add_properties(const json& holder, DeviceProfile& device) {
  const json properties = section(holder, "properties");
  for (const auto& [name, value] : properties.items()) {
    const json elements = value.is_array() ? value : json::array({value});
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (!elements[i].is_number_integer()) {
        throw InputError(fmt::format("the property `{}` must hold whole numbers", name));
      }
      device.properties.emplace(value.is_array() ? fmt::format("{}[{}]", name, i) : name,
                                elements[i].get<std::int64_t>());
    }
  }
}

/// A capability that is newer than the table adds nothing: its properties stay unknown.
void add_capability(const json& capabilities, DeviceProfile& device) {
  if (!device.properties.contains("major") || !device.properties.contains("minor")) return;
  std::string name = fmt::format("{}.{}", device.properties["major"], device.properties["minor"]);
  for (; capabilities.contains(name); name = capabilities[name].value("extends", "")) {
    add_properties(capabilities[name], device);
  }
}

/// An H100's context is a 1 KiB stack for each resident thread, and about 263 MiB more.
Figure estimated_context(const DeviceProfile& device) {
  const auto property = [&](const char* name, std::int64_t fallback) {
    const auto found = device.properties.find(name);
    return std::clamp<Integer>(found == device.properties.end() ? fallback : found->second, 0, mib);
  };
  const Integer threads =
      property("multiProcessorCount", 132) * property("maxThreadsPerMultiProcessor", 2048);
  const Integer typical = 263 * mib + threads * kib;
  return {Bytes(typical), Bytes(typical / 4), Bytes(typical * 2), Origin::Estimated};
}

/// NVIDIA allows one buffer a quarter of the card. Its drivers for Fermi and Kepler have 32 address
/// bits, of which a process was reported to get 3 to 4 GiB.
OpenClLimits opencl_limits(const json& profile, const DeviceProfile& device) {
  const auto quarter = [](Bytes bytes) { return Bytes(bytes.count() / 4); };
  const Figure& memory = device.memory;
  OpenClLimits limits{
      {quarter(memory.bytes), quarter(memory.low), quarter(memory.high), Origin::Reported}};
  if (const auto major = device.properties.find("major");
      major != device.properties.end() && major->second <= 3) {
    limits.address_space = {Bytes(4 * gib), Bytes(3 * gib), Bytes(4 * gib), Origin::Reported};
  }
  const json given = section(profile, "opencl");
  if (given.contains("largest_buffer"))
    limits.largest_buffer = read_figure(given, "largest_buffer");
  if (given.contains("address_space")) {
    limits.address_space = given["address_space"].is_null()
                               ? std::nullopt
                               : std::optional(read_figure(given, "address_space"));
  }
  return limits;
}

Granularity read_granularity(const json& given) {
  const auto read = [&](const std::string& key, Integer usual) -> Integer {
    if (!given.contains(key)) return usual;
    const std::uint64_t bytes = read_bytes(given[key], "granularity." + key).count();
    if (std::has_single_bit(bytes) && bytes <= gib) return bytes;
    throw InputError(fmt::format("`granularity.{}` must be a power of two up to 1 GiB", key));
  };
  Granularity card;
  card.page = read("page", card.page);
  card.alignment = read("alignment", card.alignment);
  card.largest_packed = read("largest_packed", card.page / 2);
  card.pitch = read("pitch", card.pitch);
  card.pool_step = read("pool_step", card.pool_step);
  if (std::max(card.alignment, card.largest_packed) > card.page)
    throw InputError("`granularity.page` must be no less than `alignment` and `largest_packed`");
  return card;
}

HeapProfile read_heap(const json& given) {
  HeapProfile heap;
  if (given.contains("clamp")) heap.clamp = read_bytes(given["clamp"], "heap.clamp").count();
  for (const json& row : given.value("blocks", json::array())) {
    const Bytes bytes = read_bytes(field(row, "bytes"), "heap.blocks.bytes");
    const Bytes granted = read_bytes(field(row, "granted"), "heap.blocks.granted");
    if (bytes == Bytes() || granted == Bytes())
      throw InputError("`heap.blocks` must hold numbers above zero");
    heap.blocks[bytes.count()] = granted.count();
  }
  return heap;
}

DeviceProfile read_profile(const json& profile, const json& capabilities) {
  if (field(profile, "schema") != profile_schema) {
    throw InputError(fmt::format("this version reads `schema` {} only", profile_schema));
  }
  DeviceProfile device;
  device.name = text_field(profile, "name");
  device.product = profile.contains("product") ? text_field(profile, "product") : device.name;
  device.memory = read_figure(profile, "memory");
  if (device.memory.low == Bytes()) throw InputError("`memory` must be above zero");
  device.properties["totalGlobalMem"] = static_cast<std::int64_t>(device.memory.bytes.count());
  add_properties(profile, device);
  add_capability(capabilities, device);
  device.context =
      profile.contains("context") ? read_figure(profile, "context") : estimated_context(device);
  device.opencl = opencl_limits(profile, device);
  device.granularity = read_granularity(section(profile, "granularity"));
  device.heap = read_heap(section(profile, "heap"));
  if (profile.contains("pinned_limit")) device.pinned_limit = read_figure(profile, "pinned_limit");
  return device;
}

json read_capabilities() { return json::parse(embedded::capabilities().front().content); }

DeviceProfile load_file(const std::string& path) {
  std::string text(static_cast<std::size_t>(mib) + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot read the device profile '{}'", path));
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  if (text.size() > mib) {
    throw InputError(fmt::format("'{}' is not a device profile: it is larger than 1 MiB", path));
  }
  return parse_device(text, path);
}

}  // namespace

std::string_view to_string(Origin origin) { return origin_names.at(static_cast<unsigned>(origin)); }

std::string_view to_string(Os os) {
  return std::array{"linux", "windows", "wsl"}.at(static_cast<unsigned>(os));
}

std::vector<DeviceProfile> known_devices() {
  const json capabilities = read_capabilities();
  std::vector<DeviceProfile> devices;
  for (const embedded::File& file : embedded::devices()) {
    devices.push_back(read_profile(json::parse(file.content), capabilities));
  }
  std::ranges::sort(devices, {},
                    [](const auto& each) { return std::tie(each.memory.bytes, each.name); });
  return devices;
}

DeviceProfile load_device(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const DeviceProfile& device : known_devices()) {
    if (device.name == lower_case(name_or_path)) return device;
    names.push_back(device.name);
  }
  std::error_code ignored;
  if (std::filesystem::is_regular_file(name_or_path, ignored)) return load_file(name_or_path);
  throw InputError(fmt::format("unknown device '{}': give a profile file or one of {}",
                               name_or_path, fmt::join(names, ", ")));
}

DeviceProfile parse_device(std::string_view text, std::string_view source) {
  // Copying a value recurses, so a file of nested brackets must not get that far.
  const auto shallow = [](int depth, json::parse_event_t, json&) {
    if (depth > 8) throw InputError("it is nested too deeply");
    return true;
  };
  try {
    return read_profile(json::parse(text, shallow), read_capabilities());
  } catch (const json::parse_error& error) {
    throw InputError(
        fmt::format("'{}' is not a device profile: invalid JSON at byte {}", source, error.byte));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("'{}' is not a device profile: {}", source, error.what()));
  }
}

}  // namespace vramfit
