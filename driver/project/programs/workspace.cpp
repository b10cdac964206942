#include "driver/project/programs/workspace.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

#include <numeric>

#include "analyzer/program/notes.h"
#include "driver/project/programs/reach.h"

namespace vramfit::project {
namespace {

/// Following links is slow, so it is done only where the name is the same.
bool is_among(const FilePath& file, const std::vector<FilePath>& headers) {
  const FilePath name = file.filename();
  return llvm::any_of(headers, [&](const FilePath& header) {
    return (header.native().ends_with(name.native()) || is_symlink(header)) && real_path(header) == file;
  });
}

}  // namespace

Workspace::Workspace(Build build, const CompileRequest& request, const IsSupplied& is_supplied)
    : build_(std::move(build)),
      index_(std::make_unique<SourceIndex>(build_.units, request)),
      reach_(std::make_unique<Reach>(build_, *index_, is_supplied)) {
  for (const auto& [file, text] : request.overlay) {
    const bool is_listed = std::ranges::count(build_.units, file, &Unit::file) != 0;
    if (text && is_source(file) && !is_file(file) && !is_listed) add_spare(file);
  }
}

Workspace::~Workspace() = default;

void Workspace::find_programs() { build_.candidates = find_candidates(build_.units, *index_); }

UnitId Workspace::add_unit(Unit unit) {
  build_.units.push_back(std::move(unit));
  return build_.units.size() - 1;
}

void Workspace::add_candidate(Candidate candidate) {
  build_.candidates.push_back(std::move(candidate));
}

void Workspace::add_spare(const FilePath& file) {
  if (build_.units.empty()) return;
  const UnitId spare = add_unit(make_unit(file, {}, {}));
  // A unit that the overlay hides may be the same file under its new name.
  const auto likeness = [&](UnitId id) {
    const FilePath& other = build_.units[id].file;
    std::size_t names = 0;
    if (index_->is_hidden(id)) {
      const Outline outline = outline_of(read_text(other).value_or(""));
      for (const llvm::StringRef name : outline.outer.keys()) {
        names += index_->outline(spare).outer.count(name);
      }
    }
    return std::tuple(names, other.extension() == file.extension(), shared_depth(other, file));
  };
  UnitIds others(spare);
  std::iota(others.begin(), others.end(), 0);
  const UnitId model = *std::ranges::max_element(others, {}, likeness);
  build_.units[spare].command.flags = build_.units[model].command.flags;
  build_.units[spare].command.toolchain = build_.units[model].command.toolchain;
  build_.spares.push_back({spare, model});
}

UnitIds Workspace::units_with(const std::set<FilePath>& files, std::set<FilePath>& known) {
  UnitIds all(build_.units.size());
  std::iota(all.begin(), all.end(), 0);
  index_->scan_all(all);
  UnitIds unsure;
  if (llvm::any_of(files, is_header)) {
    std::ranges::copy_if(all, std::back_inserter(unsure), [&](UnitId id) {
      return !index_->scan(id).is_complete &&
             llvm::any_of(build_.candidates, [&](const Candidate& each) {
               return llvm::is_contained(each.own, id) || llvm::is_contained(*each.pool, id);
             });
    });
    index_->summarise_all(unsure);
  }
  UnitIds found;
  for (const UnitId id : all) {
    for (const FilePath& file : files) {
      if (!lies_in(build_.units[id].file, file) && !is_among(file, index_->scan(id).includes) &&
          !(llvm::is_contained(unsure, id) && is_among(file, index_->summary(id).includes))) {
        continue;
      }
      known.insert(file);
      if (!llvm::is_contained(found, id)) found.push_back(id);
    }
  }
  return found;
}

std::set<std::size_t> Workspace::candidates_with(UnitId id) { return reach_->candidates_with(id); }

bool Workspace::holds(const Assembly& assembly, const std::set<FilePath>& files) {
  const auto any_holds = [&](const auto& test) {
    return llvm::any_of(
        llvm::concat<const UnitId>(assembly.members, assembly.doubtful), [&](UnitId id) {
          return llvm::any_of(files, [&](const FilePath& file) { return test(id, file); });
        });
  };
  const auto is_it = [&](UnitId id, const FilePath& file) {
    return lies_in(build_.units[id].file, file);
  };
  const auto includes_it = [&](UnitId id, const FilePath& file) {
    const bool may_include = is_among(file, index_->scan(id).includes);
    if (!may_include && index_->scan(id).is_complete) return false;
    const FileSummary& summary = index_->summary(id);
    return summary.failure ? may_include : is_among(file, summary.includes);
  };
  return any_holds(is_it) || any_holds(includes_it);
}

bool Workspace::has_main(UnitId id) { return index_->has_main(id); }

bool Workspace::may_use_gpu(std::span<const UnitId> ids) {
  return llvm::any_of(ids, [&](UnitId id) { return index_->may_use_gpu(id); });
}

CompileRequest Workspace::request_for(std::span<const UnitId> ids) const {
  return index_->request_for(ids);
}

bool is_extension(const Program& program) { return !notes::exports_of(program.host()).empty(); }

bool defines_main(const Program& program) {
  const llvm::Function* main = program.host().getFunction("main");
  return main != nullptr && !main->isDeclaration();
}

std::string signature_of(const std::string& symbol) { return llvm::demangle(symbol); }

}  // namespace vramfit::project
