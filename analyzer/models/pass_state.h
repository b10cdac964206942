#pragma once

#include <map>
#include <memory>
#include <set>

#include "analyzer/exec/call.h"
#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/libc/disk.h"

namespace vramfit::models {

class Generators;

/// What the models keep for one pass. All paths share it, so nothing in it may depend on the path.
struct PassState final : ModelState {
  Disk disk;
  std::shared_ptr<Generators> generators;
  /// The threads under which streams run host functions, with their GPUs.
  std::vector<std::pair<std::uint32_t, std::optional<unsigned>>> stream_threads;
  /// The streams on which a kernel has used the device heap, with their GPUs.
  std::map<ObjectId, unsigned> heap_streams;
  std::vector<Value> fft_plans;
  std::optional<bool> may_change_environment;
  /// By the numbers of their paths, where zero is any: the files that were opened for writing, and
  /// the shared mappings that are taken to stay as they are.
  std::set<std::uint64_t> written_files;
  std::vector<std::pair<std::uint64_t, Value>> mapped_inputs;
  /// What a process has first written to a pipe, as far as it is known.
  struct Message {
    Value writer;
    std::string bytes;
    std::optional<Value> reader{};
  };
  std::map<std::uint64_t, Message> pipes;  ///< By the descriptor that is read.
  /// The texts of OpenCL programs, and what building them gave. Records hold one more than an
  /// index.
  std::vector<std::string> opencl_sources;
  std::vector<const OpenClProgram*> opencl_builds;

  static PassState& of(Call& call) {
    std::unique_ptr<ModelState>& state = call.surroundings().model_state;
    if (!state) state = std::make_unique<PassState>();
    return static_cast<PassState&>(*state);
  }
};

}  // namespace vramfit::models
