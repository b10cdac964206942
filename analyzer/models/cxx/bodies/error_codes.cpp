// The categories of `std::error_code`, and the exception that <filesystem> throws.

#include "analyzer/models/cxx/bodies/std_types.h"

namespace std {

struct error_condition : error_code {};

inline namespace _V2 {

// The virtual functions are in libstdc++'s order, since programs derive from this.
class error_category {
 public:
  virtual ~error_category();
  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] __attribute__((abi_tag("cxx11"))) virtual void* _M_message(int code) const;
  [[nodiscard]] virtual string message(int code) const = 0;
  [[nodiscard]] virtual error_condition default_error_condition(int code) const;
  [[nodiscard]] virtual bool equivalent(int code, const error_condition& condition) const;
  [[nodiscard]] virtual bool equivalent(const error_code& code, int condition) const;
};

error_category::~error_category() = default;
void* error_category::_M_message(int /*code*/) const { return nullptr; }
error_condition error_category::default_error_condition(int code) const { return {{code, this}}; }

bool error_category::equivalent(int code, const error_condition& condition) const {
  const error_condition own = default_error_condition(code);
  return own.value == condition.value && own.category == condition.category;
}

bool error_category::equivalent(const error_code& code, int condition) const {
  return code.category == this && code.value == condition;
}

const error_category& generic_category();

}  // namespace _V2
}  // namespace std

class ErrnoCategory final : public std::error_category {
 public:
  constexpr explicit ErrnoCategory(const char* name) : name_(name) {}
  [[nodiscard]] const char* name() const override { return name_; }
  [[nodiscard]] std::string message(int code) const override {
    const char* text = strerror(code);
    return {text, strlen(text)};
  }
  // Every code that Linux gives is also a condition of POSIX's.
  [[nodiscard]] std::error_condition default_error_condition(int code) const override {
    return {{code, &std::generic_category()}};
  }

 private:
  const char* name_;
};

[[clang::no_destroy]] extern constinit const ErrnoCategory generic asm(
    "__vramfit_generic_category");
[[clang::no_destroy]] constinit const ErrnoCategory generic("generic");
[[clang::no_destroy]] constinit const ErrnoCategory of_system("system");

class FutureCategory final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const override { return "future"; }
  [[nodiscard]] std::string message(int code) const override {
    constexpr const char* texts[] = {"Unknown error", "Future already retrieved",
                                     "Promise already satisfied", "No associated state",
                                     "Broken promise"};
    const char* text = texts[code > 0 && code < 5 ? code : 0];
    return {text, strlen(text)};
  }
};

[[clang::no_destroy]] constinit const FutureCategory of_futures;

namespace std {
inline namespace _V2 {

const error_category& generic_category() { return generic; }
const error_category& system_category() { return of_system; }

}  // namespace _V2

const error_category& future_category() { return of_futures; }

namespace filesystem::inline __cxx11 {

class filesystem_error : public system_error {
 public:
  filesystem_error(const string& text, error_code cause);
  ~filesystem_error() override;
  [[nodiscard]] const char* what() const override;
};

filesystem_error::filesystem_error(const string& text, error_code cause) : system_error(text) {
  code = cause;
}
filesystem_error::~filesystem_error() = default;
const char* filesystem_error::what() const { return strerror(code.value); }

}  // namespace filesystem::inline __cxx11
}  // namespace std

// For the models of <filesystem>, so it is linked although no program names it.
extern "C" [[gnu::used]] void __vramfit_throw_filesystem_error() {
  const int code = static_cast<int>(__vramfit_any_outcome("why a path cannot be used", 1, 133));
  throw std::filesystem::filesystem_error({"", 0}, {code, &generic});
}
