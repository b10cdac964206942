#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/fortran/host_writer.h"
#include "analyzer/frontend/fortran/unit.h"

namespace vramfit::fortran {
namespace {

using Operations = std::span<const Operation>;

/// The first operation, with its regions and the line that ends them.
Operations first_of(Operations operations) {
  size_t count = 1;
  if (operations[0].opens_region()) {
    const auto ends_it = [&](const Operation& each) {
      return each.indent == operations[0].indent && each.body.starts_with("}") &&
             !each.opens_region();
    };
    while (count < operations.size() && !ends_it(operations[count - 1])) ++count;
  }
  return operations.first(count);
}

Operations body_of(Operations whole) {
  return whole.size() < 2 ? Operations() : whole.subspan(1, whole.size() - 2);
}

/// Automatic arrays, and temporaries whose size is not constant, come from the device heap.
bool takes_from_heap(const Operation& operation) {
  if (operation.name == "fir.alloca" || operation.name == "cuf.alloc")
    return leading_type(operation.body).starts_with("!fir.array<") && !operation.operands().empty();
  if (operation.name == "hlfir.associate") return operation.body.contains(": (!hlfir.expr<?");
  if (operation.name == "hlfir.assign") return operation.body.contains(" realloc ");
  if (operation.name == "fir.call") return operation.symbol().contains("Allocate");
  return operation.name == "fir.allocmem" || operation.name == "cuf.allocate";
}

/// Flang's and NVIDIA's own device functions are bound to names that start with two underscores.
bool is_built_in(StringRef symbol) {
  return llvm::any_of(
      std::array{"__", "llvm.", "_Fortran", "_QMcudadevice", "_QMcooperative_groups"},
      [&](StringRef start) { return symbol.starts_with(start); });
}

class Rewriter {
 public:
  explicit Rewriter(const RewriteOptions& options)
      : places_(options.user_path), writer_(options, places_) {}

  Unit run(Operations text) && {
    // Aliases may stand before the module.
    for (; !text.empty() && text[0].name != "module"; text = text.subspan(1))
      writer_.write_line(text[0].line);
    if (text.empty()) return {};
    const Operations module = first_of(text);
    writer_.write_line(module.front().line);
    for (Operations rest = body_of(module); !rest.empty();) {
      const Operations item = first_of(rest);
      rest = rest.subspan(item.size());
      if (item[0].name == "func.func") {
        add_function(item);
      } else {
        if (item[0].name == "fir.global") note_global(item);
        for (const Operation& operation : item) writer_.write_line(operation.line);
      }
    }
    writer_.write_declarations();
    for (const Operation& operation : text.subspan(module.size() - 1))
      writer_.write_line(operation.line);
    unit_.host_text = writer_.take();
    unit_.places = places_.take();
    return std::move(unit_);
  }

 private:
  void note_global(Operations global) {
    const Operation& head = global[0];
    const Memory memory = memory_of(head);
    if (memory == Memory::Host) return;
    if (holds_descriptor(head.body)) {
      unit_.descriptors.push_back(head.symbol().str());
    } else if (head.opens_region() || head.body.contains("(dense<")) {
      const auto kind = memory == Memory::Managed              ? StaticData::Kind::Managed
                        : head.body.contains("cuda<constant>") ? StaticData::Kind::Constant
                                                               : StaticData::Kind::Device;
      unit_.statics.push_back({kind, head.symbol().str(), places_.read(global.back().location)});
    }
  }

  /// Notes what a function or a loop of device code needs.
  void survey(Operations whole, DeviceFunction function) {
    function.where = places_.read(whole.back().location);
    for (const Operation& operation : body_of(whole)) {
      const StringRef type = leading_type(operation.body);
      if (takes_from_heap(operation)) {
        if (function.heap_use.line == 0) function.heap_use = places_.read(operation.location);
      } else if (operation.name == "cuf.shared_memory") {
        // One with open extents has its size from the launch.
        function.shared_bytes += bytes_of(type).value_or(0);
      } else if (operation.name == "fir.alloca" || operation.name == "cuf.alloc") {
        if (const auto bytes = bytes_of(type); bytes && type.starts_with("!"))
          function.local_arrays.emplace_back(*bytes, places_.read(operation.location));
      } else if (operation.name == "fir.call" || operation.name == "cuf.kernel_launch") {
        const StringRef callee = operation.body.starts_with("@") ? operation.symbol() : "";
        function.prints |= callee.starts_with("_FortranAio");
        if (!is_built_in(callee))
          function.callees.insert(callee.empty() ? "a procedure pointer" : callee.str());
      }
    }
    unit_.device_functions.push_back(std::move(function));
  }

  void add_function(Operations function) {
    const Operation& head = function[0];
    const std::string symbol = head.symbol().str();
    const StringRef kind = head.between("cuf.proc_attr = #cuf.cuda_proc<", '>');
    const bool is_kernel = kind.ends_with("global");
    if (is_kernel) unit_.kernels.insert(symbol);
    if (!head.body.contains("fir.runtime")) {
      const std::string program =
          symbol == "_QQmain" ? head.between("bindc_name = \"", '"').lower() : "";
      unit_.own_procedures[symbol] = symbol != "_QQmain" ? source_name(symbol)
                                     : program.empty()   ? "main"
                                                         : program;
    }
    writer_.write_line(head.line);
    if (function.size() == 1) return;
    if (is_kernel || kind.ends_with("device"))
      survey(function, {symbol, source_name(symbol), {}, is_kernel});
    if (is_kernel || kind == "device") {
      writer_.write_line("    fir.unreachable loc(unknown)");
    } else {
      add_host_code(body_of(function), symbol);
    }
    writer_.write_line(function.back().line);
  }

  void add_host_code(Operations code, const std::string& function) {
    while (!code.empty()) {
      const bool is_loop = code[0].name == "cuf.kernel";
      const Operations next = is_loop ? first_of(code) : code.first(1);
      code = code.subspan(next.size());
      if (!is_loop) {
        writer_.write(next[0]);
        continue;
      }
      const std::string kernel = fmt::format("{}.loop{}", function, unit_.device_functions.size());
      survey(next, {kernel, "!$cuf kernel", {}, true});
      writer_.write_loop(next[0], body_of(next), unit_.device_functions.back().where, kernel);
    }
  }

  Unit unit_;
  Places places_;
  HostWriter writer_;
};

}  // namespace

Unit rewrite(StringRef hlfir, const RewriteOptions& options) {
  std::vector<Operation> operations;
  for (const StringRef line : llvm::split(hlfir, '\n')) operations.emplace_back(line);
  return Rewriter(options).run(operations);
}

}  // namespace vramfit::fortran
