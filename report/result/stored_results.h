#pragma once

#include <filesystem>

#include "analyzer/plan/plan.h"
#include "analyzer/support/json_file.h"
#include "report/result/result_outline.h"

// The document that `--format json` writes. stored_results.cpp describes each of its members once,
// for writing and for reading, so what is written is read back whole.
namespace vramfit {

struct StoredFigure {
  Bytes bytes{};
  Bytes low{};
  Bytes high{};
  std::string origin{};
};

/// The allocations from one site that are live at the peak.
struct StoredBuffer {
  SiteOutline site{};  ///< Its name, size, call, space and place.
  std::uint64_t least_count = 0;
  std::optional<std::uint64_t> most_count{};
  ByteBounds bytes{};
};

struct StoredOverhead {
  std::string kind{};
  ByteBounds bytes{};
};

struct StoredSize {
  SiteOutline site{};  ///< Its name, call, space, formula and place.
};

/// One element of `programs`: a `Result` without its footprint.
struct StoredResult {
  ProgramOutline outline{};
  unsigned gpus = 1;
  std::string os{};
  std::optional<Bytes> host_memory{};
  StoredFigure memory{};
  StoredFigure context{};
  unsigned fullest_gpu = 0;
  std::vector<StoredBuffer> live{};
  std::vector<StoredOverhead> overheads{};
  std::vector<StoredSize> sizes{};
  std::vector<std::string> formulas_hold{};
  std::optional<DefaultRun> defaults{};
  std::vector<std::string> fits_on{};
  std::vector<std::string> assumptions{};
  std::vector<SuppressedFinding> suppressed{};
  std::optional<Verification> verification{};
  plan::Plan plan{};
  /// The members that are only shown, such as `report` and `change`, and those of later releases.
  Json others = Json::object();
};

struct ResultDocument {
  std::vector<StoredResult> programs{};
  Json others = Json::object();  ///< Such as `base`.
};

ResultDocument document_of(std::span<const Result> results);
std::string to_json(ResultDocument document);
/// Throws `InputError`.
ResultDocument read_document(const std::filesystem::path& file);

// The parts that other documents hold too.
Json figure_json(StoredFigure figure);
Json finding_json(Finding finding);
Json site_json(SiteOutline site);

namespace changes {
/// The programs of a document, as a side of a comparison. Throws `InputError`.
std::vector<ProgramOutline> read_results(const std::filesystem::path& file);
}  // namespace changes

}  // namespace vramfit
