#include "analyzer/frontend/clang/translate.h"

#include "analyzer/frontend/clang/parse.h"
#include "analyzer/frontend/clang/precompiled_headers.h"

namespace vramfit {
namespace {

using Level = Libraries::Level;

/// Each round removes the errors that the last one uncovered, and reads every header again. So a
/// file with large headers gets few rounds.
unsigned most_rounds(std::uint64_t header_bytes) {
  constexpr std::uint64_t most_bytes_read = 24 << 20;
  return std::clamp<std::uint64_t>(most_bytes_read / (header_bytes + 1), 2, 40);
}

constexpr unsigned most_adaptations = 8;
/// What instantiating its precompiled templates costs a round, in bytes of headers.
constexpr std::uint64_t thrust_bytes = 4 << 20;

/// Whether an error may come from a header that the prelude has and the file does not include. A
/// file with streams has their macros anyway, so only a name can be in the way.
bool may_blame_prelude(const Attempt& attempt, const Libraries& libraries) {
  return !libraries.empty() && attempt.next != Attempt::Next::Adapted &&
         (attempt.has_name_clash || (libraries.level == Level::Standard && !attempt.lacks_headers));
}

TaskResult compile_with_repairs(const Compilation& compilation, const Libraries& libraries = {}) {
  Repairs repairs;
  for (unsigned adaptations = 0;;) {
    Attempt attempt = parse(compilation, repairs);
    if (attempt.bitcode && !(attempt.is_empty && !repairs.omissions.empty()))
      return {true, std::move(*attempt.bitcode)};
    if (repairs.rounds == 0 && may_blame_prelude(attempt, libraries)) return {false, attempt.error};
    adaptations += attempt.next == Attempt::Next::Adapted;
    repairs.rounds += attempt.next == Attempt::Next::Repaired;
    const unsigned limit =
        most_rounds(attempt.header_bytes + (libraries.level == Level::Thrust ? thrust_bytes : 0));
    if (attempt.next == Attempt::Next::None || adaptations > most_adaptations ||
        repairs.rounds > limit) {
      return {false, repairs.first_error.empty() ? attempt.error : repairs.first_error};
    }
    repairs.drops_bodies |= repairs.rounds > 0 && repairs.rounds + 2 >= limit;
  }
}

TaskResult compile_with_headers(const Compilation& plain, const Workshop& workshop,
                                const Libraries& libraries) {
  PrecompiledHeaders headers(*plain.source, workshop.environment, *workshop.headers,
                             workshop.files);
  const std::optional<Compilation> base = headers.with_prelude(plain, libraries);
  if (!base && !libraries.empty()) return {false, ""};
  if (const auto quick = headers.with_preamble(base.value_or(plain), workshop.builds_preambles)) {
    TaskResult result = compile_with_repairs(*quick);
    if (result.succeeded) return result;
  }
  return compile_with_repairs(base.value_or(plain), libraries);
}

}  // namespace

Translation translate(const Source& source, DevicePass pass, const Workshop& workshop) {
  const ClangCommand command = make_command(source, pass, workshop.files);
  if (!command.invocation) return {{false, command.error}, {}};
  Libraries libraries = workshop.headers && !source.flags.for_windows
                            ? IncludeScanner(workshop.files).libraries_of(source)
                            : Libraries{};
  for (;; libraries = {}) {
    const Compilation plain{command.invocation, new RecordingFileSystem(workshop.files), &source,
                            source.text, pass};
    const TaskResult result = workshop.headers ? compile_with_headers(plain, workshop, libraries)
                                               : compile_with_repairs(plain);
    if (result.succeeded || libraries.empty()) return {result, plain.files->dependencies()};
  }
}

}  // namespace vramfit
