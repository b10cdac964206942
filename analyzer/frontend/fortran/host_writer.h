#pragma once

#include <span>

#include "analyzer/frontend/fortran/places.h"

namespace vramfit::fortran {

/// Writes host code, one operation at a time, with ordinary ones in place of CUDA Fortran's.
/// analyzer/models/fortran/bodies/fortran.cpp has the functions that it calls.
class HostWriter {
 public:
  HostWriter(const RewriteOptions& options, Places& places) : options_(options), places_(places) {}

  void write(const Operation& operation);
  /// Writes a line that defines no value of interest.
  void write_line(StringRef line);
  /// In place of a `!$cuf kernel` loop: a launch of `kernel` with all that the body uses.
  void write_loop(const Operation& head, std::span<const Operation> body, const Location& where,
                  const std::string& kernel);
  /// Before the module ends.
  void write_declarations();
  std::string take() { return std::move(text_); }

 private:
  struct Typed {
    std::string value;
    std::string type;
  };

  void locate(const Operation& operation, Place place);
  void emit(const std::string& operation);
  /// Returns its result.
  Typed emit(const std::string& operation, StringRef type);
  Typed constant(std::uint64_t number, StringRef type = "i32");
  Typed convert(const Typed& value, StringRef type);
  void call(const std::string& function, const std::vector<Typed>& arguments,
            StringRef result = "");
  void mark(const Typed& descriptor, Memory memory);
  void launch(const std::vector<Typed>& arguments);
  std::string size_text(StringRef type, std::vector<std::string> extents) const;
  [[nodiscard]] Memory memory_of_target(StringRef value) const;

  Typed count_iterations(const Operation& loop);
  void write_variable(const Operation& operation);
  void write_variable_end(const Operation& operation);
  void write_allocate(const Operation& operation);
  void write_deallocate(const Operation& operation);
  void write_transfer(const Operation& operation);
  void write_launch(const Operation& operation);
  void write_host_array(const Operation& operation);
  void write_assignment(const Operation& operation);
  void write_call(const Operation& operation);
  bool write_call_in_place(const Operation& operation);
  void note_bounds(const Operation& operation);
  void copy_at(const Operation& operation, Place place);

  const RewriteOptions& options_;
  Places& places_;
  Definitions definitions_;
  std::string text_;
  std::string location_;  ///< Of what is being written.
  std::map<std::string, std::string> declarations_;
  std::vector<std::string> extents_;  ///< Set for the next `allocate`.
  unsigned names_ = 0;
};

/// The attribute of CUDA Fortran that an operation gives its variable.
Memory memory_of(const Operation& operation);

}  // namespace vramfit::fortran
