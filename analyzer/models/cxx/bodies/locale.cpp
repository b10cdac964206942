// The C locale, with the facets that parsers and <regex> use. Any other locale is not known.

#include "analyzer/models/cxx/bodies/std_types.h"
#include "analyzer/models/libc/bodies/character_classes.h"

using vramfit::models::classes;

namespace {

constexpr const char* other_locale = "a locale other than the C locale";
constexpr std::locale::Facets* classic_locale = &std::locale::classic_facets;
std::locale::Facets* global_facets = classic_locale;

}  // namespace

namespace std {

locale::locale() : facets(global_facets) {}
locale::locale(const char* name) {
  if (strcmp(name, "C") != 0 && strcmp(name, "POSIX") != 0)
    facets = static_cast<Facets*>(__vramfit_any_address(other_locale));
}
locale::locale(const locale& other) : facets(other.facets) {}
locale::~locale() {}

// NOLINTNEXTLINE(*-unconventional-assign-operator,*-c-copy-assignment-signature,*-self-assignment,*-oop54-cpp)
const locale& locale::operator=(const locale& other) {
  facets = other.facets;
  return *this;
}

bool locale::operator==(const locale& other) const {
  return (is_classic() && other.is_classic()) ||
         __vramfit_any_outcome("whether two locales are the same", 0, 1) != 0;
}

const locale& locale::classic() { return *reinterpret_cast<const locale*>(&classic_locale); }

locale locale::global(const locale& chosen) {
  locale old;
  global_facets = chosen.facets;
  return old;
}

class locale::facet {
 public:
  virtual ~facet();
};

locale::facet::~facet() = default;

class locale::id {
 public:
  [[nodiscard]] size_t _M_id() const;
};

// The virtual functions and the members are in libstdc++'s order, since its inline code uses them.
template <class Char>
class ctype;

template <>
class ctype<char> : public locale::facet {
 public:
  constexpr ctype() {
    for (int code = 0; code < 256; ++code) widened[code] = narrowed[code] = static_cast<char>(code);
  }
  [[nodiscard]] virtual char do_toupper(char byte) const;
  virtual const char* do_toupper(char* text, const char* end) const {
    for (; text < end; ++text) *text = do_toupper(*text);
    return end;
  }
  [[nodiscard]] virtual char do_tolower(char byte) const {
    return static_cast<char>(tolower(byte));
  }
  virtual const char* do_tolower(char* text, const char* end) const {
    for (; text < end; ++text) *text = do_tolower(*text);
    return end;
  }
  [[nodiscard]] virtual char do_widen(char byte) const { return byte; }
  virtual const char* do_widen(const char* text, const char* end, char* to) const {
    __builtin_memcpy(to, text, end - text);
    return end;
  }
  [[nodiscard]] virtual char do_narrow(char byte, char /*otherwise*/) const { return byte; }
  virtual const char* do_narrow(const char* text, const char* end, char /*otherwise*/,
                                char* to) const {
    return do_widen(text, end, to);
  }

  static const locale::id id;
  long unused[5] = {};
  const unsigned short* table = classes;
  char widens_plainly = 1;
  char widened[256] = {};
  char narrowed[256] = {};
  char narrows_plainly = 1;
};

const locale::id ctype<char>::id;
char ctype<char>::do_toupper(char byte) const { return static_cast<char>(toupper(byte)); }

inline namespace __cxx11 {

// Their public functions are not inline, so they need no vtable.
template <class Char>
class collate {
 public:
  string transform(const Char* text, const Char* end) const {
    return {text, static_cast<size_t>(end - text)};
  }
};

template <class Char>
class numpunct {
 public:
  [[nodiscard]] Char decimal_point() const { return '.'; }
  [[nodiscard]] Char thousands_sep() const { return ','; }
  [[nodiscard]] string grouping() const { return {"", 0}; }
};

template class collate<char>;
template class numpunct<char>;

}  // namespace __cxx11

template <class Facet>
struct Classic {
  [[clang::no_destroy]] static inline constinit Facet facet;
};

// For the inline form of `use_facet`. Every facet but the first has the second place.
static const void* facets_by_id[2] = {&Classic<ctype<char>>::facet};
locale::Facets locale::classic_facets{1, facets_by_id, 2};

size_t locale::id::_M_id() const {
  if (this == &ctype<char>::id) return 0;
  facets_by_id[1] = __vramfit_any_address("a facet of a locale");
  return 1;
}

// From GCC 13 on, `use_facet` is inline and calls this.
template <class Facet>
const Facet* __try_use_facet(const locale& chosen) {
  if (chosen.is_classic()) return &Classic<Facet>::facet;
  return static_cast<Facet*>(__vramfit_any_address(other_locale));
}

template <class Facet>
const Facet& use_facet(const locale& chosen) {
  return *__try_use_facet<Facet>(chosen);
}

#define FACET(Facet)                                           \
  template const Facet* __try_use_facet<Facet>(const locale&); \
  template const Facet& use_facet<Facet>(const locale&);

FACET(ctype<char>)
FACET(collate<char>)
FACET(numpunct<char>)

class regex_error : public runtime_error {
 public:
  using runtime_error::runtime_error;
  ~regex_error() override;
  int code = 0;
};

regex_error::~regex_error() = default;

namespace regex_constants {
enum error_type : int {};
}

[[noreturn]] void __throw_regex_error(regex_constants::error_type code) {
  regex_error error("regex_error");
  error.code = code;
  throw regex_error(error);
}

}  // namespace std

extern "C" const char* const* localeconv() {
  // The decimal point comes first, and the C locale leaves the other nine texts empty.
  static constexpr const char* conventions[] = {".", "", "", "", "", "", "", "", "", ""};
  return conventions;
}
