// RUN: %natively %s -o %t  && %t
// RUN: %check %s --args= --format json --  | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:0}

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "Inputs/claims.h"

int verbose;
const option options[] = {{"size", required_argument, nullptr, 's'},
                          {"sizes", no_argument, nullptr, 'S'},
                          {"level", optional_argument, nullptr, 'l'},
                          {"verbose", no_argument, &verbose, 7},
                          {}};
enum Form { Short, Long, LongOnly };

// Each option with its argument, then `|` and the operands in their final order.
bool parses(Form form, const char* letters, const char* line, const char* expected) {
  char* words[16] = {strdup("program")};
  int count = 1;
  for (char* word = strtok(strdup(line), " "); word; word = strtok(nullptr, " ")) words[count++] = word;
  char seen[128];
  char* end = seen;
  optind = opterr = 0;
  for (;;) {
    const int option = form == Short  ? getopt(count, words, letters)
                       : form == Long ? getopt_long(count, words, letters, options, nullptr)
                                      : getopt_long_only(count, words, letters, options, nullptr);
    if (option == -1) break;
    end += sprintf(end, "%c%s ", option < ' ' ? '0' + option : option, optarg ? optarg : "");
  }
  end += sprintf(end, "|");
  for (; optind < count; ++optind) end += sprintf(end, " %s", words[optind]);
  return strcmp(seen, expected) == 0;
}

int main() {
  EXPECT(parses(Short, "abn:o::", "-ab -n 5 -n6 -o -o7", "a b n5 n6 o o7 |"));
  EXPECT(parses(Short, "an:", "x -a y z -n 5 w", "a n5 | x y z w"));
  EXPECT(parses(Short, "a", "x -a -- -a y", "a | x -a y"));
  EXPECT(parses(Short, "+a", "-a x -a", "a | x -a"));
  EXPECT(parses(Short, "-a", "x -a y", "1x a 1y |"));
  EXPECT(parses(Short, "n:", "-z - -n", "? ? | -"));
  EXPECT(parses(Short, ":n:", "-n", ": |"));
  EXPECT(parses(Long, "a", "--size 4 x --size=5 --sizes --lev=2 --level -a", "s4 s5 S l2 l a | x"));
  EXPECT(parses(Long, "", "--siz --nothing --sizes=1 --verb", "? ? ? 0 |") && verbose == 7);
  EXPECT(parses(LongOnly, "as:", "-size 4 -s 5 -a -level=1", "s4 s5 a l1 |"));
  return finish();
}
