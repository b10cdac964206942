#include "analyzer/frontend/fortran/hlfir.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace vramfit::fortran {
namespace {

constexpr size_t longest_expression = 120;

bool is_name_part(char letter) {
  return llvm::isAlnum(letter) || StringRef("_.$-#").contains(letter);
}

bool keeps_variable(StringRef name) {
  return llvm::is_contained({"fir.convert", "fir.load", "fir.embox", "fir.rebox", "fir.box_addr"},
                            name);
}

std::optional<std::uint64_t> number_in(StringRef text) {
  std::uint64_t number = 0;
  return text.getAsInteger(10, number) ? std::nullopt : std::optional(number);
}

std::optional<std::uint64_t> times(std::optional<std::uint64_t> left,
                                   std::optional<std::uint64_t> right) {
  return left && right ? std::optional(llvm::SaturatingMultiply(*left, *right)) : std::nullopt;
}

std::optional<std::uint64_t> size_of(StringRef type, std::optional<std::uint64_t> open_extent) {
  if (StringRef shape = inside(type, "!fir.array"); !shape.empty()) {
    std::optional<std::uint64_t> count = 1;
    for (; !shape.empty() && (llvm::isDigit(shape[0]) || shape[0] == '?');
         shape = shape.split('x').second) {
      count = times(count, shape[0] == '?' ? open_extent : number_in(shape.split('x').first));
    }
    return times(count, size_of(shape, open_extent));
  }
  if (const StringRef record = inside(type, "!fir.type"); !record.empty()) {
    std::uint64_t sum = 0;
    for (const StringRef field :
         split_list(record.split('{').second.drop_back(record.contains('{')))) {
      const auto bytes = size_of(field.split(':').second, std::nullopt);
      if (!bytes) return std::nullopt;
      sum += *bytes;
    }
    return sum;
  }
  if (const StringRef part = inside(type, "complex"); !part.empty())
    return times(2, bytes_of(part));
  if (const StringRef kind = inside(type, "!fir.logical"); !kind.empty()) return number_in(kind);
  if (const auto [kind, length] = inside(type, "!fir.char").split(','); !kind.empty())
    return times(number_in(kind), length.empty() ? 1 : number_in(length));
  if (type.starts_with("!")) return std::nullopt;
  const auto bits = number_in(type.ltrim("ubif"));
  return bits ? std::optional(llvm::PowerOf2Ceil((*bits + 7) / 8)) : std::nullopt;
}

}  // namespace

Operation::Operation(StringRef text) : line(text), indent(text.size() - text.ltrim(' ').size()) {
  text = text.drop_front(indent);
  if (const size_t at = text.rfind(" loc("); at != StringRef::npos && text.ends_with(")")) {
    location = text.substr(at + 1);
    text = text.take_front(at);
  }
  if (text.starts_with("%")) {
    result = text.take_until([](char letter) { return letter == ':' || letter == ' '; });
    text = text.split(" = ").second;
  }
  name = text.take_while(is_name_part);
  body = text.drop_front(name.size()).ltrim(' ');
}

std::vector<StringRef> Operation::operands() const { return values_in(body); }

StringRef Operation::symbol() const { return body.split('@').second.take_while(is_name_part); }

StringRef Operation::between(StringRef start, char end) const {
  return body.split(start).second.split(end).first;
}

StringRef Operation::result_type() const {
  const size_t arrow = find_outside(body, "-> ");
  return arrow == StringRef::npos ? "" : leading_type(body.substr(arrow + 3).ltrim('('));
}

std::vector<StringRef> values_in(StringRef text) {
  std::vector<StringRef> values;
  for (size_t at = 0; (at = text.find('%', at)) != StringRef::npos; ++at)
    values.push_back(text.substr(at, 1 + text.substr(at + 1).take_while(is_name_part).size()));
  return values;
}

size_t find_outside(StringRef text, StringRef separator) {
  int depth = 0;
  for (size_t at = 0; at < text.size() && depth >= 0; ++at) {
    if (depth == 0 && text.substr(at).starts_with(separator)) return at;
    if (text[at] == '"') {
      at = std::min(text.find('"', at + 1), text.size());
    } else if (text.substr(at).starts_with("->")) {
      ++at;
    } else {
      depth += StringRef("(<[{").contains(text[at]) - StringRef(")>]}").contains(text[at]);
    }
  }
  return StringRef::npos;
}

std::vector<StringRef> split_list(StringRef text) {
  std::vector<StringRef> parts;
  while (!text.empty()) {
    const StringRef part = text.take_front(find_outside(text, ","));
    parts.push_back(part.trim());
    text = text.substr(part.size() + 1);
  }
  return parts;
}

