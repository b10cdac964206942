// RUN: %natively %s -o %t  && %t
// RUN: %check %s --args= --format json --  | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:0}

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

#include "Inputs/claims.h"

// Keeps the compiler from working a call out itself.
template <class T>
T id(T value) {
  return value;
}

bool same(const char* left, const char* right) { return strcmp(left, right) == 0; }

void strings() {
  const char* text = id("size=128,k");
  EXPECT(strlen(text) == 10 && strnlen(text, 4) == 4);
  EXPECT(strcmp(text, "size") > 0 && strncmp(text, "sizz", 3) == 0 && memcmp(text, "t", 1) < 0);
  EXPECT(strcasecmp(text, "SIZE=128,K") == 0 && strncasecmp(text, "SIZE!", 5) != 0);
  EXPECT(strchr(text, '=') == text + 4 && !strchr(text, '!') && strchr(text, 0) == text + 10);
  EXPECT(memchr(text, '=', 5) == text + 4 && !memchr(text, '=', 4));
  EXPECT(*(strrchr(id("a/b/c"), '/') + 1) == 'c' && memrchr(text, 'i', 3) == text + 1);
  EXPECT(strstr(text, "128") == text + 5 && !strstr(text, "256") && strcasestr(text, "K"));
  EXPECT(strpbrk(text, "0123") == text + 5 && strspn(text, "eizs") == 4 && strcspn(text, ",") == 8);

  char buffer[32];
  EXPECT(same(strncat(strcat(strcpy(buffer, id("ab")), id("cd")), id("efg"), 2), "abcdef"));
  EXPECT(stpcpy(buffer, id("xyz")) == buffer + 3);
  strncpy(buffer, id("q"), 3);
  EXPECT(buffer[0] == 'q' && buffer[2] == 0 && buffer[4] == 'e');
  EXPECT(same(strdup(text), text) && same(strndup(text, 4), "size"));
  bzero(buffer, sizeof buffer);
  EXPECT(buffer[4] == 0);

  strcpy(buffer, ",10,,20");
  EXPECT(same(strtok(buffer, ","), "10") && same(strtok(nullptr, ","), "20") && !strtok(nullptr, ","));
  char* rest = strcpy(buffer, "a::b");
  EXPECT(same(strsep(&rest, ":"), "a") && same(strsep(&rest, ":"), "") && same(rest, "b"));

  EXPECT(isdigit(id('7')) && !isdigit(id('x')) && isxdigit(id('F')) && isspace(id('\n')));
  EXPECT(isalpha(id('x')) && isalnum(id('1')) && ispunct(id('-')) && !isprint(id(EOF)));
  EXPECT(toupper(id('k')) == 'K' && tolower(id('K')) == 'k' && isupper(id('K')) && !islower(id('K')));
  EXPECT((*__ctype_b_loc())['5'] & _ISdigit);
}

void numbers() {
  EXPECT(atoi(" -42x") == -42 && atol("5000000000") == 5000000000 && atoi("x") == 0);
  EXPECT(atof("1e6") == 1000000.0 && strtof("0.5", nullptr) == 0.5f);
  char* end;
  EXPECT(strtol("0x10M", &end, 0) == 16 && *end == 'M');
  EXPECT(strtoull("-1", nullptr, 10) == ~0ull && strtod("2.5,3", &end) == 2.5 && *end == ',');
  errno = 0;
  EXPECT(strtol("99999999999999999999", nullptr, 10) == 0x7fffffffffffffff && errno == ERANGE);

  int width = 0, height = 0, used = 0;
  size_t count = 0;
  double scale = 0;
  char word[8], letter = 0;
  EXPECT(sscanf("640x480", "%dx%d%n", &width, &height, &used) == 2 && height == 480 && used == 7);
  EXPECT(sscanf("n=9 skip 1.5 G", "%[a-z]=%zu %*s %lf %c", word, &count, &scale, &letter) == 4);
  EXPECT(same(word, "n") && count == 9 && scale == 1.5 && letter == 'G');
  EXPECT(sscanf("7-", "%d:%d", &width, &height) == 1 && height == 480);
  EXPECT(sscanf("", "%d", &width) == EOF && sscanf("12345", "%2d", &width) == 1 && width == 12);
}

