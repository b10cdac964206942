// What the parsers of configuration files rely on: the C locale, <regex>, and numbers from text.
// RUN: %natively -std=c++17 %s -o %t && %t
// RUN: %check %s --args= --format json -- -std=c++17 | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:1}

#include <libgen.h>

#include <charconv>
#include <clocale>
#include <cstring>
#include <locale>
#include <regex>
#include <sstream>
#include <system_error>

#include "Inputs/claims.h"

void facets() {
  const std::locale plain;
  EXPECT(plain == std::locale::classic() && plain == std::locale("C"));
  EXPECT(std::isspace('\t', plain) && !std::isalpha('4', plain));
  EXPECT(std::tolower('Q', plain) == 'q' && std::toupper('-', plain) == '-');
  EXPECT(std::use_facet<std::numpunct<char>>(plain).decimal_point() == '.');
  EXPECT(*localeconv()->decimal_point == '.' && *localeconv()->thousands_sep == '\0');
  std::istringstream text("12 34");
  text.imbue(std::locale::classic());
  int number = 0;
  EXPECT(text >> number && number == 12 && std::isdigit('1', text.getloc()));
  // The environment chooses this one.
  UNKNOWN(std::locale("") == plain);
}

void expressions() {
  const std::string line = "  cells = 640x480  # comment";
  std::smatch parts;
  EXPECT(std::regex_search(line, parts, std::regex(R"((\w+)\s*=\s*([0-9]+)x(\d{1,4}))")));
  EXPECT(parts[1] == "cells" && std::stoi(parts[2]) * std::stoi(parts[3]) == 307200);
  EXPECT(std::regex_replace(line, std::regex("#.*| "), "") == "cells=640x480");
  bool refused = false;
  try {
    std::regex("(");
  } catch (const std::regex_error&) {
    refused = true;
  }
  EXPECT(refused);
}

void numbers() {
  const char text[] = "2.5e3,x";
  double wide = 0;
  const auto [end, error] = std::from_chars(text, text + 7, wide);
  EXPECT(wide == 2500 && end == text + 5 && error == std::errc());
  float narrow = 7;
  EXPECT(std::from_chars(text + 6, text + 7, narrow).ec == std::errc::invalid_argument);
  EXPECT(narrow == 7 && std::from_chars(text, text + 3, narrow).ptr == text + 3 && narrow == 2.5F);
  char* rest = nullptr;
  EXPECT(static_cast<int>(strtold(text, &rest)) == 2500 && *rest == ',');
  EXPECT(static_cast<double>(std::stold("0.25")) == 0.25);
}

void error_codes() {
  const std::error_code none;
  const std::error_code missing(ENOENT, std::system_category());
  EXPECT(!none && missing == std::errc::no_such_file_or_directory && missing != none);
  EXPECT(strcmp(missing.category().name(), "system") == 0);
  EXPECT(std::make_error_code(std::errc::io_error) != std::errc::timed_out);
}

void moved_streams() {
  std::istringstream first("10 ff 30");
  int number = 0;
  first >> number >> std::hex;
  std::istringstream second(std::move(first));
  EXPECT(second >> number && number == 255);
  first = std::istringstream("7 key=value");
  first.swap(second);
  EXPECT(first >> number && number == 48 && second >> number && number == 7);
  char word[16];
  EXPECT(second.get(word, 16, '=') && strcmp(word, " key") == 0 && second.peek() == '=');
  EXPECT(second.get(word, 3) && second.gcount() == 2 && strcmp(word, "=v") == 0);
  EXPECT(second.get(word, 16).eof() && !second.fail() && !second.get(word, 16));
}

bool splits(const char* path, const char* folder, const char* name) {
  return strcmp(dirname(strdup(path)), folder) == 0 && strcmp(basename(strdup(path)), name) == 0;
}

int main() {
  facets();
  expressions();
  numbers();
  error_codes();
  moved_streams();
  EXPECT(splits("run/deck.in", "run", "deck.in") && splits("deck.in", ".", "deck.in"));
  EXPECT(splits("/a//b/", "/a", "b") && splits("/a", "/", "a") && splits("/", "/", "/"));
  EXPECT(splits("", ".", "."));
  return finish();
}
