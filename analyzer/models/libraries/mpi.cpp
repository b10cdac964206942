// MPI. Unless the target gives its ranks, the analysis follows one, which may be any, and knows
// nothing of what the others send.

#include <algorithm>
#include <string>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/libraries/mpi_ranks.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer most_ranks = most_world_ranks;
/// Longer messages hold data, and not settings.
constexpr Integer most_message_bytes = 1024;

// MPICH and the built-in mpi.h spell handles as numbers, and Open MPI as addresses of variables.
constexpr std::uint64_t numbered_world = 0x44000000;
constexpr std::uint64_t numbered_types = 0x4c;
constexpr std::uint64_t numbered_float = 0x4c00040a;
constexpr std::uint64_t numbered_double = 0x4c00080b;

// The handles that the models make: the machine's ranks in the world's order, the same in another
// order, and a part of them, with its size and this rank in its low bits.
constexpr std::uint64_t machine_in_order = 0x85000000;
constexpr std::uint64_t machine_reordered = 0x85000001;
constexpr std::uint64_t part_of_machine = 0x84;
constexpr unsigned rank_bits = 12;

constexpr std::pair<std::string_view, Integer> named_types[] = {
    {"char", 1},          {"signed_char", 1},
    {"unsigned_char", 1}, {"byte", 1},
    {"short", 2},         {"unsigned_short", 2},
    {"int", 4},           {"unsigned", 4},
    {"int32_t", 4},       {"uint32_t", 4},
    {"long", 8},          {"unsigned_long", 8},
    {"long_long_int", 8}, {"unsigned_long_long", 8},
    {"int64_t", 8},       {"uint64_t", 8},
    {"float", 4},         {"double", 8}};

bool is_variable(Call& call, Value handle, std::string_view name) {
  return call.global("ompi_mpi_" + std::string(name)) == handle;
}

bool is_world(Call& call, Value communicator) {
  return communicator == Value::known(numbered_world) ||
         is_variable(call, communicator, "comm_world");
}

Integer handle_bytes(Call& call) { return call.global("ompi_mpi_comm_world") ? 8 : 4; }
Integer status_bytes(Call& call) { return 16 + handle_bytes(call); }

/// Empty for a type that the program made, whose parts may lie anywhere.
std::optional<Integer> type_bytes(Call& call, Value type) {
  if (type.is_known() && type.bits() >> 24 == numbered_types) return type.bits() >> 8 & 0xff;
  for (const auto& [name, bytes] : named_types) {
    if (is_variable(call, type, name)) return bytes;
  }
  return std::nullopt;
}

bool is_real(Call& call, Value type) {
  return type == Value::known(numbered_float) || type == Value::known(numbered_double) ||
         is_variable(call, type, "float") || is_variable(call, type, "double");
}

void start(Call& call) {
  call.assume(call.target().ranks
                  ? "MPI takes no GPU memory of its own"
                  : "each MPI rank has its GPUs to itself (--ranks adds up those that share one), "
                    "and MPI takes no GPU memory of its own");
  succeed(call);
}

/// An input that is named after `function`, whichever call first needs it.
Expr of_world(Call& call, std::string_view function, Range range) {
  return remembered(call, function, range, [&] {
    return call.input(call.cause(Cause::Kind::Library, function), range, {call.arity(), {}});
  });
}

Expr world_size(Call& call) {
  if (call.target().ranks) return call.surroundings().rank().world_size;
  return of_world(call, world_size_name, {1, most_ranks});
}

Expr world_rank(Call& call) {
  if (call.target().ranks) return own_rank(call);
  const Expr last = world_size(call) - 1;
  return min(of_world(call, "MPI_Comm_rank", {0, most_ranks - 1}), last);
}

/// Whether the machine's ranks follow each other there as they do in the world.
bool keeps_order(Call& call, Value communicator) {
  return is_world(call, communicator) || communicator == Value::known(machine_in_order);
}

/// The world's number for rank 0 of a communicator that keeps the order.
Integer first_member(Call& call, Value communicator) {
  return is_world(call, communicator) ? 0 : first_local_rank(call);
}

