#pragma once

// A `Result` is all that is known of one program on one target. Reports print it and analyse
// nothing. It has two smaller forms, which hold no footprint:
//
//   ProgramSummary  what is compared and reviewed, of a fresh result or of a stored one
//   StoredResult    the summary and all else that `--format json` holds
//
//   write(file, to_json(results));
//   ResultDocument document = read_document(file);
//   document.programs[0].peaks[0].bytes;  // as `results[0].estimate.device.bytes`

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/scaling/formulas.h"
#include "rules/rule.h"

namespace vramfit {

namespace advice {
struct Explanation;
}

/// What a real GPU showed of a result.
struct Verification {
  enum class Method : std::uint8_t { Replay, Trace };
  struct Row {
    std::string what;  ///< Such as "total" or "device peak".
    ByteBounds predicted;
    Bytes measured;
  };
  Method method = Method::Replay;
  std::string gpu;  ///< As the driver names it.
  bool agrees = true;
  std::vector<Row> rows;
  std::vector<std::string> notes;
};

/// All that is known of one program on one target.
struct Result {
  std::string name;
  Target target;
  Footprint footprint;
  Estimate estimate;
  Findings findings;
  std::vector<DeviceProfile> devices_that_fit;  ///< Smallest first.
  Formulas formulas{};
  std::optional<Verification> verification{};
  /// The configured scenario, if any. With `name` and the device, it identifies the result.
  std::string scenario{};
  /// Why the program could not be analysed. If it is set, so is a finding that says the same.
  std::string failure{};
  std::vector<SuppressedFinding> suppressed{};
  /// It has the findings in the changed functions of one file, and no amounts.
  bool is_file_check = false;
  /// Of a library's entry: all that keeps it from being exact, of which few get a note.
  std::vector<Related> unknowns{};
  /// With the CPU; null where none is made.
  std::shared_ptr<const advice::Comparison> comparison{};
  std::shared_ptr<const advice::Explanation> explanation{};  ///< Null but for the full report.
};

struct TextStyle {
  bool colour = false;
  /// The line at a location, without its ending. Empty where it cannot be read.
  std::function<std::optional<std::string>(const Location&)> source_line;
  bool hides_old = false;  ///< As in `Review`.
  bool omits_summaries = false;
};

std::string to_text(std::span<const Result> results, const TextStyle& style);
std::string findings_to_text(const std::string& program, const Findings& findings,
                             const TextStyle& style);
std::string to_json(std::span<const Result> results);

// The full report: all that is known of each result, with its explanation where it has one.
std::string report_to_text(std::span<const Result> results, const TextStyle& style);
std::string report_to_markdown(std::span<const Result> results, const TextStyle& style);
/// One file, which needs no network.
std::string report_to_html(std::span<const Result> results, const TextStyle& style);

std::string rule_to_markdown(const Rule& rule);
std::string rules_to_markdown(std::span<const Rule* const> rules);

std::string devices_to_text(std::span<const DeviceProfile> devices);
/// Each element of `devices` in the output is a profile that `--device` reads.
std::string devices_to_json(std::span<const DeviceProfile> devices);

}  // namespace vramfit
