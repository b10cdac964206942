// The process and its surroundings: exit, the environment and clocks.

#include <ctime>
#include <vector>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/cuda/kernel_code.h"
#include "analyzer/models/cuda/visible_gpus.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/libc/pipes.h"
#include "analyzer/models/libraries/mpi_ranks.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Integer abort_status = 134;
constexpr Integer most_processors = 32768;

void exit_with_status(Call& call) { call.control().exit(call.integer(0)); }

void exit_at_once(Call& call) { call.control().exit_at_once(call.integer(0)); }

void abort_run(Call& call) { call.control().exit(abort_status); }

void register_exit(Call& call) {
  call.control().at_exit(call.arg(0), call.arity() > 1 ? call.arg(1) : Value::known(0));
  succeed(call);
}

Value environment_slot(Call& call, const std::string& name) { return call.variable("$" + name); }

void set_variable(Call& call, const std::string& name, Value text) {
  const Value slot = environment_slot(call, name);
  call.store(slot, text, 8);
  call.store(at(call, slot, 8), Value::known(1), 8);
}

Value unknown_variable(Call& call, const ValueOrigin& origin) {
  const CauseId cause = call.cause_from(Cause::Kind::Environment, origin);
  return call.choose(maybe(call, cause), new_text(call, unknown_text(cause)), Value::known(0));
}

Value initial_variable(Call& call, const std::string& name) {
  if (const std::string* given = call.surroundings().given_variable(name))
    return new_text(call, Text{*given});
  const std::optional<Expr> number = launcher_value(call, name);
  if (!number && call.surroundings().is_unset(name)) return Value::known(0);
  if (!number) return unknown_variable(call, origins::Environment{name});
  call.assume("the launcher sets each variable in which the program looks for its rank");
  const CauseId cause = call.cause_of(call.to_value(*number, 4));
  return new_text(call,
                  number->constant() ? Text{to_string(number->number())} : unknown_text(cause));
}

void change_variable(Call& call, const std::string& name, Value text) {
  set_variable(call, name, text);
  if (name == visible_gpus_variable) set_visible_gpus(call, text);
  if (name == module_loading_variable) set_module_loading(call, text);
}

Value variable_named(Call& call, const std::string& name) {
  const Value slot = environment_slot(call, name);
  when(call, equal(load_size(call, slot, 8), 0),
       [&] { set_variable(call, name, initial_variable(call, name)); });
  return call.load(slot, 8);
}

Value changed_blindly(Call& call) { return call.variable("environment changed"); }

void get_environment(Call& call) {
  const Text name = read_text(call, call.arg(0));
  if (name.complete && call.load(changed_blindly(call), 4).is_null()) {
    return call.give(variable_named(call, name.known));
  }
  call.give(unknown_variable(call, "an environment variable"));
}

void forget_environment(Call& call) {
  call.store(changed_blindly(call), Value::known(1), 4);
  succeed(call);
}

void clear_environment(Call& call) {
  set_visible_gpus(call, Value::known(0));
  forget_environment(call);
}

/// Of a variable whose name is known only as far as `start`.
void change_environment(Call& call, const Text& start) {
  if (visible_gpus_variable.starts_with(start.known))
    set_visible_gpus(call, Value::unknown(start.cause));
  forget_environment(call);
}

void put_environment(Call& call) {
  const Text setting = read_text(call, call.arg(0));
  const std::size_t sign = setting.known.find('=');
  if (sign == std::string::npos && !setting.complete) return change_environment(call, setting);
  // The text itself becomes part of the environment. Without a value, it unsets the variable.
  change_variable(call, setting.known.substr(0, sign),
                  sign == std::string::npos ? Value::known(0) : at(call, call.arg(0), sign + 1));
  succeed(call);
}

void set_environment(Call& call) {
  const Text name = read_text(call, call.arg(0));
  if (!name.complete) return change_environment(call, name);
  const Value text = new_text(call, read_text(call, call.arg(1)));
  const Expr replaces = negate(equal(call.integer(2), 0));
  when(call,
       replaces == Expr(1) ? replaces
                           : either(replaces, is_null(call, variable_named(call, name.known))),
       [&] { change_variable(call, name.known, text); });
  succeed(call);
}

void unset_environment(Call& call) {
  const Text name = read_text(call, call.arg(0));
  if (!name.complete) return change_environment(call, name);
  change_variable(call, name.known, Value::known(0));
  succeed(call);
}

template <Integer low, Integer high>
void any_number(Call& call) {
  call.give_integer(call.unknown(result_cause(call, Cause::Kind::Environment), {low, high}));
}

void any_value(Call& call) {
  call.give(Value::unknown(result_cause(call, Cause::Kind::Environment)));
}

void get_time(Call& call) {
  const Value now = Value::unknown(result_cause(call, Cause::Kind::Environment));
  store_if_wanted(call, call.arg(0), now, 8);
  call.give(now);
}

template <unsigned index, int bytes>
void report(Call& call) {
  overwrite(call, call.arg(index), bytes, result_cause(call, Cause::Kind::Environment));
  succeed(call);
}

