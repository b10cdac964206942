// A string of unknown length leaves the members beside it known.
// RUN: %natively -std=c++17 %s -o %t && %t && echo a-word-of-some-length | %t
// RUN: %check %s --args= --format json -- -std=c++17 | %flat | FileCheck %s
// RUN: %check %s --args= --format json -- -std=c++20 | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:5}

#include <unistd.h>

#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "Inputs/claims.h"

struct Settings {
  std::string name;
  std::string other = "known";
  int size = 7;
  int* pointer = &size;
};

template <class Change>
void keeps_neighbours(Change change) {
  Settings settings;
  change(settings.name);
  EXPECT(settings.size == 7 && *settings.pointer == 7 && settings.other == "known");
}

std::string any_text() {
  char text[64] = {};
  (void)!read(0, text, 63);
  return text;
}

int main() {
  const std::string text = any_text();
  const bool flag = getpid() % 2 == 0;
  keeps_neighbours([&](std::string& name) { name = text; });
  keeps_neighbours([&](std::string& name) { name = any_text(); });
  keeps_neighbours([&](std::string& name) { name = text.c_str(); });
  keeps_neighbours([&](std::string& name) { name = "a" + text + "b"; });
  keeps_neighbours([&](std::string& name) { name.append(text).append("/").insert(0, text); });
  keeps_neighbours([&](std::string& name) { name.resize(text.size()); });
  keeps_neighbours([&](std::string& name) { name.assign(text.size(), '-').clear(); });
  keeps_neighbours([&](std::string& name) {
    std::string copy = text;
    name.swap(copy);
  });
  keeps_neighbours([&](std::string& name) {
    for (const char letter : text) name += letter;
  });
  keeps_neighbours([&](std::string& name) {
    if (flag) name = "a text that is too long for a short string";
    for (int i = 0; i < 20; ++i) name += "more";
  });

  const Settings made{text};
  Settings copy = made;
  const Settings moved = std::move(copy);
  EXPECT(moved.size == 7 && moved.other == "known");
  std::map<int, Settings> table;
  for (int key = 0; key < 3; ++key) table.emplace(key, made);
  EXPECT(table.size() == 3 && table.at(2).size == 7);

  // What was known of the string itself stays so, and no more.
  std::string line = "id=";
  line += text;
  EXPECT(line[0] == 'i' && line[2] == '=');
  UNKNOWN(line[3] == 'a');
  UNKNOWN(line.size() == 3);
  UNKNOWN(line.capacity() > 20);
  UNKNOWN(moved.name.empty());
  std::string twice = "ab";
  twice.append(twice.data(), flag ? 1 : 2);
  EXPECT(twice[0] == 'a' && twice[1] == 'b');
  UNKNOWN(twice[2] == 'a' && twice.size() == 4);
  return finish();
}
