#include "analyzer/models/libc/pipes.h"

#include <climits>

#include "analyzer/models/libc/files.h"
#include "analyzer/models/pass_state.h"

namespace vramfit::models {
namespace {

/// Far above those of files. The even one of a pair is the end that is read.
constexpr std::uint64_t first_pipe_descriptor = 1 << 24;

bool is_pipe_end(Value descriptor, bool is_written) {
  return descriptor.is_known() && descriptor.bits() >= first_pipe_descriptor &&
         descriptor.bits() <= int_max && descriptor.bits() % 2 == (is_written ? 1 : 0);
}

/// As it is on this path, which a fork may have told apart from others.
Value load_here(Call& call, Value pointer, unsigned bytes) {
  return call.to_value(call.to_expr(call.load(pointer, bytes), bytes, false), bytes);
}

Value process_of(Call& call) { return load_here(call, call.variable("process"), 4); }

/// Returns whether this path has used the call's descriptor before, if that is known.
Value mark_used(Call& call) {
  const Value flag = at(call, call.variable("used pipes"), call.arg(0).bits());
  const Value was_used = load_here(call, flag, 1);
  call.store(flag, Value::known(1), 1);
  return was_used;
}

Value table_entry(Call& call, Integer descriptor) {
  return at(call, call.variable(descriptors_variable), descriptor * Cursor::bytes);
}

/// A function without a model, such as `dup2`, may have given the pipe another descriptor.
bool has_one_descriptor(Call& call) {
  return call.load(table_entry(call, call.arg(0).bits()), 1).is_null();
}

}  // namespace

void make_pipe(Call& call) {
  const Integer first = first_pipe_descriptor + Integer{2} * call.control().fresh_id();
  call.fill(table_entry(call, first), Value::known(0), 2 * Cursor::bytes);
  call.store_integer(call.arg(0), first, 4);
  call.store_integer(at(call, call.arg(0), 4), first + 1, 4);
  succeed(call);
}

void write_to_pipe(Call& call) {
  if (!is_pipe_end(call.arg(0), true) || mark_used(call) == Value::known(1)) return;
  const Value process = process_of(call);
  // A write of up to `PIPE_BUF` bytes arrives in one piece.
  const bool is_plain = process.is_known() && has_one_descriptor(call) &&
                        call.size(2).range().high <= PIPE_BUF &&
                        !call.surroundings().threads_overlap();
  const std::string bytes = is_plain ? read_bytes(call, call.arg(1), call.size(2)).known : "";
  const auto [entry, is_new] =
      PassState::of(call).pipes.try_emplace(call.arg(0).bits() - 1, process, bytes);
  PassState::Message& message = entry->second;
  if (is_new || (message.writer == process && message.bytes == bytes)) return;
  message.bytes.clear();
  if (message.reader) cannot_follow(call);
}

bool read_from_pipe(Call& call) {
  if (!is_pipe_end(call.arg(0), false)) return false;
  const bool is_first = mark_used(call).is_null();
  const auto found = PassState::of(call).pipes.find(call.arg(0).bits());
  if (found == PassState::of(call).pipes.end()) return false;
  PassState::Message& message = found->second;
  const Value process = process_of(call);
  const std::optional<Integer> count = call.size(2).constant();
  // Either of two readers may come first.
  if (message.reader.value_or(process) != process) {
    cannot_follow(call);
    return true;
  }
  if (!is_first || !process.is_known() || !has_one_descriptor(call) || !count ||
      std::cmp_greater(static_cast<std::uint64_t>(*count), message.bytes.size()))
    return false;
  message.reader = process;
  write_bytes(call, call.arg(1), std::string_view(message.bytes).substr(0, *count));
  call.give_integer(*count);
  return true;
}

void note_new_process(Call& call) {
  call.store(call.variable("process"), Value::known(call.control().fresh_id()), 4);
}

}  // namespace vramfit::models
