#include <dlfcn.h>
#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "analyzer/support/input_error.h"
#include "analyzer/support/installation.h"
#include "verifier/cuda/gpu_watch.h"
#include "verifier/replay/gpu.h"
#include "verifier/trace/recording.h"
#include "verifier/trace/tracer/log_format.h"

namespace vramfit::verifier {
namespace {

using Environment = decltype(Invocation::environment);

struct IdleCard {
  ShortText<256> product;
  Bytes context;
};

/// What a process that does nothing takes of the card, with these variables set.
IdleCard measure_idle(const std::filesystem::path& library, const Environment& environment) {
  IdleCard idle;
  const Ending check = in_child(idle, std::chrono::seconds(60), [&](IdleCard& seen) {
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    const Card card = open_gpu(0)->card();
    seen = {{card.product}, Bytes(card.memory - card.free) - Bytes(card.others.value_or(0))};
    // The driver says nothing where it cannot load the tracer, and the program would seem to take
    // nothing.
    if (dlopen(library.c_str(), RTLD_NOW) != nullptr) return;
    throw InputError(
        fmt::format("cannot load the tracer ({}); LD_LIBRARY_PATH must lead to CUPTI, and TMPDIR "
                    "allow programs to run",
                    dlerror()));
  });
  if (!check.succeeded()) throw InputError("the check for a GPU " + to_string(check));
  return idle;
}

/// The tracer looks for CUPTI in its own folder too.
void link_cupti_into(const FilePath& folder) {
  for (const std::vector<FilePath>& roots : {named_toolkits(), usual_toolkits()}) {
    for (const FilePath& root : roots) {
      for (const char* part : {"lib", "lib64", "extras/CUPTI/lib64"}) {
        for (const FilePath& file : entries_of(root / part)) {
          std::error_code is_linked_already;
          if (file.stem() == "libcupti.so")
            create_symlink(absolute(file), folder / file.filename(), is_linked_already);
        }
      }
    }
  }
}

Ending run_watched(const Invocation& program, std::chrono::seconds time_limit, GpuWatch& watch) {
  // The thread inherits the mask, and so leaves all signals to `run_program`.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const std::jthread counter([&](const std::stop_token& stop) {
    // Creating a context takes longer than this.
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50)))
      watch.count_processes();
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return run_program(program, time_limit);
}

}  // namespace

Recording trace(Invocation program, std::chrono::seconds time_limit) {
  const ScratchFolder folder;
  const std::filesystem::path library = folder.write("libvramfit-trace.so", tracing_library());
  link_cupti_into(library.parent_path());
  const auto traced_to = [&](const std::filesystem::path& log) -> Environment {
    return {{"CUDA_INJECTION64_PATH", library}, {trace_log_variable, log}};
  };
  const IdleCard plain = measure_idle(library, {});
  const IdleCard traced = measure_idle(library, traced_to(folder.write("idle", "")));

  const std::filesystem::path log = folder.write("log", "");
  program.environment = traced_to(log);
  GpuWatch watch;
  const Ending ending = run_watched(program, time_limit, watch);
  Recording recording =
      read_trace_log(log, {plain.context, traced.context - plain.context,
                           [&](const std::string& bus) { return watch.other_use(bus); }});
  recording.product = plain.product.str();
  recording.ending = ending;
  if (recording.command.empty()) recording.command = program.words;
  return recording;
}

}  // namespace vramfit::verifier