/// 1 where the communicator holds all of the machine's ranks, and the target gives them. One whose
/// members are not known counts as 0 in every rank alike, unless the handle itself was lost.
Expr spans_machine(Call& call, Value communicator) {
  if (!call.target().ranks) return 0;
  if (keeps_order(call, communicator) || communicator == Value::known(machine_reordered)) return 1;
  if (communicator.is_known() || communicator.has_object()) return 0;
  const CauseId cause = call.cause_of(communicator);
  return call.tables().causes[cause].kind == Cause::Kind::Library ? Expr(0) : maybe(call, cause);
}

std::optional<Integer> part_field(Value communicator, unsigned shift) {
  if (!communicator.is_known() || communicator.bits() >> 2 * rank_bits != part_of_machine)
    return std::nullopt;
  return communicator.bits() >> shift & ((1U << rank_bits) - 1);
}

Expr size_of_communicator(Call& call, Value communicator) {
  if (is_world(call, communicator)) return world_size(call);
  if (spans_machine(call, communicator) == Expr(1)) return local_ranks(call);
  if (const auto size = part_field(communicator, rank_bits)) return *size;
  const CauseId cause = result_cause(call, Cause::Kind::Library);
  return min(call.input(cause, {1, most_ranks}, {1, {}}), world_size(call));
}

Expr rank_in_communicator(Call& call, Value communicator) {
  if (is_world(call, communicator)) return world_rank(call);
  if (keeps_order(call, communicator)) return local_rank(call);
  if (const auto rank = part_field(communicator, 0)) return *rank;
  const CauseId cause = result_cause(call, Cause::Kind::Library);
  if (!call.target().ranks)
    return min(call.input(cause, {0, most_ranks}, {1, {}}), world_size(call) - 1);
  // An input would be the same in all ranks.
  const bool is_local = communicator == Value::known(machine_reordered);
  return call.unknown(cause, {0, (is_local ? local_ranks(call) : world_size(call).number()) - 1});
}

template <Expr (*answer)(Call&, Value)>
void ask_communicator(Call& call) {
  call.store_integer(call.arg(1), answer(call, call.arg(0)), 4);
  start(call);
}

/// For a call that no rank leaves before all have entered it, since it needs something of each.
void wait_for_ranks(Call& call, Value communicator, const Expr& count = 1) {
  if (!call.target().ranks) return;
  const Expr spans = spans_machine(call, communicator);
  note_barrier(call, spans * less(0, count));
}

void barrier(Call& call) {
  wait_for_ranks(call, call.arg(0));
  succeed(call);
}

// Open MPI and MPICH wait for all ranks here, though the standard does not ask that.
void finalize(Call& call) {
  if (call.target().ranks) call.gpu().record(Barrier{Barrier::last});
  succeed(call);
}

void name_processor(Call& call) {
  if (!call.target().ranks) return query(call);
  const Text name = machine_name(call);
  write_text(call, call.arg(0), name);
  call.store_integer(call.arg(1), length_of(call, name), 4);
  succeed(call);
}

void duplicate(Call& call) {
  call.store(call.arg(1), call.arg(0), call.arg_bytes(0));
  succeed(call);
}

CauseId message(Call& call) {
  return call.cause(Cause::Kind::Library, "what " + quoted_name(call) + " receives");
}

/// `MPI_STATUS_IGNORE` and `MPI_IN_PLACE` are small numbers.
void write(Call& call, Value pointer, const Expr& bytes) {
  if (!pointer.is_known()) overwrite(call, pointer, bytes, message(call));
}

void write_elements(Call& call, Value buffer, const Expr& count, Value type) {
  if (const auto bytes = type_bytes(call, type)) return write(call, buffer, *bytes * max(count, 0));
  // With `MPI_BOTTOM`, a type holds the addresses themselves.
  if (buffer.is_null()) return call.control().give_up(message(call));
  call.clobber(buffer, message(call));
}

enum class Last : std::uint8_t { Nothing, Handle, Status };

template <Last last>
void report(Call& call) {
  if (last != Last::Nothing) {
    write(call, call.arg(call.arity() - 1),
          last == Last::Handle ? handle_bytes(call) : status_bytes(call));
  }
  succeed(call);
}

