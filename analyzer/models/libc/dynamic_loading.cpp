// Functions that a program looks up by name.

#include <algorithm>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/support.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// They take no GPU memory when they are loaded. The first come with every driver.
constexpr std::string_view present_libraries[] = {"libcuda", "libnvidia-ml", "libc", "libm"};
constexpr std::string_view optional_libraries[] = {
    "libcudart", "libnvrtc",    "libcublas", "libcublasLt", "libcufft",      "libcurand",
    "libcudnn",  "libcusolver", "libnccl",   "libcusparse", "libnvToolsExt", "libnvJitLink"};

Value system_library(Call& call) { return call.variable("system library"); }

Value own_library(Call& call) { return call.variable("own library"); }

/// One whose sources are among the program's is taken to have been linked with it.
void open_own_library(Call& call, const std::string& file, std::string_view name) {
  std::string source = call.surroundings().source_named(name);
  if (source.empty() && name.starts_with("lib"))
    source = call.surroundings().source_named(name.substr(3));
  if (source.empty()) return run_other_code(call);
  call.assume("`" + file + "` is found, and is built from " + source +
              " and other files that are analysed");
  call.give(own_library(call));
}

void open_library(Call& call) {
  if (call.arg(0).is_null()) return call.give(call.variable("own program"));
  const Text path = read_text(call, call.arg(0));
  const std::string file = path.known.substr(path.known.rfind('/') + 1);
  const std::string_view name = std::string_view(file).substr(0, file.find(".so"));
  const bool is_present = std::ranges::count(present_libraries, name) != 0;
  if (!path.complete) return run_other_code(call);
  if (!is_present && std::ranges::count(optional_libraries, name) == 0)
    return open_own_library(call, file, name);
  const Expr is_found = is_present && file == path.known
                            ? 1
                            : maybe(call, result_cause(call, Cause::Kind::Environment));
  call.give(call.choose(is_found, system_library(call), Value::known(0)));
}

Value function_named(Call& call, Value name) {
  const Text text = read_text(call, name);
  return call.control().look_up(text.complete ? text.known : "");
}

void find_symbol(Call& call) {
  if (call.arg(0) == system_library(call)) return call.give(function_named(call, call.arg(1)));
  const Text name = read_text(call, call.arg(1));
  if (call.arg(0) == own_library(call)) {
    const std::optional<Value> found = name.complete ? call.global(name.known) : std::nullopt;
    if (found && call.surroundings().is_defined(*found)) {
      call.surroundings().note_looked_up(*found);
      return call.give(*found);
    }
  }
  const bool searches_program =
      call.arg(0).is_null() || call.arg(0) == call.variable("own program");
  // The program's own function may be found too, or another library's of that name.
  const bool may_be_own = name.complete && searches_program &&
                          call.surroundings().is_defined(call.global(name.known).value_or(Value()));
  call.give(call.choose(maybe(call, result_cause(call, Cause::Kind::Environment)),
                        may_be_own ? call.control().look_up("") : function_named(call, call.arg(1)),
                        Value::known(0)));
}

/// The last argument of the later forms says whether the function was found.
template <unsigned status>
void get_entry_point(Call& call) {
  call.store(call.arg(1), function_named(call, call.arg(0)), 8);
  if (call.arity() > status) store_if_wanted(call, call.arg(status), Value::known(0), 4);
  succeed(call);
}

constexpr Row rows[] = {
    {"dlopen", 1, open_library, Trait::Allocates},
    {"dlmopen", 0, run_other_code, Trait::Allocates},
    {"dlsym|dlvsym", 2, find_symbol, Trait::Allocates},
    {"dlclose", 0, succeed},
    {"cudaGetDriverEntryPoint", 3, get_entry_point<3>, Trait::Allocates},
    {"cudaGetDriverEntryPointByVersion|cuGetProcAddress", 4, get_entry_point<4>, Trait::Allocates},
};

}  // namespace

Table dynamic_loading_models() { return rows; }

}  // namespace vramfit::models
