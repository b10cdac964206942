#include "analyzer/models/libraries/mpi_ranks.h"

#include <algorithm>
#include <array>

#include "analyzer/exec/interpreter/surroundings.h"

namespace vramfit::models {
namespace {

/// Programs take their memory early, and each event costs room.
constexpr Integer most_collectives = 4096;

// Of Open MPI, MVAPICH, MPICH and Intel MPI, PMIx, Slurm, Cray PALS, Flux and jsrun.
constexpr std::array rank_variables = std::to_array<std::string_view>(
    {"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID",
     "PALS_RANKID", "FLUX_TASK_RANK", "JSM_NAMESPACE_RANK"});
constexpr std::array local_rank_variables = std::to_array<std::string_view>(
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
     "MPI_LOCALRANKID", "SLURM_LOCALID", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID",
     "JSM_NAMESPACE_LOCAL_RANK"});
constexpr std::array world_size_variables = std::to_array<std::string_view>(
    {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS", "SLURM_NPROCS",
     "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE"});
constexpr std::array local_size_variables = std::to_array<std::string_view>(
    {"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
     "PALS_LOCAL_SIZE", "JSM_NAMESPACE_LOCAL_SIZE"});

Expr count_collective(Call& call, std::string_view counter, const Expr& happens) {
  const Value slot = call.variable(counter);
  const Expr count = call.bounded(load_size(call, slot));
  if (happens != Expr(0)) call.store_integer(slot, count + happens, 8);
  return count;
}

/// A formula of the sender's inputs, in terms of this rank's.
Expr with_own_inputs(Call& call, const Expr& formula, const Footprint& sender) {
  return rewrite(formula, [&](const Expr& part) -> std::optional<Expr> {
    if (part.op() != Op::Symbol) return std::nullopt;
    const Input& input = sender.inputs[part.symbol().id];
    const CauseId cause = call.cause_from(sender.causes[part.symbol().cause].kind, input.origin);
    std::vector<Input>& inputs = call.tables().inputs;
    const auto id = static_cast<std::uint32_t>(std::ranges::find(inputs, input.name, &Input::name) -
                                               inputs.begin());
    if (id == inputs.size()) inputs.push_back({input.name, input.origin, call.site({})});
    return Expr({Symbol::Kind::Input, id, cause}, part.range());
  });
}

/// Which of the ranks that the execution stands for this is.
Expr index_in_group(Call& call) {
  const RankChoice& rank = call.surroundings().rank();
  call.tables().process.reads_rank = true;
  if (rank.count == 1) return 0;
  const Range range{0, rank.count - 1};
  return remembered(call, "rank in its group", range, [&] {
    const char* what = "the rank, as the run is too long to follow for each one";
    return call.unknown(call.cause(Cause::Kind::Budget, what), range);
  });
}

bool stands_for_several_machines(Call& call) {
  const RankChoice& rank = call.surroundings().rank();
  return rank.first + Integer{rank.stride} * (rank.count - 1) >=
         first_local_rank(call) + *call.target().ranks;
}

}  // namespace

Expr own_rank(Call& call) {
  const RankChoice& rank = call.surroundings().rank();
  return index_in_group(call) * rank.stride + rank.first;
}

Expr local_rank(Call& call) {
  if (!stands_for_several_machines(call)) return own_rank(call) - first_local_rank(call);
  // The stride then divides the ranks of a machine.
  const RankChoice& rank = call.surroundings().rank();
  const unsigned ranks = *call.target().ranks;
  return mod(index_in_group(call) + rank.first / rank.stride, ranks / rank.stride) * rank.stride +
         rank.first % rank.stride;
}

Integer local_ranks(Call& call) {
  return std::min<Integer>(*call.target().ranks,
                           call.surroundings().rank().world_size - first_local_rank(call));
}

Integer first_local_rank(Call& call) {
  const unsigned first = call.surroundings().rank().first;
  return first - first % *call.target().ranks;
}

