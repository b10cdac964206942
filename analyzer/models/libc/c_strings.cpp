// <string.h> and <strings.h>.

#include <algorithm>
#include <cctype>
#include <cstring>

#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

Text text_argument(Call& call, unsigned index) { return read_text(call, call.arg(index)); }

void length(Call& call) { call.give_integer(length_of(call, text_argument(call, 0))); }

void bounded_length(Call& call) {
  call.give_integer(min(length_of(call, read_text(call, call.arg(0), call.size(1))), call.size(1)));
}

enum class Compared : std::uint8_t { Bytes, Text, TextInAnyCase };

Expr difference(Call& call, const Expr& limit, Compared kind) {
  const auto fold = [&](Value byte) {
    const int code = static_cast<unsigned char>(byte.bits());
    return kind == Compared::TextInAnyCase ? std::tolower(code) : code;
  };
  for (Integer index = 0; index < limit.range().high; ++index) {
    const Value left = call.load(at(call, call.arg(0), index), 1);
    const Value right = call.load(at(call, call.arg(1), index), 1);
    if (!left.is_known() || !right.is_known() || index >= Integer{longest_read}) {
      const CauseId cause = call.cause_of(left.is_known() ? right : left);
      return select(less(index, limit), call.unknown(cause, {-255, 255}), 0);
    }
    if (fold(left) != fold(right)) return select(less(index, limit), fold(left) - fold(right), 0);
    if (kind != Compared::Bytes && left.is_null()) break;
  }
  return 0;
}

template <Compared kind, bool within_count = false>
void compare(Call& call) {
  call.give_integer(difference(call, within_count ? call.size(2) : Expr(longest_text), kind));
}

/// Gives the address of `position` in the first argument, or null for `npos`.
void give_position(Call& call, std::size_t position) {
  call.give(position == std::string::npos ? Value::known(0) : at(call, call.arg(0), position));
}

/// Gives null, or any address in the first argument from `first` on.
void give_any_position(Call& call, const Text& text, CauseId cause, Integer first = 0) {
  const Integer last = static_cast<Integer>(text.known.size()) + text.most;
  const Value found =
      call.advance(call.arg(0), call.unknown(cause, {first, std::max(first, last)}));
  call.give(call.choose(maybe(call, cause), found, Value::known(0)));
}

template <bool within_count>
void find_first(Call& call) {
  const Value wanted = call.arg(1);
  const auto is_wanted = [&](char byte) {
    return wanted.is_known() && byte == static_cast<char>(wanted.bits());
  };
  bool found = false;
  const Text before = read_until(call, call.arg(0),
                                 within_count ? call.size(2) : Expr(longest_text), [&](char byte) {
                                   found = is_wanted(byte);
                                   return found || (!within_count && byte == '\0');
                                 });
  if (!wanted.is_known()) return give_any_position(call, before, call.cause_of(wanted));
  const Integer position = before.known.size();
  if (!before.complete || (found && within_count && call.size(2).range().low <= position)) {
    return give_any_position(call, before, before.cause, position);
  }
  give_position(call, found ? before.known.size() : std::string::npos);
}

template <bool within_count>
void find_last(Call& call) {
  Text text = within_count ? read_bytes(call, call.arg(0), call.size(2)) : text_argument(call, 0);
  if (!text.complete) return give_any_position(call, text, text.cause);
  if (!call.arg(1).is_known()) return give_any_position(call, text, call.cause_of(call.arg(1)));
  if (!within_count) text.known += '\0';
  give_position(call, text.known.rfind(static_cast<char>(call.arg(1).bits())));
}

template <std::size_t (*search)(const std::string&, const std::string&)>
void find_text(Call& call) {
  const Text text = text_argument(call, 0);
  const Text wanted = text_argument(call, 1);
  if (!wanted.complete) return give_any_position(call, text, wanted.cause);
  const std::size_t position = search(text.known, wanted.known);
  if (position == std::string::npos && !text.complete) {
    return give_any_position(call, text, text.cause);
  }
  give_position(call, position);
}

std::size_t substring(const std::string& text, const std::string& wanted) {
  return text.find(wanted);
}

std::size_t substring_in_any_case(const std::string& text, const std::string& wanted) {
  const char* found = strcasestr(text.c_str(), wanted.c_str());
  return found != nullptr ? found - text.c_str() : std::string::npos;
}

