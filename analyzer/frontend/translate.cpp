#include "analyzer/frontend/translate.h"

#include "analyzer/frontend/parse.h"
#include "analyzer/frontend/precompiled_headers.h"

namespace vramfit {
namespace {

/// Each round removes the errors that the last one uncovered.
constexpr unsigned round_limit = 40;

TaskResult compile_with_repairs(const Compilation& compilation) {
  Repairs repairs;
  std::string error;
  for (unsigned round = 0; round < round_limit; ++round) {
    Attempt attempt = parse(compilation, repairs);
    if (attempt.bitcode && attempt.is_empty && !repairs.omissions.empty()) break;
    if (attempt.bitcode) return {true, std::move(*attempt.bitcode)};
    if (round == 0 || !attempt.repaired) error = attempt.first_error;
    if (!attempt.repaired) break;
  }
  return {false, error};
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
  Compilation plain{command.invocation, new RecordingFileSystem(workshop.files), source.text, pass};
  plain.narrows_long = source.flags.for_windows;
  const TaskResult result = workshop.headers ? compile_with_headers(source, plain, workshop)
                                             : compile_with_repairs(plain);
  return {result, plain.files->dependencies()};
}

}  // namespace vramfit