Text machine_name(Call& call) {
  if (!stands_for_several_machines(call))
    return {"node" + to_string(first_local_rank(call) / *call.target().ranks)};
  return {"node", false, call.cause_of(call.to_value(own_rank(call), 4)), 8};
}

std::optional<Expr> launcher_value(Call& call, std::string_view name) {
  if (!call.target().ranks) return std::nullopt;
  if (std::ranges::count(rank_variables, name) != 0) return own_rank(call);
  if (std::ranges::count(local_rank_variables, name) != 0) return local_rank(call);
  if (std::ranges::count(local_size_variables, name) != 0) return Expr(local_ranks(call));
  if (std::ranges::count(world_size_variables, name) == 0) return std::nullopt;
  return Expr(call.surroundings().rank().world_size);
}

void note_barrier(Call& call, const Expr& happens) {
  const Expr count = count_collective(call, "barriers", happens);
  const Integer least = count.range().low;
  if (happens != Expr(1) || least >= most_collectives || count.mentions(Symbol::Kind::Unknown) ||
      count.mentions(Symbol::Kind::Input))
    return;
  // In a summarised loop, the first iteration stands for all.
  when(call, equal(count, least),
       [&] { call.gpu().record(Barrier{static_cast<std::uint32_t>(least + 1)}); });
}

Expr count_exchange(Call& call, const Expr& happens) {
  return count_collective(call, "exchanges", happens);
}

std::optional<Expr> element_of(Call& call, Value value, unsigned bytes) {
  if (!value.is_known() && (!value.is(Value::Kind::Formula) || bytes == 1)) return std::nullopt;
  Expr number = call.to_expr(value, bytes, true);
  if (number.mentions(Symbol::Kind::Unknown) || number.mentions(Symbol::Kind::Iteration))
    return std::nullopt;
  return number;
}

Message::Elements read_elements(Call& call, Value buffer, Integer count, unsigned bytes) {
  Message::Elements elements;
  for (Integer index = 0; index < count; ++index)
    elements.push_back(element_of(call, call.load(at(call, buffer, index * bytes), bytes), bytes));
  return elements;
}

// Several paths may get here, and a message keeps what they agree on.
void send(Call& call, const Expr& exchange, Message::Elements elements, unsigned bytes) {
  const SiteId site = call.site({});
  std::map<Integer, Message>& sent = call.tables().process.sent;
  const std::optional<Integer> number = exchange.constant();
  if (!number) {
    for (auto& [each, message] : sent) {
      if (message.site == site && exchange.range().contains(each)) message.elements.clear();
    }
    return;
  }
  if (*number >= most_collectives) return;
  Message& kept = sent.try_emplace(*number, Message{site, bytes, elements}).first->second;
  if (kept.element_bytes != bytes || kept.elements.size() != elements.size()) kept.elements.clear();
  for (std::size_t index = 0; index < kept.elements.size(); ++index) {
    if (kept.elements[index] != elements[index]) kept.elements[index].reset();
  }
}

Message::Elements received(Call& call, const Expr& exchange, Integer sender, Integer count,
                           unsigned bytes) {
  Message::Elements elements(static_cast<std::size_t>(count));
  const std::vector<const Footprint*>& peers = call.surroundings().rank().peers;
  if (!exchange.constant() || sender < 0 || sender >= static_cast<Integer>(peers.size()))
    return elements;
  if (const Footprint* peer = peers[sender]) {
    const auto found = peer->process.sent.find(exchange.number());
    if (found != peer->process.sent.end() && found->second.element_bytes == bytes &&
        found->second.elements.size() == elements.size())
      elements = found->second.elements;
    for (std::optional<Expr>& element : elements) {
      if (element) element = with_own_inputs(call, *element, *peer);
    }
  }
  // Only a later rank can have more to say in another round.
  if (sender > call.surroundings().rank().first &&
      std::ranges::count(elements, std::optional<Expr>()) != 0)
    call.tables().process.misses_message = true;
  return elements;
}

}  // namespace vramfit::models
