#include "analyzer/frontend/clang/translator.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Threading.h>

namespace vramfit {
namespace {

/// A preamble takes megabytes and pays at the next edit. Of a whole project, few files get one,
/// and of an older revision none.
constexpr size_t most_jobs_with_preambles = 32;

Translation translation_from(const TaskResult& output) {
  if (!output.succeeded) return {output, {}};
  auto entry = CacheEntry::decode(llvm::MemoryBuffer::getMemBufferCopy(output.text));
  if (!entry) return {{false, "the compiler process gave no result"}, {}};
  return Translation(std::move(*entry));
}

}  // namespace

Translator::Translator(const CompileRequest& request, FileView& files)
    : request_(request), files_(files), environment_(find_environment(files)) {
  if (request.cache_dir && !request.cache_dir->empty()) cache_.emplace(*request.cache_dir);
}

Cache::Key Translator::key_of(const Job& job) const {
  Cache::Key key = identity_of(*job.source, job.pass);
  llvm::append_values(key, "bitcode", environment_.digest, digest(job.source->text),
                      std::to_string(static_cast<unsigned>(job.pass)));
  return key;
}

const Translation* Translator::find(const Job& job) {
  const auto [entry, is_new] = known_.try_emplace(job);
  std::optional<Translation>& translation = entry->second;
  if (is_new && cache_) {
    if (auto cached = cache_->find(key_of(job), files_)) translation.emplace(std::move(*cached));
  }
  return translation ? &*translation : nullptr;
}

Dependencies Translator::dependencies() {
  Dependencies all = files_.seen();
  for (const auto& [job, translation] : known_) {
    if (!translation) continue;
    // A compiler that crashed or was killed may do better next time.
    if (!translation->result().succeeded) all[""] = "unknown";
    translation->entry().all_dependencies([&](llvm::StringRef path, llvm::StringRef state) {
      const auto [entry, is_new] = all.try_emplace(path.str(), state);
      if (!is_new && is_content(state)) entry->second = state;
      return true;
    });
  }
  return all;
}

std::vector<Translator::Job> Translator::run_afresh(std::span<const Job> jobs,
                                                    const Workshop& workshop) {
  const auto task = [&](size_t index) {
    const Job& job = jobs[index];
    const Translation translation = translate(*job.source, job.pass, workshop);
    if (cache_) cache_->store(key_of(job), translation.entry());
    return TaskResult{true, translation.entry().bytes().str()};
  };
  const auto report = [&](size_t index) {
    if (request_.progress)
      request_.progress(++runs_ended_, runs_planned_, jobs[index].source->path);
  };
  runs_planned_ += jobs.size();
  const unsigned workers = llvm::hardware_concurrency(request_.jobs).compute_thread_count();
  std::vector<TaskResult> outputs = run_in_children(jobs.size(), workers, {}, task, report);
  std::vector<Job> crashed;
  for (auto [job, output] : llvm::zip(jobs, outputs)) {
    if (output.crashed) crashed.push_back(job);
    known_[job] = translation_from(std::exchange(output, {}));
  }
  return crashed;
}

void Translator::run(std::span<const Job> jobs) {
  std::vector<Job> missing;
  llvm::copy_if(jobs, std::back_inserter(missing), [&](const Job& job) { return !find(job); });
  if (missing.empty()) return;
  const std::vector<Job> crashed =
      run_afresh(missing, {files_, environment_, cache_ ? &*cache_ : nullptr,
                           missing.size() <= most_jobs_with_preambles && request_.overlay.empty()});
  if (!cache_) return;
  // A precompiled header must never cost a result.
  run_afresh(crashed, {files_, environment_});
  cache_->prune();
}

}  // namespace vramfit