int format(char* to, const char* pattern, ...) {
  va_list list;
  va_start(list, pattern);
  const int length = vsnprintf(to, 64, pattern, list);
  va_end(list);
  return length;
}

void formats() {
  char text[64];
  EXPECT(sprintf(text, "%04d|%-3s|%.2f|%c|%%|%lx", 42, "a", 1.5, 'z', 255ul) == 20);
  EXPECT(same(text, "0042|a  |1.50|z|%|ff"));
  EXPECT(snprintf(text, 4, "%*d", 6, -12) == 6 && same(text, "   "));
  EXPECT(snprintf(nullptr, 0, "%u", -1) == 10);
  EXPECT(format(text, "%d %d %d %d %d %g %s", 1, 2, 3, 4, 5, 0.25, "x") == 16);
  EXPECT(same(text, "1 2 3 4 5 0.25 x"));
  char* made;
  EXPECT(asprintf(&made, "%.2s", "abc") == 2 && same(made, "ab"));
  int written = 0;
  printf("%s%n\n", text, &written);
  EXPECT(written == 16 && text[0] == '1');
  long wide = 0;
  printf("abc%ln\n", &wide);
  EXPECT(wide == 3);
}

void memory() {
  int* numbers = static_cast<int*>(calloc(4, sizeof(int)));
  numbers[1] = 7;
  numbers = static_cast<int*>(realloc(numbers, 400));
  EXPECT(numbers[0] == 0 && numbers[1] == 7);
  free(numbers);
  void* aligned = nullptr;
  EXPECT(posix_memalign(&aligned, 64, 100) == 0 && aligned && aligned_alloc(64, 64));
  EXPECT(realloc(nullptr, 8) != nullptr);
  auto* page = static_cast<char*>(mmap(nullptr, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT(page[100] == 0);

  int items[] = {5, 3, 9, 1, 7};
  const auto order = [](const void* left, const void* right) { return *(int*)left - *(int*)right; };
  qsort(items, 5, sizeof(int), order);
  EXPECT(items[0] == 1 && items[2] == 5 && items[4] == 9);
  const int key = 7;
  EXPECT(bsearch(&key, items, 5, sizeof(int), order) == items + 3);
}

void mathematics() {
  EXPECT(pow(id(2.0), 20) == 1048576 && sqrt(id(144.0)) == 12 && log2(id(1024.0)) == 10);
  EXPECT(ceilf(id(2.1f)) == 3 && floor(id(-2.1)) == -3 && lround(id(2.5)) == 3);
  EXPECT(cbrt(id(8.0)) == 2 && exp2f(id(3.0f)) == 8 && fmod(id(7.0), 4) == 3 && cos(id(0.0)) == 1);
  EXPECT(ldexp(id(1.0), 10) == 1024 && ilogb(id(4096.0)) == 12 && hypotf(id(3.0f), 4) == 5);
  int exponent;
  double whole, sine, cosine;
  EXPECT(frexp(id(8.0), &exponent) == 0.5 && exponent == 4);
  EXPECT(id<double (*)(double, double*)>(modf)(2.5, &whole) == 0.5 && whole == 2);
  sincos(0, &sine, &cosine);
  EXPECT(sine == 0 && cosine == 1);
  EXPECT(labs(id(-5l)) == 5 && div(17, 5).rem == 2 && ldiv(17, 5).quot == 3);
}

void environment() {
  setenv("TILE", "16", 1);
  setenv("TILE", "32", 0);
  EXPECT(atoi(getenv("TILE")) == 16);
  unsetenv("TILE");
  EXPECT(!getenv("TILE"));
}

int main() {
  strings();
  numbers();
  formats();
  memory();
  mathematics();
  environment();
  return finish();
}
