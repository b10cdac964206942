#pragma once

#include "analyzer/exec/interpreter/machine.h"

namespace vramfit {

/// A place that reads more numbers than this reads data, and not settings.
inline constexpr std::size_t max_inputs_at_one_place = 4;

/// The value of `input` in this execution: the number it was fixed at, or its symbol. `open` is the
/// symbol's range where the input need not be given.
Expr read_input(Machine& machine, const Facts& facts, KnownInput input, SiteId site, CauseId cause,
                Range open);
/// Records that a run with these facts reads the input with this key too.
void note_reading(Machine& machine, const Facts& facts, std::uint64_t key);
/// Whether the environment variable that `origin` names is set, where the choices decide it.
std::optional<bool> is_variable_set(const Machine& machine, std::string_view origin);
/// Whether `cause` is the command line as a whole, and not one number on it.
bool is_command_line(const Cause& cause);
/// Whether the loop at `header` is known to go through a command line that is not given.
bool is_option_loop(const Machine& machine, const Block& header);

}  // namespace vramfit
