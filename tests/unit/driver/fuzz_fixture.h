#pragma once

// Damaged input for a parser: it gives a result or an `InputError`, and nothing else.
// `--gtest_random_seed=N` tries other input.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <sstream>

#include "analyzer/support/input_error.h"

namespace vramfit {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

class FuzzTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  std::size_t below(std::size_t count) { return random_() % count; }

  std::string damaged(std::string text) {
    static const Words hazards{"\"",
                               "'",
                               "\\",
                               "\n",
                               "\r\n",
                               "[",
                               "]",
                               "{",
                               "}",
                               ",",
                               "=",
                               "-",
                               " ",
                               "%",
                               "#",
                               "\xFF",
                               "\xEF\xBB\xBF",
                               std::string(1, '\0'),
                               "0",
                               "-1",
                               "1e999",
                               "nan",
                               "null",
                               "true",
                               "[]",
                               "{}",
                               "\"\"",
                               "99999999999999999999999",
                               "9223372036854775807"};
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
      std::size_t at = below(text.size() + 1);
      std::size_t length = below(8);
      // A whole value in place of another gets past the syntax.
      if (const std::size_t mark = text.find_first_of(":=", at); mark < text.size() && below(2)) {
        at = mark + 1;
        length = text.find_first_of(",\n", at) - at;
      }
      switch (below(8)) {
        case 0:
          text.resize(at);
          break;
        case 1:
          text.erase(at, length);
          break;
        case 2:
          text.insert(at, text.substr(below(text.size() + 1), below(24)));
          break;
        case 3:
          text.insert(at, 1, static_cast<char>(below(256)));
          break;
        default:
          text.replace(at, length, hazards[below(hazards.size())]);
      }
    }
    return text;
  }

  /// Returns how many of the damaged texts were accepted.
  int fuzz(const std::string& sound, int rounds,
           const std::function<void(const std::string&)>& read) {
    EXPECT_NO_THROW(read(sound));
    int accepted = 0;
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      const std::string text = damaged(sound);
      SCOPED_TRACE(testing::PrintToString(text));
      try {
        read(text);
        ++accepted;
      } catch (const InputError& error) {
        EXPECT_STRNE(error.what(), "");
      } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
      }
    }
    return accepted;
  }

  [[nodiscard]] fs::path write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }

  static std::string contents(const fs::path& file) {
    std::ostringstream text;
    text << std::ifstream(file).rdbuf();
    return text.str();
  }

  const fs::path folder = fs::path(testing::TempDir()) / ("fuzz-" + std::to_string(getpid()));

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

}  // namespace vramfit
