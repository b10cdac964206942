#pragma once

#include "report/result/report.h"

// All that is known of each result, with its explanation where it has one.
namespace vramfit {

std::string report_to_text(std::span<const Result> results, const TextStyle& style);
std::string report_to_markdown(std::span<const Result> results, const TextStyle& style);
/// One file, which needs no network and runs no script.
std::string report_to_html(std::span<const Result> results, const TextStyle& style);

}  // namespace vramfit
