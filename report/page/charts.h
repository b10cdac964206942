#pragma once

#include <string>

#include "analyzer/advice/explanation.h"

// Pictures as HTML with inline SVG. Their colours are classes of report.css.
namespace vramfit::charts {

std::string timeline(const bloat::Timeline& timeline, Bytes limit);
std::string waterfall(const bloat::Comparison& comparison, Bytes limit);
std::string curve(const bloat::Curve& curve, const Target& target);

}  // namespace vramfit::charts
