#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/exec/memory/memory_page.h"
#include "analyzer/exec/memory/shared_tree.h"
#include "analyzer/exec/memory/slab.h"

namespace vramfit {

/// The bytes from `begin` up to `end`.
struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::uint64_t bytes() const { return end - begin; }
};

/// No object is followed past this offset.
inline constexpr std::uint64_t object_limit = std::uint64_t{1} << 62U;
inline constexpr Span whole_object{0, object_limit};

/// The contents of one variable or allocation. Only the pages that were written piecemeal take
/// room, so a huge array that is filled, copied or forgotten as a whole costs nothing. What a
/// compiled loop writes to a large array lies in slabs, and no page lies where a slab does.
class Object {
 public:
  /// A span longer than a word holds one byte value, repeated.
  struct Difference {
    Span span;
    Value mine;
    Value theirs;
  };

  Object() = default;
  Object(Expr size, Value byte) : size(std::move(size)), fills_{{0, byte}} {}

  Expr size;
  /// Of a GPU allocation: the condition under which it is live.
  Expr present = 0;
  bool read_only = false;
  bool gpu_writable = false;
  /// All unknown, and not written since.
  bool blank = false;
  /// Others write it at any time, so it stays blank.
  bool shared = false;
  /// If not zero, the code that may still write it. Volatile and atomic loads allow for that.
  CauseId exposed_to = 0;

  [[nodiscard]] Value read(std::uint64_t offset, unsigned bytes, Values& values) const;
  /// The same, where that is quick: for concrete bytes or a pointer that were stored as such.
  [[nodiscard]] std::optional<Value> read_whole(std::uint64_t offset, unsigned bytes) const {
    if (offset % Page::word + bytes > Page::word) return std::nullopt;
    if (const Page* page = pages_.find(offset / Page::size))
      return page->read_whole(offset % Page::size, bytes);
    return read_slab(offset, bytes);
  }
  /// Copies out concrete bytes. Returns the first byte that is not one, if there is any.
  [[nodiscard]] std::optional<Value> read_known(std::uint64_t offset, std::span<std::uint8_t> out,
                                                Values& values) const;
  [[nodiscard]] Page page_copy(std::uint64_t index, Values& values) const;
  /// `write` of known bits, where that is quick. Otherwise it does nothing, and says so.
  bool overwrite(std::uint64_t offset, unsigned bytes, std::uint64_t bits) {
    Page* page = offset % Page::word + bytes <= Page::word
                     ? pages_.find_unshared(offset / Page::size)
                     : nullptr;
    return page != nullptr && page->overwrite(offset % Page::size, bytes, bits);
  }
  void write(std::uint64_t offset, unsigned bytes, Value value, Values& values);
  /// `byte` is known, unknown or uninitialised.
  void fill(Span span, Value byte, Values& values);
  /// `source` is not this object; a copy of it will do.
  void copy(std::uint64_t offset, const Object& source, Span span, Values& values);

  [[nodiscard]] const Slab* slab(std::uint64_t index) const { return slabs_.find(index); }
  /// Of one that exists.
  Slab& edit_slab(std::uint64_t index) { return slabs_.slot(index).edit(); }
  void set_slab(std::uint64_t index, Shared<Slab> slab);

  /// The one byte value, or the one kind of unknown, that all of `span` holds.
  [[nodiscard]] std::optional<Value> uniform_byte(Span span, Values& values) const;
  void for_each_pointer(Span span, Values& values, llvm::function_ref<void(Value)> visit) const;
  [[nodiscard]] std::vector<Difference> differences(const Object& other, Values& values) const;
  /// Becomes itself where `condition` holds and `other` elsewhere.
  void merge(const Expr& condition, const Object& other, Values& values);

 private:
  /// What the bytes hold from `begin` to the next fill, outside the pages that exist.
  struct Fill {
    std::uint64_t begin = 0;
    Value byte;
  };

  [[nodiscard]] Value background(std::uint64_t offset) const;
  [[nodiscard]] std::uint64_t background_end(std::uint64_t offset) const;
  void set_background(Span span, Value byte);
  [[nodiscard]] std::vector<Difference> background_differences(const Object& other) const;
  Page& edit_page(std::uint64_t index, Values& values);
  /// `span` is of whole pages. Returns how many there were.
  std::size_t drop_pages(Span span);
  [[nodiscard]] std::optional<Value> read_slab(std::uint64_t offset, unsigned bytes) const;
  // These look at no slab.
  void copy_sparse(std::uint64_t offset, const Object& source, Span span, Values& values);
  [[nodiscard]] std::vector<Difference> sparse_differences(const Object& other,
                                                           Values& values) const;
  void merge_sparse(const Expr& condition, const Object& other, Values& values);

  // In object_slabs.cpp.
  /// Turns it into pages, if it exists.
  void split_slab(std::uint64_t index, Values& values);
  void drop_slabs(Span span, Values& values);
  /// Copies the start of `span`, which lies in a slab. Returns how many bytes that is.
  std::uint64_t copy_from_slab(std::uint64_t offset, const Object& source, Span span,
                               Values& values);
  /// Where few slabs differ, it splits them in both objects. Otherwise it returns where they lie.
  std::vector<Span> split_differing_slabs(Object& other, Values& values);
  [[nodiscard]] std::vector<Difference> differences_with_slabs(Object other, Values& values) const;
  void merge_with_slabs(const Expr& condition, Object other, Values& values);

  SharedTree<Page> pages_;
  SharedTree<Slab> slabs_;
  llvm::SmallVector<Fill, 1> fills_;
  bool may_hold_pointers_ = false;
};

}  // namespace vramfit
