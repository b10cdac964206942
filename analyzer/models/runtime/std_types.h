#pragma once

// Types of libstdc++, with its names and layouts, so that symbols and vtables come out the same.

#include "analyzer/models/runtime/support.h"

namespace std {

template <class Char>
struct char_traits;
template <class T>
class allocator;

inline namespace __cxx11 __attribute__((abi_tag("cxx11"))) {
  template <class Char, class Traits, class Allocator>
  class basic_string {
   public:
    Char* data;
    size_t size;
  };
}  // namespace __cxx11

using string = basic_string<char, char_traits<char>, allocator<char>>;

class type_info {
 public:
  virtual ~type_info();
  const char* name;
};

class exception {
 public:
  virtual ~exception();
  [[nodiscard]] virtual const char* what() const;
};

class runtime_error : public exception {
 public:
  explicit runtime_error(const char* text);
  explicit runtime_error(const string& text);
  runtime_error(const runtime_error& other);
  runtime_error(runtime_error&& other);
  runtime_error& operator=(const runtime_error& other);
  ~runtime_error() override;
  [[nodiscard]] const char* what() const override;

 private:
  const char* text_;
};

class system_error : public runtime_error {
 public:
  using runtime_error::runtime_error;
  ~system_error() override;

 private:
  [[maybe_unused]] void* code_[2];
};

}  // namespace std

namespace __cxxabiv1 {

class __class_type_info : public std::type_info {
 public:
  ~__class_type_info() override;
};

class __si_class_type_info : public __class_type_info {
 public:
  ~__si_class_type_info() override;
  const __class_type_info* base;
};

class __vmi_class_type_info : public __class_type_info {
 public:
  struct Base {
    const __class_type_info* type;
    long offset_and_flags;

    [[nodiscard]] bool is_virtual() const { return (offset_and_flags & 1) != 0; }
    [[nodiscard]] bool is_public() const { return (offset_and_flags & 2) != 0; }
    [[nodiscard]] long offset() const { return offset_and_flags >> 8; }
  };

  ~__vmi_class_type_info() override;
  unsigned flags;
  unsigned base_count;
  Base bases[1];
};

class __pointer_type_info : public std::type_info {
 public:
  ~__pointer_type_info() override;
};

}  // namespace __cxxabiv1
