#include "analyzer/frontend/compile.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Threading.h>

#include <set>

#include "analyzer/frontend/clang/translator.h"
#include "analyzer/frontend/command/architectures.h"
#include "analyzer/frontend/command/include_scanner.h"
#include "analyzer/frontend/command/search_folders.h"
#include "analyzer/frontend/command/toolchains.h"
#include "analyzer/frontend/fortran/fortran.h"
#include "analyzer/frontend/link.h"
#include "analyzer/program/notes.h"
#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;
using Job = Translator::Job;

std::vector<SourceCommand> fortran_commands(const CompileRequest& request) {
  std::vector<SourceCommand> commands = commands_of(request);
  std::erase_if(commands, [](const SourceCommand& each) { return !is_fortran(each.file); });
  return commands;
}

std::vector<Source> read_program(const CompileRequest& request, FileView& files) {
  std::vector<Source> sources;
  std::set<llvm::sys::fs::UniqueID> seen;
  for (const SourceCommand& command : commands_of(request)) {
    if (is_fortran(command.file)) continue;
    const std::string& path = sources.emplace_back(read_source(command, request, files)).path;
    const auto status = files.status(path);
    if (status && !seen.insert(status->getUniqueID()).second) {
      refuse_source(path, "it is given twice");
    }
  }
  if (commands_of(request).empty()) throw InputError("no source files were given");
  return sources;
}

std::vector<Job> host_jobs(std::span<const Source> sources) {
  std::vector<Job> jobs;
  for (const Source& source : sources) jobs.push_back({&source});
  return jobs;
}

/// The host code says which device pass a file needs. Until it is known, a guess lets both run at
/// once.
std::vector<Job> jobs_for(std::span<const Source> sources, Translator& translator,
                          FileView& files) {
  IncludeScanner scanner(files);
  std::vector<Job> jobs = host_jobs(sources);
  for (const Source& source : sources) {
    DevicePass pass = DevicePass::None;
    if (const Translation* host = translator.find({&source})) {
      pass = host->device_pass();
    } else if (source.language == Language::Cuda && scanner.mentions_kernels(source)) {
      pass = DevicePass::OwnKernels;
    }
    if (pass != DevicePass::None) jobs.push_back({&source, pass});
  }
  return jobs;
}

/// A run launches the kernels of few of a large program's files, and device code is the slower
/// half. Relocatable code is one module, so it is all needed.
bool defers_device_code(std::span<const Source> sources) {
  constexpr std::ptrdiff_t most_eager_files = 32;
  return std::ranges::count(sources, Language::Cuda, &Source::language) > most_eager_files &&
         llvm::none_of(sources, [](const Source& each) { return each.flags.relocatable; });
}

TaskResult compile_device_code(const CompileRequest& request, const Source& source,
                               DevicePass pass) {
  FileView files(request.overlay);
  Translator translator(request, files);
  const Job job{&source, pass};
  translator.run({&job, 1});
  if (request.on_read) request.on_read(translator.dependencies());
  return translator.find(job)->result();
}

std::vector<fs::path> own_headers(const Source& source, const Translation& translation,
                                  FileView& files) {
  std::vector<std::string> system_folders = source.system_folders;
  for (const std::string& word : source.flags.preprocessor) {
    if (is_toolkit_folder(word, files)) system_folders.push_back(word);
  }
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  std::set<fs::path> headers;
  translation.entry().all_dependencies([&](StringRef path, StringRef state) {
    if (is_content(state) && !lies_under(path, system_folders)) {
      headers.insert((here / path.str()).lexically_normal());
    }
    return true;
  });
  return {headers.begin(), headers.end()};
}

std::vector<std::string> assumptions_of(std::span<const Source> sources) {
  std::vector<std::string> assumptions;
  std::set<std::string> flags;
  for (const Source& source : sources) {
    for (const std::string& each : source.assumptions) {
      if (!llvm::is_contained(assumptions, each)) assumptions.push_back(each);
    }
    flags.insert(source.flags.unknown.begin(), source.flags.unknown.end());
  }
  if (!flags.empty()) {
    assumptions.push_back(
        fmt::format("flags that vramfit does not know leave the source's meaning as it is: `{}`",
                    llvm::join(flags, "`, `")));
  }
  return assumptions;
}

}  // namespace

std::optional<fs::path> default_cache_dir() {
  llvm::SmallString<128> folder;
  if (!llvm::sys::path::cache_directory(folder)) return std::nullopt;
  return fs::path(folder.c_str()) / "vramfit";
}

