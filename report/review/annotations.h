#pragma once

#include <string>
#include <vector>

#include "report/result/review.h"

namespace vramfit {

/// A finding as a review shows it: once, however many programs and devices have it.
struct Annotation {
  Finding finding;                    ///< Has a place if its program has any.
  std::vector<std::string> programs;  ///< Such as "solver on a10g".
  std::string key;  ///< Unique in its review, and the same in the next run. A hexadecimal number.
};

/// The gravest first, and among those the new ones. A program that could not be analysed has one.
std::vector<Annotation> annotations_of(const Review& review, const Checkout& checkout);

/// "in solver on a10g, and 2 more".
std::string programs_text(const Annotation& annotation);
/// "1 error, 2 warnings", or "no errors or warnings".
std::string count_text(const std::vector<Annotation>& annotations);
/// The verdict, or that there could be none.
std::string verdict_text(const ProgramOutline& program);

}  // namespace vramfit
