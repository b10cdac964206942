// How a `std::vector` grows. One that grows by single elements is given room for any number of
// them, so that its end is a plain counter in a summarised loop.

#include <array>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/cxx/containers.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// Another member of the same class, by its mangled name and parameters.
std::optional<Value> member(Call& call, std::string_view name) {
  const std::string_view symbol = call.symbol();
  return call.global(std::string(symbol.substr(0, symbol.rfind("12_M_check_len"))).append(name));
}

/// Whether nothing could tell a larger capacity from the true one.
bool is_capacity_hidden(Call& call) {
  const std::string_view signature = call.signature();
  const std::string_view type = signature.substr(0, signature.rfind("::_M_check_len"));
  // The last template argument.
  std::size_t start = type.size() - 1;
  for (int depth = 0; start > 0 && (depth != 0 || type[start - 1] != ','); --start)
    depth += (type[start - 1] == '>') - (type[start - 1] == '<');
  if (!type.substr(start).starts_with(" std::allocator<") ||
      type.starts_with("std::vector<bool,") || are_requests_seen(call))
    return false;
  const std::optional<Value> capacity = member(call, "8capacityEv");
  return !capacity || !call.surroundings().is_called_by_program(*capacity);
}

void next_capacity(Call& call) {
  const Value vector = call.arg(0);
  const std::optional<Value> function = member(call, "4sizeEv");
  if (!function) return cannot_follow(call);
  const std::optional<Value> result = call.control().invoke(*function, std::array{vector});
  if (!result) return;
  const Expr size = call.to_expr(*result, 8, false);
  const Value begin = load_pointer(call, vector);
  const Value end = load_pointer(call, vector, 8);
  if (call.size(1) == Expr(1) && size.constant() > 0 && begin.is(Value::Kind::Pointer) &&
      end.is(Value::Kind::Pointer) && end.offset() > begin.offset() && is_capacity_hidden(call))
    return call.give_integer(endless_bytes * size.number() / (end.offset() - begin.offset()));
  call.give_integer(size + max(size, call.size(1)));
}

constexpr Row rows[] = {{"std::vector::_M_check_len(*", 2, next_capacity, Trait::ReplacesBody}};

}  // namespace

bool are_requests_seen(Call& call) {
  const std::optional<Value> allocator = call.global("_Znwm");
  return call.surroundings().counts_host() ||
         (allocator && call.surroundings().is_defined(*allocator));
}

Table vector_models() { return rows; }

}  // namespace vramfit::models
