#pragma once

// What the models know of the ranks of a target that gives their number. Collective calls over all
// of the machine's ranks happen in the same order in each, so their count matches them up.

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/support.h"

namespace vramfit::models {

/// In the world. Each machine runs the next ranks, as many as the target has.
Expr own_rank(Call& call);
/// On its machine.
Expr local_rank(Call& call);
/// How many ranks its machine has. The last may have fewer than the others.
Integer local_ranks(Call& call);
/// The world's number for the first of those. Of the first machine, if the run stands for several.
Integer first_local_rank(Call& call);
Text machine_name(Call& call);
/// The value that launchers give the variable, if it is one of theirs and the target has ranks.
std::optional<Expr> launcher_value(Call& call, std::string_view name);

/// No rank leaves this call before all have entered it. `happens` is 1 where that is sure.
void note_barrier(Call& call, const Expr& happens);
/// The number of this call among those that carry messages. `happens` is as above.
Expr count_exchange(Call& call, const Expr& happens);

std::optional<Expr> element_of(Call& call, Value value, unsigned bytes);
Message::Elements read_elements(Call& call, Value buffer, Integer count, unsigned bytes);
void send(Call& call, const Expr& exchange, Message::Elements elements, unsigned bytes);
/// Has `count` elements, all unknown where the execution of the world's rank `sender` does not say.
Message::Elements received(Call& call, const Expr& exchange, Integer sender, Integer count,
                           unsigned bytes);

}  // namespace vramfit::models
