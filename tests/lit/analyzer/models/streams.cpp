// RUN: %natively %s -o %t  && %t
// RUN: %check %s --args= --format json --  | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:0}

#include <iomanip>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>

#include "Inputs/claims.h"

void writing() {
  std::ostringstream out;
  out << "n=" << 42 << ',' << -7l << ',' << 2.5 << ',' << true << std::string("!") << std::endl;
  EXPECT(out.str() == "n=42,-7,2.5,1!\n" && out.tellp() == 15);
  out.str("");
  out << std::setw(5) << std::setfill('0') << 12 << '|' << std::hex << 255u << '|' << std::fixed
      << std::setprecision(2) << 1.0f << '|' << std::left << std::setw(3) << "a" << std::boolalpha
      << false << std::setbase(8) << 8 << std::setiosflags(std::ios::showpos) << 0.5
      << std::resetiosflags(std::ios::showpos) << 0.5;
  EXPECT(out.str() == "00012|ff|1.00|a00false10+0.500.50");
  std::ostringstream over("abcdef"), after("abc", std::ios::ate);
  over.put('X').write("YZ", 2).seekp(5) << 9;
  after << 'd' << std::flush;
  EXPECT(over.str() == "XYZde9" && after.str() == "abcd");
}

void reading() {
  std::istringstream in(" 12 -3x 1e3 word ff");
  int first = 0;
  long second = 0;
  char letter = 0;
  double real = 0;
  std::string word;
  unsigned hex = 0;
  EXPECT(in >> first >> second >> letter >> real >> word >> std::hex >> hex);
  EXPECT(first == 12 && second == -3 && letter == 'x' && real == 1000 && word == "word" && hex == 255);
  EXPECT(in.eof() && !in.fail() && !(in >> first) && first == 12);
  in.clear();
  in.str("none");
  EXPECT(!(in >> std::dec >> first) && first == 0 && !in.eof());

  std::stringstream list("4,8,,16");
  int sum = 0, fields = 0;
  for (std::string field; std::getline(list, field, ','); ++fields) sum += field.empty() ? 0 : std::stoi(field);
  EXPECT(sum == 28 && fields == 4);

  std::istringstream bytes("ab;  cd\nefgh");
  char text[8] = {};
  EXPECT(bytes.peek() == 'a' && bytes.get() == 'a' && bytes.unget().get() == 'a');
  EXPECT((bytes.ignore(9, ';') >> std::ws).tellg() == 5 && bytes.getline(text, 8) && text[1] == 'd');
  EXPECT(!bytes.read(text, 8) && bytes.gcount() == 4 && text[3] == 'h');
  bytes.clear();
  bytes.seekg(-2, std::ios::end);
  EXPECT(std::string(std::istreambuf_iterator<char>(bytes), {}) == "gh");
}

struct Message : std::ostringstream {
  int level = 3;
};

void others() {
  std::stringstream both;
  int number = 0;
  both << 1 << 28;
  EXPECT(both >> number && number == 128);

  Message message;
  message << std::setw(2) << 5;
  EXPECT(message.str() == " 5" && message.level == 3);

  std::istringstream source("copied");
  std::ostringstream copy;
  copy << source.rdbuf();
  std::streambuf* console = std::cout.rdbuf(copy.rdbuf());
  std::cout << '!';
  std::cout.rdbuf(console);
  std::cout << std::setw(3) << std::fixed << number << &number << std::endl;
  EXPECT(copy.str() == "copied!" && number == 128);

  bool thrown = false;
  source.exceptions(std::ios::failbit);
  try {
    source >> number;
  } catch (const std::ios::failure&) {
    thrown = true;
  }
  EXPECT(thrown);
  delete static_cast<std::ostream*>(new std::ostringstream);
}

int main() {
  writing();
  reading();
  others();
  return finish();
}
