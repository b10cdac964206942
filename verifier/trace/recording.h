#pragma once

#include "analyzer/support/child.h"
#include "verifier/replay/prediction.h"

namespace vramfit::verifier {

/// The requests for one kind of memory that came from one call stack.
struct Caller {
  /// The program's own frames, innermost first. They have lines where it was built with `-g`.
  std::vector<Frame> frames;
  std::string library;  ///< Empty for the program's own requests.
  plan::Memory memory = plan::Memory::Device;
  std::uint64_t count = 0;  ///< Refusals included, as in the three sizes.
  std::uint64_t refused = 0;
  Bytes smallest;
  Bytes largest;
  Bytes sum;
};

/// What a traced program requested. Of several processes, that is the one with the highest peak.
struct Recording {
  std::string product;
  std::vector<std::string> command;
  Ending ending;
  unsigned processes = 0;       ///< That used CUDA.
  std::vector<Caller> callers;  ///< In the order of their first request.
  /// By `Peak`. Of several GPUs, the fullest's.
  std::array<Bytes, peak_names.size()> peaks;
  Bytes total;        ///< The most that the card showed, looked at around requests and releases.
  Bytes unrequested;  ///< The most of that beside the context and the program's own requests.
  Bytes others;       ///< What other processes held of the card at the start.
  /// A block's site indexes `callers`. Both are empty where the run was too long to keep.
  std::vector<plan::Block> blocks;
  std::vector<plan::Step> steps;
};

/// Reads what `trace --format json` wrote. Throws `InputError`.
Recording read_recording(const std::filesystem::path& file);

}  // namespace vramfit::verifier