void write_unknown_text(Call& call) {
  overwrite(call, call.arg(0), call.size(1), result_cause(call, Cause::Kind::Environment));
}

void get_host_name(Call& call) {
  if (!call.target().ranks) return write_unknown_text(call);
  write_text(call, call.arg(0), machine_name(call), call.size(1));
  succeed(call);
}

Expr processors(Call& call) {
  const Range range{1, most_processors};
  return remembered(call, "processors", range, [&] {
    return call.input(call.cause(Cause::Kind::Environment, "the number of processors"), range, {});
  });
}

void count_processors(Call& call) { call.give_integer(processors(call)); }

void system_configuration(Call& call) {
  constexpr Integer configured = 83;
  constexpr Integer online = 84;
  const Expr name = call.integer(0);
  if (name == Expr(configured) || name == Expr(online)) return count_processors(call);
  any_number<-1, long_max>(call);
}

void start_process(Call& call) {
  const std::optional<Expr> is_child = call.control().fork();
  if (!is_child) return run_other_code(call);
  const CauseId cause = result_cause(call, Cause::Kind::Environment);
  when(
      call, *is_child,
      [&] {
        note_new_process(call);
        call.give_integer(0);
      },
      [&] { call.give_integer(call.unknown(cause, {1, int_max})); });
}

/// Another program takes the place of the process.
void replace_process(Call& call) {
  if (!call.control().is_forked()) return cannot_follow(call);
  call.assume("the other programs that it starts take no GPU memory");
  call.control().exit_at_once(0);
}

/// For a function that is done with its callbacks when it returns.
void call_back_now(Call& call) {
  std::vector<Value> roots;
  roots.reserve(call.arity());
  for (unsigned index = 0; index < call.arity(); ++index) roots.push_back(call.arg(index));
  call.control().call_back_through(roots, CallbackTime::DuringCall);
  call.clobber_arguments(result_cause(call, Cause::Kind::Unmodelled));
}

void split_time(Call& call) {
  overwrite(call, call.arg(1), sizeof(std::tm), result_cause(call, Cause::Kind::Environment));
  call.give(call.arg(1));
}

void give_thread_variable(Call& call) { call.give(call.thread_variable(call.symbol())); }

constexpr Row rows[] = {
    {"exit|err|errx|verr|verrx", 1, exit_with_status},
    {"_exit|_Exit", 1, exit_at_once},
    {"abort|__assert_fail|__assert|__assert_perror_fail|__stack_chk_fail|__cxa_pure_virtual|"
     "__cxa_deleted_virtual|__cxa_call_unexpected|std::__glibcxx_assert_fail(*",
     0, abort_run},
    {"atexit|__cxa_atexit", 1, register_exit},
    {"getenv|secure_getenv", 1, get_environment},
    {"setenv", 3, set_environment},
    {"unsetenv", 1, unset_environment},
    {"putenv", 1, put_environment},
    {"clearenv", 0, clear_environment},
    {"__errno_location", 0, give_thread_variable},

    {"getpid|getppid|getuid|getpagesize", 0, any_number<0, int_max>},
    {"clock", 0, any_number<0, long_max>},
    {"omp_get_wtime|omp_get_wtick|std::chrono::_V2::*_clock::now()|"
     "std::random_device::_M_getval*",
     0, any_value},
    {"time", 1, get_time},
    {"gettimeofday", 1, report<0, 16>},
    {"clock_gettime|clock_getres", 2, report<1, 16>},
    {"localtime_r|gmtime_r", 2, split_time},
    {"getrusage", 2, report<1, 144>},
    {"strftime", 2, write_unknown_text},
    {"gethostname", 2, get_host_name},
    {"localtime|gmtime|ctime|asctime|setlocale", 0, give_message},
    {"get_nprocs|get_nprocs_conf|omp_get_num_procs|std::thread::hardware_concurrency()", 0,
     count_processors},
    {"sysconf", 1, system_configuration},
    {"ftw|ftw64|nftw|nftw64|scandir|scandir64|scandirat|scandirat64|lfind|twalk|twalk_r|tdestroy|"
     "dl_iterate_phdr|__vramfit_call_back",
     0, call_back_now},
    {"sleep|usleep|nanosleep|sched_yield|"
     "setjmp|_setjmp|__sigsetjmp|std::random_device::_M_init*|"
     "std::random_device::_M_fini()",
     0, succeed},

    // A trace of the stack is only ever printed, so it is taken to be empty.
    {"backtrace|backtrace_symbols|backtrace_symbols_fd", 0, succeed},

    {"fork|vfork", 0, start_process, Trait::Allocates},
    {"execl|execlp|execle|execv|execvp|execve", 0, replace_process, Trait::Allocates},
    {"longjmp|_longjmp|siglongjmp|__longjmp_chk|swapcontext|setcontext", 0, cannot_follow,
     Trait::Allocates},
};

}  // namespace

Table process_models() { return rows; }

}  // namespace vramfit::models
