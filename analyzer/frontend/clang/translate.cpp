#include "analyzer/frontend/clang/translate.h"

#include "analyzer/frontend/clang/parse.h"
#include "analyzer/frontend/clang/precompiled_headers.h"

namespace vramfit {
namespace {

/// Each round removes the errors that the last one uncovered, and reads every header again. So a
/// file with large headers gets few rounds.
unsigned most_rounds(std::uint64_t header_bytes) {
  constexpr std::uint64_t most_bytes_read = 24 << 20;
  return std::clamp<std::uint64_t>(most_bytes_read / (header_bytes + 1), 2, 40);
}

constexpr unsigned most_adaptations = 8;

TaskResult compile_with_repairs(const Compilation& compilation) {
  Repairs repairs;
  for (unsigned adaptations = 0;;) {
    Attempt attempt = parse(compilation, repairs);
    if (attempt.bitcode && !(attempt.is_empty && !repairs.omissions.empty()))
      return {true, std::move(*attempt.bitcode)};
    adaptations += attempt.next == Attempt::Next::Adapted;
    repairs.rounds += attempt.next == Attempt::Next::Repaired;
    const unsigned limit = most_rounds(attempt.header_bytes);
    if (attempt.next == Attempt::Next::None || adaptations > most_adaptations ||
        repairs.rounds > limit) {
      return {false, repairs.first_error.empty() ? attempt.error : repairs.first_error};
    }
    repairs.drops_bodies |= repairs.rounds > 0 && repairs.rounds + 2 >= limit;
  }
}

TaskResult compile_with_headers(const Source& source, const Compilation& plain,
                                const Workshop& workshop) {
  PrecompiledHeaders headers(source, workshop.environment, *workshop.headers, workshop.files);
  const Compilation base = headers.with_prelude(plain);
  if (const auto quick = headers.with_preamble(base, workshop.builds_preambles)) {
    TaskResult result = compile_with_repairs(*quick);
    if (result.succeeded) return result;
  }
  return compile_with_repairs(base);
}

}  // namespace

Translation translate(const Source& source, DevicePass pass, const Workshop& workshop) {
  const ClangCommand command = make_command(source, pass, workshop.files);
  if (!command.invocation) return {{false, command.error}, {}};
  const Compilation plain{command.invocation, new RecordingFileSystem(workshop.files), &source,
                          source.text, pass};
  const TaskResult result = workshop.headers ? compile_with_headers(source, plain, workshop)
                                             : compile_with_repairs(plain);
  return {result, plain.files->dependencies()};
}

}  // namespace vramfit