Program compile(const CompileRequest& request) {
  FileView files(request.overlay);
  std::vector<Source> sources = read_program(request, files);
  Translator translator(request, files);
  resolve_toolchains(sources, request, translator.environment(), files);
  aim_at(request.capability, sources, files);
  const auto later =
      defers_device_code(sources) ? std::make_shared<const CompileRequest>(request) : nullptr;
  if (request.is_host_only || later) {
    translator.run(host_jobs(sources));
  } else {
    translator.run(jobs_for(sources, translator, files));
    // Those that the guess missed.
    translator.run(jobs_for(sources, translator, files));
  }

  std::vector<CompiledFile> compiled;
  std::vector<Omission> lost = request.omissions;
  for (Source& source : sources) {
    const std::string path = notes::tidy_path(source.path);
    for (const std::string& flag : source.flags.offloading)
      lost.push_back(
          {{path, 1, 1}, fmt::format("what `{}` makes the compiler put on the GPU", flag)});
    const Translation& host = *translator.find({&source});
    const DevicePass pass = request.is_host_only ? DevicePass::None : host.device_pass();
    if (pass != DevicePass::None && request.capability) {
      if (auto problem = why_nothing_runs(source, *request.capability))
        source.assumptions.push_back(std::move(*problem));
    }
    TaskResult result = host.result();
    if (result.succeeded) {
      CompiledFile& file = compiled.emplace_back(path, std::move(result.text), pass);
      file.build = device_build(source, request.capability);
      if (pass == DevicePass::None) continue;
      if (later) {
        file.compile_device = [=] { return compile_device_code(*later, source, pass); };
      } else {
        file.device = translator.find({&source, pass})->result();
      }
    } else {
      lost.push_back({{path, 1, 1},
                      fmt::format("`{}`, which did not compile ({})", path, result.text),
                      false,
                      true});
    }
  }
  compile_fortran(fortran_commands(request), request, files, compiled, lost);
  if (request.on_read) {
    FileStates read = translator.dependencies();
    // Flang reads files that are not listed. This state never holds.
    if (!fortran_commands(request).empty()) read[""] = "unknown";
    request.on_read(read);
  }
  if (compiled.empty())
    refuse_source(sources[0].path, translator.find({&sources[0]})->result().text);
  return link(compiled, request.libraries, lost, assumptions_of(sources),
              llvm::any_of(sources, [](const Source& each) { return each.flags.relocatable; }),
              {request.trusted_cuda_path, request.cache_dir});
}

std::vector<FileSummary> summarise(const CompileRequest& request) {
  FileView files(request.overlay);
  std::vector<FileSummary> summaries;
  std::vector<Source> sources;
  for (const SourceCommand& command : commands_of(request)) {
    FileSummary& summary = summaries.emplace_back();
    try {
      sources.push_back(read_source(command, request, files));
    } catch (const InputError& error) {
      summary.failure = error.what();
    }
  }
  Translator translator(request, files);
  resolve_toolchains(sources, request, translator.environment(), files);
  translator.run(host_jobs(sources));
  auto next = sources.cbegin();
  for (FileSummary& summary : summaries) {
    if (summary.failure) continue;
    const Source& source = *next++;
    const Translation& host = *translator.find({&source});
    summary = host.summary();
    if (summary.failure) continue;
    summary.includes = own_headers(source, host, files);
  }
  return summaries;
}

void fill_cache(const CompileRequest& request) {
  FileView files(request.overlay);
  std::vector<Source> sources;
  for (const SourceCommand& command : commands_of(request)) {
    try {
      if (!is_fortran(command.file)) sources.push_back(read_source(command, request, files));
    } catch (const InputError&) {
      continue;
    }
  }
  Translator translator(request, files);
  resolve_toolchains(sources, request, translator.environment(), files);
  aim_at(request.capability, sources, files);
  if (!request.cache_dir) return;
  translator.run(request.is_host_only || defers_device_code(sources)
                     ? host_jobs(sources)
                     : jobs_for(sources, translator, files));
}

void fill_cache(const CompileRequest& one, const CompileRequest& other) {
  const auto task = [&](size_t index) {
    TaskResult compiled{true, ""};
    CompileRequest request = index == 0 ? one : other;
    request.progress = [&](size_t, size_t, const std::string& file) { compiled.text = file; };
    try {
      fill_cache(request);
    } catch (const InputError&) {
      compiled.succeeded = false;
    }
    return compiled;
  };
  if (!one.cache_dir || llvm::hardware_concurrency(one.jobs).compute_thread_count() < 2) return;
  for (const TaskResult& compiled : run_in_children(2, 2, {}, task)) {
    if (compiled.succeeded && !compiled.text.empty() && one.progress)
      one.progress(1, 1, compiled.text);
  }
}

std::vector<IncludeScan> scan_includes(const CompileRequest& request) {
  FileView files(request.overlay);
  IncludeScanner scanner(files);
  std::vector<IncludeScan> scans;
  for (const SourceCommand& command : commands_of(request)) {
    if (is_fortran(command.file)) {
      // Any file of the project may define a module that it uses.
      scans.emplace_back().is_complete = false;
      continue;
    }
    try {
      scans.push_back(scanner.scan(read_source(command, request, files)));
    } catch (const InputError&) {
      scans.emplace_back().is_complete = false;
    }
  }
  return scans;
}

}  // namespace vramfit
