#include "analyzer/frontend/fortran/host_writer.h"

#include <fmt/core.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/StringSwitch.h>

namespace vramfit::fortran {
namespace {

constexpr llvm::StringLiteral any_descriptor = "!fir.ref<!fir.box<none>>";
constexpr llvm::StringLiteral any_address = "!fir.ref<none>";

/// The type after the first colon, or after the colon in `clause(%value : type)`.
StringRef type_in(StringRef text) { return leading_type(text.split(" : ").second); }

/// A descriptor, or a record that holds one, is the host's business wherever its data lies.
bool stays_on_host(StringRef type) { return holds_descriptor(type); }

bool is_descriptor_address(StringRef type) {
  const StringRef held = inside(type, "!fir.ref");
  return held.starts_with("!fir.box<") || held.starts_with("!fir.class<");
}

bool is_allocatable(StringRef type) {
  return is_descriptor_address(type) &&
         inside(type, "!fir.ref").split('<').second.starts_with("!fir.heap<");
}

/// The type of the data, without references and descriptors.
StringRef data_type(StringRef type) {
  for (const char* wrapper : {"!fir.ref", "!fir.box", "!fir.class", "!fir.heap", "!fir.ptr"}) {
    if (const StringRef held = inside(type, wrapper); !held.empty()) type = held;
  }
  return type;
}

/// Later passes would treat what has these attributes as device code or data.
std::string without_attributes(std::string line) {
  for (const StringRef key : {"data_attr = #cuf", "proc_attr = #cuf"}) {
    for (size_t at = 0; (at = line.find(key, at)) != std::string::npos;) line[at + 4] = '.';
  }
  return line;
}

std::string text_without_location(const Operation& operation) {
  return without_attributes(operation.line.drop_back(operation.location.size()).trim().str());
}

}  // namespace

Memory memory_of(const Operation& operation) {
  return llvm::StringSwitch<Memory>(operation.between("data_attr = #cuf.cuda<", '>'))
      .Case("pinned", Memory::Pinned)
      .Cases({"device", "constant"}, Memory::Device)
      .Cases({"managed", "unified"}, Memory::Managed)
      .Default(Memory::Host);
}

void HostWriter::write_line(StringRef line) {
  text_ += without_attributes(places_.renumber(line));
  text_ += '\n';
}

void HostWriter::locate(const Operation& operation, Place place) {
  place.where = places_.read(operation.location);
  location_ = places_.add(std::move(place));
}

void HostWriter::emit(const std::string& operation) {
  text_ += fmt::format("    {} {}\n", operation, location_);
}

HostWriter::Typed HostWriter::emit(const std::string& operation, StringRef type) {
  std::string value = fmt::format("%added{}", names_++);
  emit(value + " = " + operation);
  return {std::move(value), type.str()};
}

HostWriter::Typed HostWriter::constant(std::uint64_t number, StringRef type) {
  return emit(fmt::format("arith.constant {} : {}", number, type.str()), type);
}

HostWriter::Typed HostWriter::convert(const Typed& value, StringRef type) {
  return emit(fmt::format("fir.convert {} : ({}) -> {}", value.value, value.type, type.str()),
              type);
}

void HostWriter::call(const std::string& function, const std::vector<Typed>& arguments,
                      StringRef result) {
  const std::string type = fmt::format(
      "({}) -> {}", llvm::join(llvm::map_range(arguments, std::mem_fn(&Typed::type)), ", "),
      result.empty() ? "()" : "i32");
  declarations_[function] = type;
  emit(fmt::format("{}{}fir.call @{}({}) : {}", result.str(), result.empty() ? "" : " = ", function,
                   llvm::join(llvm::map_range(arguments, std::mem_fn(&Typed::value)), ", "), type));
}

void HostWriter::write_declarations() {
  for (const auto& [function, type] : declarations_)
    text_ += fmt::format("  func.func private @{}{} loc(unknown)\n", function, type);
}

/// Tells the descriptor where its next allocation lies.
void HostWriter::mark(const Typed& descriptor, Memory memory) {
  if (memory == Memory::Host) return;
  call("__vramfit_fortran_mark",
       {convert(descriptor, any_descriptor), constant(static_cast<unsigned>(memory))});
}

void HostWriter::copy_at(const Operation& operation, Place place) {
  locate(operation, std::move(place));
  emit(text_without_location(operation));
}

std::string HostWriter::size_text(StringRef type, std::vector<std::string> extents) const {
  const auto fixed = fixed_bytes_of(type);
  if (!fixed || extents.empty() || llvm::is_contained(extents, "")) return "";
  if (*fixed != 1) extents.push_back(std::to_string(*fixed));
  return llvm::join(extents, " * ");
}

void HostWriter::write_variable(const Operation& operation) {
  const StringRef type = leading_type(operation.body);
  const StringRef shape = operation.body.take_front(find_outside(operation.body, " {"));
  const std::vector<StringRef> values = values_in(shape);
  // `cuf.alloc` prints the type of its extents, and a length that its type has anyway.
  const size_t lengths = values_in(shape.split('(').second.split(')').first).size();
  std::vector<std::string> extents;
  for (const StringRef value : llvm::drop_begin(values, lengths))
    extents.push_back(definitions_.factor(value));
  locate(operation, {.statement = "declaration",
                     .variable = operation.between("bindc_name = \"", '"').str(),
                     .size = size_text(type, extents),
                     .memory = stays_on_host(type) ? Memory::Host : memory_of(operation)});
  std::string request = type.str();
  if (lengths > 0 && !fixed_bytes_of(type)) request = shape.take_front(shape.find(')') + 1);
  for (const StringRef extent : llvm::drop_begin(values, lengths)) request += ", " + extent.str();
  if (stays_on_host(type)) return emit(operation.result.str() + " = fir.alloca " + request);
  const Typed block = emit("fir.allocmem " + request, "!fir.heap<" + type.str() + ">");
  emit(fmt::format("{} = fir.convert {} : ({}) -> {}", operation.result.str(), block.value,
                   block.type, operation.result_type().str()));
}

void HostWriter::write_variable_end(const Operation& operation) {
  const Typed variable{operation.operands().at(0).str(), type_in(operation.body).str()};
  if (stays_on_host(variable.type)) return;
  locate(operation, {.statement = "the end of its scope", .memory = memory_of(operation)});
  const Typed block = convert(variable, "!fir.heap<i8>");
  emit(fmt::format("fir.freemem {} : {}", block.value, block.type));
}

void HostWriter::note_bounds(const Operation& operation) {
  const std::vector<StringRef> operands = operation.operands();
  if (definitions_.expression(operands.at(1)) == "0") extents_.clear();
  const std::string lower = definitions_.factor(operands.at(2));
  const std::string upper = definitions_.factor(operands.at(3));
  if (lower == "1" || lower.empty() || upper.empty()) {
    extents_.push_back(lower.empty() ? "" : upper);
  } else {
    extents_.push_back(lower == "0" ? fmt::format("({} + 1)", upper)
                                    : fmt::format("({} - {} + 1)", upper, lower));
  }
}

void HostWriter::write_allocate(const Operation& operation) {
  const Typed variable{operation.operands().at(0).str(), type_in(operation.body).str()};
  const auto clause = [&](StringRef name) {
    const StringRef text = operation.body.split(name).second;
    return Typed{text.split(' ').first.str(), type_in(text).str()};
  };
  locate(operation, {.statement = "allocate",
                     .variable = definitions_.variable(variable.value),
                     .size = size_text(data_type(variable.type), std::exchange(extents_, {}))});
  mark(variable, memory_of(operation));
  const Typed descriptor = convert(variable, any_descriptor);
  const Typed has_status = constant(operation.body.contains("hasStat"));
  if (const Typed source = clause(" source("); source.value.empty()) {
    call("__vramfit_fortran_allocate", {descriptor, has_status}, operation.result);
  } else {
    call("__vramfit_fortran_allocate_from",
         {descriptor, convert(source, "!fir.box<none>"), has_status}, operation.result);
  }
  if (const Typed is_pinned = clause(" pinned("); !is_pinned.value.empty()) {
    const Typed yes = convert(constant(1), data_type(is_pinned.type));
    emit(fmt::format("fir.store {} to {} : {}", yes.value, is_pinned.value, is_pinned.type));
  }
}

void HostWriter::write_deallocate(const Operation& operation) {
  const Typed variable{operation.operands().at(0).str(), type_in(operation.body).str()};
  locate(operation, {.statement = "deallocate"});
  call("__vramfit_fortran_deallocate",
       {convert(variable, any_descriptor), constant(operation.body.contains("hasStat"))},
       operation.result);
}

/// Where an assignment to an allocatable takes its memory.
Memory HostWriter::memory_of_target(StringRef value) const {
  const Operation* source = definitions_.of(value);
  if (source == nullptr) return options_.default_memory;
  if (const Memory memory = memory_of(*source); memory != Memory::Host) return memory;
  const StringRef record = source->between("!fir.type<", '{');
  const auto component =
      options_.components.find(source_name(record) + "%" + source->between("{\"", '"').str());
  return component != options_.components.end() ? component->second : options_.default_memory;
}

void HostWriter::write_transfer(const Operation& operation) {
  const std::vector<StringRef> operands = operation.operands();
  const StringRef tail = operation.body.substr(operation.body.find("transfer_kind"));
  const std::vector<StringRef> types = split_list(tail.split("} : ").second);
  std::array sides{Typed{operands.at(0).str(), types.at(0).str()},
                   Typed{operands.at(1).str(), types.at(1).str()}};
  Typed& target = sides[1];
  const bool may_allocate = is_allocatable(target.type);
  const Memory memory =
      tail.contains("device_host") ? memory_of_target(target.value) : Memory::Device;
  locate(operation, {.statement = "assignment",
                     .variable = definitions_.variable(target.value),
                     .memory = may_allocate ? memory : Memory::Host});
  if (may_allocate) mark(target, memory);
  for (Typed& side : sides) {
    const Operation* source = definitions_.of(side.value);
    if (is_descriptor_address(side.type)) {
      if (&side == &target && may_allocate) continue;
      side = emit(fmt::format("fir.load {} : {}", side.value, side.type),
                  inside(side.type, "!fir.ref"));
    } else if (side.value.ends_with("#1") && source != nullptr &&
               source->name.starts_with("hlfir.")) {
      // The second result is the bare address, and the first has the shape too.
      side = {source->result.str() + "#0", source->result_type().str()};
    }
    // A single number is loaded or stored, and no call would see it.
    if (side.type.starts_with("!fir.ref<") && !data_type(side.type).starts_with("!fir.array"))
      call("__vramfit_fortran_touch", {convert(side, any_address)});
  }
  if (sides[0].type == "i1") sides[0] = convert(sides[0], "!fir.logical<4>");
  emit(fmt::format("hlfir.assign {} to {}{} : {}, {}", sides[0].value, target.value,
                   may_allocate ? " realloc" : "", sides[0].type, target.type));
}

void HostWriter::launch(const std::vector<Typed>& arguments) {
  call(fmt::format("{}{}", launch_prefix, names_++), arguments);
}

void HostWriter::write_launch(const Operation& operation) {
  locate(operation, {.kernel = operation.symbol().str()});
  const auto [settings, rest] = operation.body.split("<<<").second.split(">>>(");
  std::vector<Typed> arguments;
  for (const StringRef setting : split_list(settings)) {
    // Only the stream has its type printed.
    if (!setting.contains(':')) arguments.push_back({setting.str(), "i32"});
  }
  if (arguments.size() < launch_settings) arguments.push_back(constant(0));
  const StringRef types = rest.split(" : (").second;
  for (const auto& [value, type] :
       llvm::zip(values_in(rest.split(')').first),
                 split_list(types.take_front(find_outside(types, ")")))))
    arguments.push_back({value.str(), type.str()});
  launch(arguments);
}

HostWriter::Typed HostWriter::count_iterations(const Operation& loop) {
  const StringRef bounds = loop.body.split(">>>").second;
  const auto values_after = [&](StringRef word) {
    return values_in(bounds.split(word).second.split(')').first);
  };
  const auto compute = [&](StringRef operation, StringRef left, StringRef right) {
    return emit(fmt::format("arith.{} {}, {} : index", operation.str(), left.str(), right.str()),
                "index");
  };
  Typed count = constant(1, "index");
  for (const auto& [first, last, step] :
       llvm::zip(values_after(" = ("), values_after(" to ("), values_after(" step ("))) {
    const Typed span = compute("addi", compute("subi", last, first).value, step);
    count = compute("muli", count.value, compute("divsi", span.value, step).value);
  }
  return convert(count, "i64");
}

void HostWriter::write_loop(const Operation& head, std::span<const Operation> body,
                            const Location& where, const std::string& kernel) {
  location_ = places_.add({.where = where, .kernel = kernel});
  llvm::StringSet<> own;
  llvm::MapVector<const Operation*, bool> is_assigned;
  llvm::DenseMap<const Operation*, bool> is_read_first;
  for (const Operation& operation : body) {
    for (const StringRef value : operation.operands()) {
      const Operation* source = definitions_.of(value);
      if (source == nullptr || source->name != "hlfir.declare" || own.contains(source->result))
        continue;
      const bool is_read = operation.name == "fir.load" ||
                           (operation.name == "hlfir.assign" && operation.body.starts_with(value));
      is_assigned[source] |= !is_read;
      is_read_first.try_emplace(source, is_read);
    }
    own.insert(operation.result);
  }
  std::vector<Typed> arguments(launch_settings - 1, constant(1));
  arguments.push_back(constant(0));
  for (const auto& [source, assigned] : is_assigned)
    arguments.push_back({source->result.str() + "#0", source->result_type().str()});
  launch(arguments);
  // The sums and the like that come back to the host.
  std::uint64_t reduced_bytes = 0;
  for (const auto& [source, assigned] : is_assigned) {
    const Typed variable{source->result.str() + "#0", source->result_type().str()};
    const StringRef type = inside(variable.type, "!fir.ref");
    const auto bytes = bytes_of(type);
    if (!assigned || !bytes || type.starts_with("!fir.array") || type.starts_with("!fir.type"))
      continue;
    call("__vramfit_fortran_forget", {convert(variable, any_address), constant(*bytes)});
    if (is_read_first[source]) reduced_bytes += *bytes;
  }
  if (reduced_bytes > 0)
    call("__vramfit_fortran_reduce", {count_iterations(head), constant(reduced_bytes)});
}

/// An allocatable that Flang allocates in line, or an automatic array.
void HostWriter::write_host_array(const Operation& operation) {
  const std::string name = source_name(operation.between("uniq_name = \"", '"'));
  const std::vector<StringRef> operands = operation.operands();
  const bool is_automatic = operation.name == "fir.alloca";
  if (name.empty() || (is_automatic && operands.empty())) return write_line(operation.line);
  std::vector<std::string> extents;
  extents.reserve(operands.size());
  for (const StringRef value : operands) extents.push_back(definitions_.factor(value));
  copy_at(operation, {.statement = is_automatic ? "declaration" : "allocate",
                      .variable = name,
                      .size = size_text(leading_type(operation.body), extents),
                      .memory = is_automatic ? Memory::Host : options_.default_memory});
}

void HostWriter::write_assignment(const Operation& operation) {
  const StringRef target = operation.operands().at(1);
  const bool may_allocate = operation.body.contains(" realloc ");
  const Memory memory = may_allocate ? memory_of_target(target) : Memory::Host;
  locate(operation,
         {.statement = "assignment", .variable = definitions_.variable(target), .memory = memory});
  if (may_allocate)
    mark({target.str(), split_list(operation.body.split(" : ").second).at(1).str()}, memory);
  emit(text_without_location(operation));
}

/// An interface that takes any type gets a copy of the descriptor, which these must change.
bool HostWriter::write_call_in_place(const Operation& operation) {
  StringRef function = operation.symbol();
  if (!function.consume_front("__vramfit_cudafor_")) return false;
  const bool is_move = function == "move";
  const bool allocates = function.starts_with("malloc") && function != "malloc_host";
  if (!is_move && !allocates && function != "free") return false;
  const std::vector<StringRef> operands = operation.operands();
  locate(operation, {.statement = is_move     ? "move_alloc"
                                  : allocates ? "cudaMalloc"
                                              : "cudaFree",
                     .variable = definitions_.variable(operands.at(0))});
  std::vector<Typed> arguments;
  for (const StringRef operand : operands) {
    const bool changes = is_move || arguments.empty();
    const Operation* load = changes ? definitions_.descriptor_load(operand) : nullptr;
    if (load != nullptr) {
      arguments.push_back(
          convert({load->operands().at(0).str(), type_in(load->body).str()}, any_descriptor));
    } else if (changes) {
      emit(text_without_location(operation));
      return true;
    } else {
      arguments.push_back({operand.str(), "!fir.box<!fir.array<*:none>>"});
    }
  }
  call(operation.symbol().str() + std::string(in_place_suffix), arguments, operation.result);
  return true;
}

void HostWriter::write_call(const Operation& operation) {
  if (write_call_in_place(operation)) return;
  StringRef function = operation.symbol();
  if (!function.consume_front("_FortranA")) return write_line(operation.line);
  const std::vector<StringRef> operands = operation.operands();
  if (function.ends_with("SetBounds")) note_bounds(operation);
  if (function.starts_with("ioInput") || function == "ioOutputDescriptor") {
    return copy_at(
        operation,
        {.statement = function.starts_with("ioIn") ? "read" : "write",
         .variable = function.starts_with("ioIn") ? definitions_.variable(operands.at(1)) : ""});
  }
  if (!function.ends_with("Allocate") && !function.ends_with("AllocateSource"))
    return write_line(operation.line);
  const Operation* cast = definitions_.of(operands.at(0));
  const StringRef type = cast != nullptr ? leading_type(cast->body.split(": (").second) : "";
  locate(operation, {.statement = "allocate",
                     .variable = definitions_.variable(operands[0]),
                     .size = size_text(data_type(type), std::exchange(extents_, {}))});
  mark({operands[0].str(), any_descriptor.str()}, options_.default_memory);
  emit(text_without_location(operation));
}

void HostWriter::write(const Operation& operation) {
  using Method = void (HostWriter::*)(const Operation&);
  const Method method = llvm::StringSwitch<Method>(operation.name)
                            .Case("cuf.alloc", &HostWriter::write_variable)
                            .Case("cuf.free", &HostWriter::write_variable_end)
                            .Case("cuf.allocate", &HostWriter::write_allocate)
                            .Case("cuf.deallocate", &HostWriter::write_deallocate)
                            .Case("cuf.data_transfer", &HostWriter::write_transfer)
                            .Case("cuf.kernel_launch", &HostWriter::write_launch)
                            .Cases({"fir.allocmem", "fir.alloca"}, &HostWriter::write_host_array)
                            .Case("hlfir.assign", &HostWriter::write_assignment)
                            .Case("fir.call", &HostWriter::write_call)
                            .Default(nullptr);
  if (method != nullptr) {
    (this->*method)(operation);
  } else if (operation.name != "cuf.sync_descriptor" && operation.name != "cuf.set_allocator_idx") {
    // Any other operation of CUDA Fortran stays, so that Flang refuses the file.
    write_line(operation.line);
  }
  definitions_.add(operation);
}

}  // namespace vramfit::fortran
