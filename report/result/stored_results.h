#pragma once

#include <filesystem>

#include "analyzer/plan/plan_json.h"
#include "report/result/summary.h"
#include "report/text/labels.h"

// The document that `--format json` writes. stored_results.cpp describes each of its members once,
// for writing and for reading, so what is written is read back whole.
namespace vramfit {

/// The allocations from one site that are live at the peak.
struct StoredBuffer {
  SiteSummary site{};  ///< Its name, size, call, space and place.
  std::uint64_t least_count = 0;
  std::optional<std::uint64_t> most_count{};
  ByteBounds bytes{};
};

struct StoredOverhead {
  std::string kind{};
  ByteBounds bytes{};
};

struct StoredSize {
  SiteSummary site{};  ///< Its name, call, space, formula and place.
};

struct StoredTensor {
  std::string name{};
  std::string spec{};
  bool is_given = false;
};

struct StoredCopy {
  StoredSize size{};
  std::string when{};
};

/// One element of `programs`: a `Result` without its footprint.
struct StoredResult : ProgramSummary {
  unsigned gpus = 1;
  Os os = Os::Linux;
  std::optional<Bytes> host_memory{};
  Figure context{};
  unsigned fullest_gpu = 0;
  std::optional<unsigned> ranks{};
  std::optional<ByPeak<PeakSummary>> kept{};  ///< Of a library's call.
  std::vector<Related> unknowns{};
  std::vector<StoredBuffer> live{};
  std::vector<StoredOverhead> overheads{};
  std::vector<StoredSize> sizes{};
  std::vector<StoredTensor> tensors{};
  std::vector<StoredCopy> copies{};
  std::vector<std::string> formulas_hold{};
  std::vector<std::string> fits_on{};
  std::vector<std::string> assumptions{};
  std::optional<Verification> verification{};
  plan::Plan plan{};
  /// The members that are only shown, such as `report` and `change`, and those of later releases.
  Json others = Json::object();
};

struct ResultDocument {
  std::vector<StoredResult> programs{};
  Json others = Json::object();  ///< Such as `base`.
};

StoredResult stored(const Result& result);
ResultDocument document_of(std::span<const Result> results);
std::string to_json(ResultDocument document);
/// Throws `InputError`.
ResultDocument read_document(const std::filesystem::path& file);
/// Of a text that `to_json` gave.
ResultDocument parse_document(std::string_view text);

// The parts that other documents hold too.
inline Severity last_of(Severity /*any*/) { return Severity::Note; }
inline Confirmation last_of(Confirmation /*any*/) { return Confirmation::NotChecked; }
void describe(JsonMembers& members, Figure& figure);
void describe(JsonMembers& members, Finding& finding);
void describe(JsonMembers& members, SiteSummary& site);
void describe(JsonMembers& members, PeakSummary& peak);

namespace changes {
/// The programs of a document, as a side of a comparison. Throws `InputError`.
std::vector<ProgramSummary> read_results(const std::filesystem::path& file);
}  // namespace changes

}  // namespace vramfit
