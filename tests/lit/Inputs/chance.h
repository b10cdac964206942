// Seeds `rand` from the clock, for tests in which it stands for any number.
#pragma once

#include <cstdlib>
#include <ctime>

static const bool is_seeded = (std::srand(std::time(nullptr)), true);