StringRef leading_type(StringRef text) {
  const size_t name = text.take_while([](char c) { return c == '!' || is_name_part(c); }).size();
  if (!text.substr(name).starts_with("<")) return text.take_front(name);
  return text.take_front(name + 2 + find_outside(text.substr(name + 1), ">"));
}

StringRef inside(StringRef type, StringRef wrapper) {
  return type.consume_front(wrapper) && type.consume_front("<") ? type.drop_back() : "";
}

bool holds_descriptor(StringRef type) {
  return type.contains("!fir.box<") || type.contains("!fir.class<");
}

std::optional<std::uint64_t> bytes_of(StringRef type) { return size_of(type, std::nullopt); }

std::optional<std::uint64_t> fixed_bytes_of(StringRef type) { return size_of(type, 1); }

// Flang writes names in lower case, and the tags between them in upper case.
std::string source_name(StringRef symbol) {
  symbol.consume_back(".alloc");
  if (symbol.contains('.')) return "";
  if (!symbol.starts_with("_Q")) return symbol.str();
  return symbol.substr(symbol.find_last_of("CEFMPST") + 1).str();
}

void Definitions::add(const Operation& operation) {
  if (!operation.result.empty()) operations_[operation.result] = &operation;
}

const Operation* Definitions::of(StringRef value) const {
  return operations_.lookup(value.split('#').first);
}

std::string Definitions::variable(StringRef value) const {
  const Operation* source = of(value);
  if (source == nullptr) return "";
  if (source->name == "hlfir.declare") return source_name(source->between("uniq_name = \"", '"'));
  const std::vector<StringRef> operands = source->operands();
  if (keeps_variable(source->name)) return variable(operands.at(0));
  if (source->name != "hlfir.designate") return "";
  std::string text = variable(operands.at(0));
  if (text.empty()) return text;
  if (const StringRef part = source->between("{\"", '"'); !part.empty()) text += "%" + part.str();
  const StringRef head = source->body.take_front(find_outside(source->body, ": "));
  std::vector<std::string> subscripts;
  for (const StringRef subscript : split_list(head.split(" (").second.split(')').first)) {
    const std::string index = subscript.contains(':') ? "" : expression(subscript);
    subscripts.push_back(index.empty() ? ":" : index);
  }
  return subscripts.empty() ? text : text + "(" + llvm::join(subscripts, ",") + ")";
}

std::string Definitions::expression(StringRef value) const {
  const Operation* source = of(value);
  if (source == nullptr) return "";
  if (source->name == "arith.constant") return source->body.split(' ').first.str();
  if (source->name == "fir.load") return variable(value);
  const std::vector<StringRef> operands = source->operands();
  if (source->name == "fir.convert" || source->name == "hlfir.no_reassoc")
    return expression(operands.at(0));
  // This is how Flang keeps an extent from going below zero.
  if (source->name == "arith.select" && expression(operands.at(2)) == "0")
    return expression(operands[1]);
  const StringRef sign = llvm::StringSwitch<StringRef>(source->name)
                             .Case("arith.addi", " + ")
                             .Case("arith.subi", " - ")
                             .Case("arith.muli", " * ")
                             .Case("arith.divsi", " / ")
                             .Default("");
  if (sign.empty()) return "";
  const bool is_sum = sign == " + " || sign == " - ";
  const std::string left = is_sum ? expression(operands.at(0)) : factor(operands.at(0));
  std::string right = sign == " + " ? expression(operands.at(1)) : factor(operands.at(1));
  if (sign == " / " && !right.starts_with('(') && StringRef(right).contains(' '))
    right = "(" + right + ")";
  const bool is_whole = !left.empty() && !right.empty();
  return is_whole && left.size() + right.size() < longest_expression ? left + sign.str() + right
                                                                     : "";
}

std::string Definitions::factor(StringRef value) const {
  const std::string text = expression(value);
  const bool is_weaker = llvm::any_of(std::array{" + ", " - ", " / "}, [&](StringRef sign) {
    return find_outside(text, sign) != StringRef::npos;
  });
  return is_weaker ? "(" + text + ")" : text;
}

const Operation* Definitions::descriptor_load(StringRef value) const {
  const Operation* source = of(value);
  if (source == nullptr || !keeps_variable(source->name)) return nullptr;
  if (source->name != "fir.load") return descriptor_load(source->operands().at(0));
  return source->body.contains(": !fir.ref<!fir.box<") ? source : nullptr;
}

}  // namespace vramfit::fortran