/// The type follows the count. A program may not look at the buffer until the message is there.
template <unsigned buffer, unsigned count, Last last = Last::Nothing>
void receive(Call& call) {
  write_elements(call, call.arg(buffer), call.integer(count), call.arg(count + 1));
  report<last>(call);
}

/// Receives from every rank, into any part of what follows `buffer`.
template <unsigned buffer, unsigned type>
void gather(Call& call) {
  write_elements(call, call.arg(buffer), call.unknown(message(call), {0, long_max / 256}),
                 call.arg(type));
  succeed(call);
}

void reduce(Call& call) {
  const auto bytes = type_bytes(call, call.arg(3));
  if (!bytes || world_size(call) != Expr(1)) return receive<1, 2>(call);
  if (!call.arg(0).is_known()) call.copy(call.arg(1), call.arg(0), *bytes * call.integer(2));
  succeed(call);
}

void reduce_for_all(Call& call) {
  wait_for_ranks(call, call.arg(5), call.integer(2));
  reduce(call);
}

void send_all_to_all(Call& call) {
  wait_for_ranks(call, call.arg(6), call.integer(4));
  gather<3, 5>(call);
}

/// A message that is short enough to pass on to the other ranks' executions.
struct ShortMessage {
  Integer count = 0;
  unsigned bytes = 0;  ///< Of each element.
};

std::optional<ShortMessage> short_message(Call& call, const Expr& count, Value type) {
  const Integer bytes = type_bytes(call, type).value_or(0);
  const Integer total = count.constant().value_or(0) * bytes;
  if (!call.target().ranks || total <= 0 || total > most_message_bytes) return std::nullopt;
  const unsigned each = bytes == 4 || bytes == 8 ? bytes : 1;
  return ShortMessage{total / each, each};
}

/// Returns whether any of it is known. Where none is, the buffer stays as it was.
bool deliver(Call& call, const Expr& exchange, Integer sender, Value buffer, ShortMessage shape) {
  const Message::Elements elements = received(call, exchange, sender, shape.count, shape.bytes);
  if (std::ranges::none_of(elements, [](const auto& each) { return each.has_value(); }))
    return false;
  write(call, buffer, shape.count * shape.bytes);
  for (std::size_t index = 0; index < elements.size(); ++index) {
    if (elements[index])
      call.store_integer(at(call, buffer, index * shape.bytes), *elements[index], shape.bytes);
  }
  return true;
}

void gather_for_all(Call& call) {
  const Value communicator = call.arg(6);
  wait_for_ranks(call, communicator, call.integer(4));
  const Expr exchange = count_exchange(call, spans_machine(call, communicator));
  const auto shape = short_message(call, call.integer(4), call.arg(5));
  if (!shape || !keeps_order(call, communicator) ||
      !rank_in_communicator(call, communicator).constant())
    return gather<3, 5>(call);
  const Integer bytes = shape->count * shape->bytes;
  const auto slot = [&](Integer rank) { return at(call, call.arg(3), rank * bytes); };
  const Integer own = rank_in_communicator(call, communicator).number();
  const Integer first = first_member(call, communicator);
  // Those of later machines have yet to run.
  const Integer ranks = first_local_rank(call) + local_ranks(call) - first;
  if (!call.arg(0).is_known()) call.copy(slot(own), call.arg(0), bytes);
  send(call, exchange, read_elements(call, slot(own), shape->count, shape->bytes), shape->bytes);
  for (Integer rank = 0; rank < ranks; ++rank) {
    if (rank != own && !deliver(call, exchange, first + rank, slot(rank), *shape))
      write(call, slot(rank), bytes);
  }
  const Expr elsewhere = size_of_communicator(call, communicator) - ranks;
  if (elsewhere != Expr(0)) write(call, slot(ranks), elsewhere * bytes);
  succeed(call);
}

void give_communicator(Call& call, std::uint64_t handle) {
  call.store(call.arg(call.arity() - 1), Value::known(handle), handle_bytes(call));
  succeed(call);
}

void split_by_machine(Call& call) {
  const Integer shared_memory = handle_bytes(call) == 8 ? 0 : 1;
  if (spans_machine(call, call.arg(0)) != Expr(1) || call.integer(1) != Expr(shared_memory))
    return report<Last::Handle>(call);
  const Expr key = call.integer(2);
  const bool in_order = keeps_order(call, call.arg(0)) &&
                        (key == Expr(0) || key == own_rank(call) || key == local_rank(call));
  give_communicator(call, in_order ? machine_in_order : machine_reordered);
}

