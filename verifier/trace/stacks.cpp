#include "verifier/trace/stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "analyzer/support/child.h"
#include "analyzer/support/input_error.h"
#include "analyzer/support/lists.h"
#include "analyzer/support/signatures.h"

namespace vramfit::verifier {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_frames = 16;
constexpr auto libraries =
    std::to_array<std::string_view>({"cublas", "cufft", "cusparse", "cusolver", "curand", "cudnn",
                                     "cutensor", "cudss", "nccl", "nppi", "nvjpeg", "nvshmem"});
constexpr auto system_modules = std::to_array<std::string_view>(
    {"libvramfit-trace", "libcupti", "libcuda.", "libcudart", "libc.", "libstdc++", "libgomp",
     "libomp", "libpthread", "ld-linux"});
constexpr auto system_functions = std::to_array<std::string_view>(
    {"libcudart_", "__cudart", "_start", "thrust::", "cub::", "cuda::", "std::", "__gnu_cxx::"});

bool starts_with_any(std::string_view text, const auto& prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

std::string file_name(const std::string& path) { return fs::path(path).filename(); }

/// By the name of a shared library, or of an API function that was linked in: `cublasCreate_v2`.
std::string library_of(const std::string& module, std::string_view function) {
  for (const std::string_view library : libraries) {
    const bool is_api = function.starts_with(library) && function.size() > library.size() &&
                        std::isupper(function[library.size()]) != 0 && !function.ends_with(')');
    if (is_api || file_name(module).starts_with(fmt::format("lib{}", library)))
      return std::string(library);
  }
  return "";
}

/// Without its result, its parameters and its template arguments.
std::string short_name(std::string_view signature) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string name(without_parameters(without_template_arguments(signature)));
  for (std::size_t at = 0; (at = name.find(unnamed)) != std::string::npos;)
    name.erase(at, unnamed.size());
  name.resize(std::min(name.find('('), name.size()));
  return name.substr(name.rfind(' ') + 1);
}

Location location_in(const std::string& line) {
  const std::size_t colon = line.rfind(':');
  const auto number = static_cast<unsigned>(std::strtoul(line.c_str() + colon + 1, nullptr, 10));
  if (colon == std::string::npos || number == 0) return {};
  const fs::path path = fs::path(line.substr(0, colon)).lexically_normal();
  const fs::path near = path.lexically_relative(fs::current_path());
  return {near.empty() || *near.begin() == ".." ? path : near, number};
}

using Names = std::map<ReturnAddress, std::vector<Frame>>;

void look_up(const std::string& module, const std::set<std::uint64_t>& offsets, Names& names) {
  const ScratchFolder folder;
  std::string questions;
  // The call is the instruction before the one that it returns to.
  for (const std::uint64_t offset : offsets) questions += fmt::format("{:#x}\n", offset - 1);
  const Invocation lookup{.words = {"addr2line", "-aCfi", "-e", module},
                          .input = folder.write("in", questions),
                          .output = folder.write("out", "")};
  try {
    run_program(lookup, std::chrono::seconds(60));
  } catch (const InputError&) {
    return;  // Offsets still tell the sites apart.
  }
  std::ifstream answers(lookup.output);
  std::uint64_t offset = 0;
  for (std::string line, place; std::getline(answers, line);) {
    if (line.starts_with("0x")) {
      offset = std::stoull(line, nullptr, 16) + 1;
    } else if (std::getline(answers, place) && line != "??") {
      names[{module, offset}].push_back({location_in(place), line});
    }
  }
}

bool is_system(const Frame& frame, const std::string& name) {
  const std::string& file = frame.where.file;
  const bool is_runtime =
      name.starts_with("cuda") && (file.empty() || file_name(file) == "cuda_runtime.h");
  return is_runtime || starts_with_any(name, system_functions) ||
         file.starts_with("/usr/include/") || file.find("/include/cccl/") != std::string::npos;
}

Owner owner_of(const CallStack& stack, const Names& names) {
  Owner owner;
  for (const ReturnAddress& address : stack) {
    const std::string module = file_name(address.module);
    if (starts_with_any(module, system_modules)) continue;
    const auto known = names.find(address);
    const std::vector<Frame> bare{{{}, fmt::format("{}+{:#x}", module, address.offset)}};
    for (const Frame& frame : known != names.end() ? known->second : bare) {
      if (const std::string library = library_of(module, frame.function); !library.empty()) {
        owner = {{}, library};
      } else if (const std::string name = short_name(frame.function); !is_system(frame, name)) {
        owner.frames.push_back({frame.where, name});
      }
    }
  }
  owner.frames.resize(std::min(owner.frames.size(), most_frames));
  return owner;
}

}  // namespace

std::vector<Owner> owners_of(const std::vector<CallStack>& stacks) {
  std::map<std::string, std::set<std::uint64_t>> offsets;
  for (const CallStack& stack : stacks) {
    for (const auto& [module, offset] : stack) {
      if (!starts_with_any(file_name(module), system_modules) && library_of(module, "").empty())
        offsets[module].insert(offset);
    }
  }
  Names names;
  for (const auto& [module, own] : offsets) look_up(module, own, names);
  return mapped(stacks, [&](const CallStack& stack) { return owner_of(stack, names); });
}

}  // namespace vramfit::verifier
