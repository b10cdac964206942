// Prints the random programs that tests/data/card-totals-*.txt measure.
#include <iostream>
#include <numeric>

#include "tests/unit/analyzer/exec/random_programs/card_generator.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: vramfit-card-programs FIRST-SEED COUNT\n";
    return 2;
  }
  std::vector<unsigned> seeds(std::stoul(argv[2]));
  std::iota(seeds.begin(), seeds.end(), std::stoul(argv[1]));
  std::cout << vramfit::card_programs("card_prelude.inc", seeds);
}