/// The ranks of one colour form a communicator, in the order of their keys.
void split_by_colour(Call& call) {
  const Expr exchange = count_exchange(call, spans_machine(call, call.arg(0)));
  const Integer ranks = call.target().ranks ? local_ranks(call) : 0;
  if (ranks == 0 || !keeps_order(call, call.arg(0)) || !local_rank(call).constant() ||
      size_of_communicator(call, call.arg(0)) != Expr(ranks))
    return report<Last::Handle>(call);
  const Message::Elements mine{element_of(call, call.arg(1), 4), element_of(call, call.arg(2), 4)};
  send(call, exchange, mine, 4);
  const Integer own = local_rank(call).number();
  std::vector<std::pair<Integer, Integer>> members;
  for (Integer rank = 0; rank < ranks; ++rank) {
    const Message::Elements theirs =
        rank == own ? mine : received(call, exchange, first_local_rank(call) + rank, 2, 4);
    const auto is_number = [](const auto& each) { return each && each->constant(); };
    if (!std::ranges::all_of(theirs, is_number)) return report<Last::Handle>(call);
    if (theirs[0] == mine[0]) members.emplace_back(theirs[1]->number(), rank);
  }
  // `MPI_UNDEFINED` is negative.
  if (mine[0]->number() < 0) return report<Last::Handle>(call);
  const std::pair place(mine[1]->number(), own);
  const auto rank = std::ranges::count_if(members, [&](const auto& each) { return each < place; });
  give_communicator(call, (part_of_machine << rank_bits | members.size()) << rank_bits | rank);
}

/// One integer that the root sends is a setting, such as a size that only the root has read.
void broadcast(Call& call) {
  const bool knows_root = keeps_order(call, call.arg(4));
  const Expr root = call.integer(3);
  const Expr is_root = knows_root ? equal(rank_in_communicator(call, call.arg(4)), root)
                                  : maybe(call, message(call));
  const Integer bytes = type_bytes(call, call.arg(2)).value_or(0);
  const Expr exchange = count_exchange(call, spans_machine(call, call.arg(4)));
  const auto shape = knows_root ? short_message(call, call.integer(1), call.arg(2)) : std::nullopt;
  if (shape && is_root == Expr(1))
    send(call, exchange, read_elements(call, call.arg(0), shape->count, shape->bytes),
         shape->bytes);
  when(call, negate(is_root), [&] {
    if (shape && root.constant() &&
        deliver(call, exchange, first_member(call, call.arg(4)) + root.number(), call.arg(0),
                *shape))
      return;
    if (call.integer(1) != Expr(1) || (bytes != 4 && bytes != 8) || is_real(call, call.arg(2)))
      return receive<0, 1>(call);
    const Range range = Range::of_type(8 * bytes, true);
    call.store_integer(call.arg(0), call.input(message(call), range, {0, {}}), bytes);
  });
  succeed(call);
}

void wait(Call& call) {
  write(call, call.arg(0), handle_bytes(call));
  report<Last::Status>(call);
}

void wait_for_all(Call& call) {
  const Expr count = max(call.integer(0), 0);
  write(call, call.arg(1), count * handle_bytes(call));
  write(call, call.arg(2), count * status_bytes(call));
  succeed(call);
}

/// Its last `count` parameters point to an `int` each.
template <unsigned count>
void report_numbers(Call& call) {
  for (unsigned index = call.arity() - count; index < call.arity(); ++index)
    write(call, call.arg(index), 4);
  succeed(call);
}

void report_flag(Call& call) {
  call.store_integer(call.arg(0), maybe(call, result_cause(call, Cause::Kind::Library)), 4);
  succeed(call);
}

void start_with_threads(Call& call) {
  const CauseId cause = result_cause(call, Cause::Kind::Library);
  call.store_integer(call.arg(3), call.unknown(cause, {0, 3}), 4);
  start(call);
}

