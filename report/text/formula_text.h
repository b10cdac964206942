#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analyzer/scaling/formulas.h"

namespace vramfit {

/// The label and the text of each line that a summary gives to formulas and inputs.
std::vector<std::pair<std::string, std::string>> formula_lines(const Formulas& formulas);

}  // namespace vramfit
