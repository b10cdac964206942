#include "analyzer/frontend/fortran/rewrite.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/frontend/fortran/device_survey.h"
#include "analyzer/frontend/fortran/host_writer.h"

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

  void survey(Operations whole, DeviceFunction function) {
    function.where = places_.read(whole.back().location);
    survey_device_code(
        body_of(whole), [&](const Operation& each) { return places_.read(each.location); },
        function);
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
      writer_.write_loop(body_of(next), unit_.device_functions.back().where, kernel);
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
