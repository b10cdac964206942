#pragma once

#include <memory>
#include <set>
#include <span>

#include "driver/project/build/build.h"

namespace vramfit::project {

class Reach;

/// A build with one set of extra flags and one overlay. It compiles files only as queries need
/// them, and keeps what it learns. Any query may throw `InputError` where CUDA's headers are
/// missing.
class Workspace {
 public:
  /// `request` says how to compile, and its files are ignored. Sources that only its overlay has
  /// become spares.
  Workspace(Build build, const CompileRequest& request, const IsSupplied& is_supplied);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] const Build& build() const { return build_; }
  /// For a build that has no candidates yet.
  void find_programs();
  UnitId add_unit(Unit unit);
  void add_candidate(Candidate candidate);
  void set_candidates(std::vector<Candidate> kept) { build_.candidates = std::move(kept); }
  void add_spare(const FilePath& file);

  /// The units that are, may include, or lie in one of `files`, which are real paths.
  /// Adds to `known` each of `files` that led to a unit.
  UnitIds units_with(const std::set<FilePath>& files, std::set<FilePath>& known);
  /// Indexes of the candidates that may hold the unit.
  std::set<std::size_t> candidates_with(UnitId id);
  /// Whether one of `files` is part of the program, by the compiler's list of includes.
  bool holds(const Assembly& assembly, const std::set<FilePath>& files);

  bool has_main(UnitId id);
  bool may_use_gpu(std::span<const UnitId> ids);
  /// Does what the linker would: starts from the candidate's own units, and adds those that define
  /// what is needed. A choice that it cannot make becomes a doubt.
  Assembly assemble(const Candidate& candidate);
  [[nodiscard]] CompileRequest request_for(std::span<const UnitId> ids) const;

 private:
  Build build_;
  std::unique_ptr<SourceIndex> index_;
  std::unique_ptr<Reach> reach_;
};

[[nodiscard]] bool defines_main(const Program& program);
/// Whether it exports functions to Python.
bool is_extension(const Program& program);
/// The demangled name, which `find_model` takes beside the symbol.
std::string signature_of(const std::string& symbol);

}  // namespace vramfit::project
