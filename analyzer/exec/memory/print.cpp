#include "analyzer/exec/memory/print.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace vramfit {
namespace {

std::string text_of(const Expr& expr) {
  return to_string(expr, [](const Symbol& symbol) {
    const char* kind = symbol.kind == Symbol::Kind::Input       ? "in"
                       : symbol.kind == Symbol::Kind::Iteration ? "k"
                                                                : "u";
    return fmt::format("{}{}", kind, symbol.id);
  });
}

std::string name_of(ObjectId id) {
  return fmt::format("@{}{}", "gsh"[static_cast<unsigned>(region_of(id))], index_of(id));
}

}  // namespace

std::string to_string(Value value) {
  switch (value.kind()) {
    case Value::Kind::Known:
      return std::to_string(value.bits());
    case Value::Kind::Pointer:
    case Value::Kind::LoosePointer:
      return fmt::format("{}[{}]", name_of(value.object()), text_of(Values::offset_of(value)));
    case Value::Kind::Formula:
    case Value::Kind::Real:
      return text_of(value.expr());
    case Value::Kind::Choice:
      return fmt::format("({} ? {} : {})", text_of(value.choice().condition),
                         to_string(value.choice().if_true), to_string(value.choice().if_false));
    case Value::Kind::Bundle: {
      std::vector<std::string> parts;
      for (const Part& part : value.bundle().parts)
        parts.push_back(fmt::format("{}: {}", part.offset, to_string(part.value)));
      return fmt::format("{{{}}}", fmt::join(parts, ", "));
    }
    case Value::Kind::Unknown:
      return fmt::format("unknown(cause {})", value.cause());
    default:
      return "uninitialised";
  }
}

std::string to_string(const Facts& facts) {
  std::vector<std::string> conditions;
  for (const Expr& condition : facts.since({})) conditions.push_back(text_of(condition));
  return conditions.empty() ? "none" : fmt::format("{}", fmt::join(conditions, " and "));
}

std::string to_string(const Object& object, Values& values) {
  const std::uint64_t steps = values.recorder().steps;
  std::string text = text_of(object.size) + " bytes";
  for (const auto& [span, unset, value] :
       Object(object.size, Value::uninitialized()).differences(object, values)) {
    text += fmt::format(", {}..{}: {}", span.begin,
                        span.end == object_limit ? "" : std::to_string(span.end), to_string(value));
  }
  values.recorder().steps = steps;
  return text;
}

std::string to_string(const Memory& memory, Values& values) {
  std::string text;
  memory.for_each([&](ObjectId id, const Object& object) {
    text += fmt::format("{}{}: {}\n", name_of(id), values.has_escaped(id) ? " (escaped)" : "",
                        to_string(object, values));
  });
  return text;
}

std::string to_string(const State& state, Values& values) {
  return fmt::format("facts: {}\nevents: {}\n{}", to_string(state.facts), state.events->depth,
                     to_string(state.memory, values));
}

}  // namespace vramfit