std::size_t any_of(const std::string& text, const std::string& wanted) {
  return text.find_first_of(wanted);
}

template <bool inside>
void span(Call& call) {
  const Text set = text_argument(call, 1);
  Text run = read_until(call, call.arg(0), longest_text, [&](char byte) {
    return byte == '\0' || (set.complete && (set.known.find(byte) != std::string::npos) != inside);
  });
  if (!set.complete) run = unknown_text(set.cause, run.known.size() + run.most);
  call.give_integer(length_of(call, run));
}

void copy_text(Call& call) {
  write_text(call, call.arg(0), text_argument(call, 1));
  call.give(call.arg(0));
}

void copy_text_to_end(Call& call) {
  const Text text = text_argument(call, 1);
  write_text(call, call.arg(0), text);
  call.give(call.advance(call.arg(0), length_of(call, text)));
}

void copy_text_padded(Call& call) {
  const Text text = read_text(call, call.arg(1), call.size(2));
  call.fill(call.arg(0), text.complete ? Value::known(0) : Value::unknown(text.cause),
            call.size(2));
  write_bytes(call, call.arg(0), text.known);
  call.give(call.arg(0));
}

template <bool within_count>
void concatenate(Call& call) {
  Text text = text_argument(call, 0);
  append(text, read_text(call, call.arg(1), within_count ? call.size(2) : Expr(longest_text)));
  write_text(call, call.arg(0), text);
  call.give(call.arg(0));
}

void duplicate(Call& call) { call.give(new_text(call, text_argument(call, 0))); }

void duplicate_some(Call& call) {
  call.give(new_text(call, read_text(call, call.arg(0), call.size(1))));
}

void copy_bytes(Call& call) {
  call.copy(call.arg(0), call.arg(1), call.size(2));
  call.give(call.symbol() == "mempcpy" ? call.advance(call.arg(0), call.size(2)) : call.arg(0));
}

void set_bytes(Call& call) {
  const Value byte = call.arg(1);
  call.fill(
      call.arg(0),
      byte.is_known() ? Value::known(byte.bits() & 0xff) : Value::unknown(call.cause_of(byte)),
      call.size(2));
  call.give(call.arg(0));
}

void clear_bytes(Call& call) { call.fill(call.arg(0), Value::known(0), call.size(1)); }

constexpr Row rows[] = {
    {"strlen", 1, length, Trait::Reads},
    {"strnlen", 2, bounded_length, Trait::Reads},
    {"strcmp|strcoll", 2, compare<Compared::Text>, Trait::Reads},
    {"strcasecmp", 2, compare<Compared::TextInAnyCase>, Trait::Reads},
    {"strncmp", 3, compare<Compared::Text, true>, Trait::Reads},
    {"strncasecmp", 3, compare<Compared::TextInAnyCase, true>, Trait::Reads},
    {"memcmp|bcmp", 3, compare<Compared::Bytes, true>, Trait::Reads},
    {"strchr|index", 2, find_first<false>, Trait::Reads},
    {"memchr", 3, find_first<true>, Trait::Reads},
    {"strrchr|rindex", 2, find_last<false>, Trait::Reads},
    {"memrchr", 3, find_last<true>, Trait::Reads},
    {"strstr", 2, find_text<substring>, Trait::Reads},
    {"strcasestr", 2, find_text<substring_in_any_case>, Trait::Reads},
    {"strpbrk", 2, find_text<any_of>, Trait::Reads},
    {"strspn", 2, span<true>, Trait::Reads},
    {"strcspn", 2, span<false>, Trait::Reads},
    {"strcpy", 2, copy_text, Trait::FillsFirst},
    {"stpcpy", 2, copy_text_to_end, Trait::FillsFirst},
    {"strncpy", 3, copy_text_padded, Trait::FillsFirst},
    {"strcat", 2, concatenate<false>, Trait::FillsFirst},
    {"strncat", 3, concatenate<true>, Trait::FillsFirst},
    {"strdup", 1, duplicate},
    {"strndup", 2, duplicate_some},
    {"memcpy|memmove|mempcpy", 3, copy_bytes},
    {"memset", 3, set_bytes},
    {"bzero|explicit_bzero", 2, clear_bytes},
    {"strerror|strsignal", 0, give_message},
};

}  // namespace

Table string_models() { return rows; }

}  // namespace vramfit::models