void read_clock(Call& call) {
  call.give(Value::unknown(result_cause(call, Cause::Kind::Environment)));
}

void abort_all(Call& call) { call.control().exit(call.integer(1)); }

// Windows, persistent requests, callbacks and new processes have no models.
constexpr Row rows[] = {
    {"MPI_Init", 0, start},
    {"MPI_Init_thread", 4, start_with_threads},
    {"MPI_Initialized|MPI_Finalized|MPI_Is_thread_main", 1, report_flag},
    {"MPI_Finalize", 0, finalize},
    {"MPI_Barrier", 1, barrier},
    {"MPI_Get_processor_name", 1, name_processor},
    {"MPI_Send|MPI_Ssend|MPI_Rsend|MPI_Bsend|MPI_Type_commit|"
     "MPI_Comm_set_errhandler|MPI_Comm_set_name",
     0, succeed},
    {"MPI_Abort", 2, abort_all},
    {"MPI_Wtime|MPI_Wtick", 0, read_clock},
    {"MPI_Comm_size", 2, ask_communicator<size_of_communicator>},
    {"MPI_Comm_rank", 2, ask_communicator<rank_in_communicator>},
    {"MPI_Comm_dup", 2, duplicate},
    {"MPI_Comm_split", 1, split_by_colour},
    {"MPI_Comm_split_type", 1, split_by_machine},
    {"MPI_Comm_create|MPI_Comm_free|MPI_Comm_group|"
     "MPI_Cart_create|MPI_Cart_sub|MPI_Isend|MPI_Issend|MPI_Ibarrier|MPI_Request_free|"
     "MPI_Type_contiguous|MPI_Type_vector|MPI_Type_indexed|MPI_Type_dup|MPI_Type_free|"
     "MPI_Type_create_struct|MPI_Type_create_subarray|MPI_Type_create_resized|"
     "MPI_Type_create_hvector",
     1, report<Last::Handle>},
    {"MPI_Probe", 4, report<Last::Status>},
    {"MPI_Recv|MPI_Sendrecv_replace", 7, receive<0, 1, Last::Status>},
    {"MPI_Irecv|MPI_Ibcast", 6, receive<0, 1, Last::Handle>},
    {"MPI_Sendrecv", 12, receive<5, 6, Last::Status>},
    {"MPI_Bcast", 5, broadcast},
    {"MPI_Reduce|MPI_Scan", 6, reduce},
    {"MPI_Allreduce", 6, reduce_for_all},
    {"MPI_Exscan", 6, receive<1, 2>},
    {"MPI_Ireduce|MPI_Iallreduce", 7, receive<1, 2, Last::Handle>},
    {"MPI_Scatter", 8, receive<3, 4>},
    {"MPI_Scatterv", 9, receive<4, 5>},
    {"MPI_Gather", 7, gather<3, 5>},
    {"MPI_Allgather", 7, gather_for_all},
    {"MPI_Alltoall", 7, send_all_to_all},
    {"MPI_Gatherv|MPI_Allgatherv", 8, gather<3, 6>},
    {"MPI_Alltoallv", 9, gather<4, 7>},
    {"MPI_Cart_rank|MPI_Get_count|MPI_Type_size", 2, report_numbers<1>},
    {"MPI_Cart_shift", 5, report_numbers<2>},
    {"MPI_Wait", 2, wait},
    {"MPI_Waitall", 3, wait_for_all},
    {"MPI_Waitany|MPI_Waitsome|MPI_Test*|MPI_Iprobe|MPI_Get_address|"
     "MPI_Get_version|MPI_Get_library_version|MPI_Query_thread|"
     "MPI_Error_string|MPI_Error_class|MPI_Dims_create|MPI_Cart_*|MPI_Group_*|MPI_Info_*|"
     "MPI_Type_get_extent|MPI_Comm_compare|MPI_Reduce_scatter|"
     "MPI_Reduce_scatter_block|MPI_Pack|MPI_Pack_size|MPI_Unpack|MPI_File_open|MPI_File_close|"
     "MPI_File_set_view|MPI_File_seek|MPI_File_get_size|MPI_File_read*|MPI_File_write*",
     0, query},
};

}  // namespace

Table mpi_models() { return rows; }

}  // namespace vramfit::models
