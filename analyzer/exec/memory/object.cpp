#include "analyzer/exec/memory/object.h"

#include <algorithm>

#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

using Kind = Value::Kind;

Value repeated(Value byte, unsigned bytes) {
  return byte.is_known() ? Value::known(low_bits(byte.bits() * 0x0101010101010101, bytes * 8))
                         : byte;
}

bool alike(Value left, Value right) {
  return (left.is(Kind::Unknown) && right.is(Kind::Unknown)) || same(left, right);
}

template <class Visit>
void for_each_differing_slot(const Page& mine, const Page& theirs, Values& values,
                             const Visit& visit) {
  values.recorder().steps += 4 * tuning::page_cost;
  for (unsigned at = 0; at < Page::size;) {
    const unsigned bytes = std::min(mine.slot_end(at), theirs.slot_end(at)) - at;
    const Value one = mine.read(at, bytes, values);
    const Value other = theirs.read(at, bytes, values);
    if (!alike(one, other)) visit(at, bytes, one, other);
    at += bytes;
  }
}

}  // namespace

Value Object::background(std::uint64_t offset) const {
  return std::prev(std::ranges::upper_bound(fills_, offset, {}, &Fill::begin))->byte;
}

std::uint64_t Object::background_end(std::uint64_t offset) const {
  const auto* next = std::ranges::upper_bound(fills_, offset, {}, &Fill::begin);
  return next == fills_.end() ? object_limit : next->begin;
}

void Object::set_background(Span span, Value byte) {
  const Value after = background(span.end);
  auto* at = fills_.erase(std::ranges::lower_bound(fills_, span.begin, {}, &Fill::begin),
                          std::ranges::upper_bound(fills_, span.end, {}, &Fill::begin));
  if (after != byte && span.end < object_limit) at = fills_.insert(at, {span.end, after});
  if (at == fills_.begin() || std::prev(at)->byte != byte) fills_.insert(at, {span.begin, byte});
}

Page Object::page_copy(std::uint64_t index, Values& values) const {
  if (const Page* page = pages_.find(index)) return *page;
  if (const Slab* slab = slabs_.find(index * Page::size / Slab::size))
    return Page(&slab->bytes[index * Page::size % Slab::size]);
  Page page;
  page.fill(0, Page::size, background(index * Page::size), values);
  return page;
}

Page& Object::edit_page(std::uint64_t index, Values& values) {
  if (!slabs_.is_unused()) split_slab(index * Page::size / Slab::size, values);
  Shared<Page>& slot = pages_.slot(index);
  if (slot.get() == nullptr) {
    slot.edit().fill(0, Page::size, background(index * Page::size), values);
    // Memory is checked every so many steps, so taking it cannot be free.
    values.recorder().steps += index != 0 ? 1 : 0;
  }
  return slot.edit();
}

std::size_t Object::drop_pages(Span span) {
  std::vector<std::uint64_t> covered;
  pages_.for_each(span.begin / Page::size, span.end / Page::size - 1,
                  [&](std::uint64_t index, const Page&) { covered.push_back(index); });
  for (const std::uint64_t index : covered) pages_.slot(index) = {};
  return covered.size();
}

std::optional<Value> Object::read_slab(std::uint64_t offset, unsigned bytes) const {
  const Slab* slab = slabs_.find(offset / Slab::size);
  if (slab == nullptr) return std::nullopt;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &slab->bytes[offset % Slab::size], bytes);
  return Value::known(bits);
}

Value Object::read(std::uint64_t offset, unsigned bytes, Values& values) const {
  if (offset % Page::word + bytes <= Page::word) {
    const Page* page = pages_.find(offset / Page::size);
    return page != nullptr ? page->read(offset % Page::size, bytes, values)
                           : read_slab(offset, bytes).value_or(repeated(background(offset), bytes));
  }
  Parts parts;
  for (unsigned done = 0; done < bytes;) {
    const unsigned length =
        std::min<unsigned>(bytes - done, Page::word - (offset + done) % Page::word);
    parts.push_back({done, length, read(offset + done, length, values)});
    done += length;
  }
  return values.assemble(parts);
}

void Object::write(std::uint64_t offset, unsigned bytes, Value value, Values& values) {
  if (value.is(Kind::Bundle)) {
    for (const Part& part : value.bundle().parts) {
      if (part.offset >= bytes) break;
      write(offset + part.offset, std::min(part.bytes, bytes - part.offset), part.value, values);
    }
  } else if (offset % Page::word + bytes <= Page::word) {
    if (value.is_known() && slabs_.find(offset / Slab::size) != nullptr) {
      const std::uint64_t bits = value.bits();
      if (slabs_.find_unshared(offset / Slab::size) == nullptr)
        values.recorder().steps += tuning::slab_cost;
      std::memcpy(&edit_slab(offset / Slab::size).bytes[offset % Slab::size], &bits, bytes);
      return;
    }
    may_hold_pointers_ = may_hold_pointers_ || value.has_object() || value.is(Kind::Choice);
    edit_page(offset / Page::size, values).write(offset % Page::size, bytes, value, values);
  } else {
    for (unsigned done = 0; done < bytes;) {
      const unsigned length =
          std::min<unsigned>(bytes - done, Page::word - (offset + done) % Page::word);
      write(offset + done, length, values.slice(value, bytes, done, length), values);
      done += length;
    }
  }
}

void Object::fill(Span span, Value byte, Values& values) {
  if (span.empty()) return;
  if (span.begin == 0 && span.end >= size.range().high) {
    pages_ = {};
    slabs_ = {};
    fills_ = {{0, byte}};
    may_hold_pointers_ = false;
    return;
  }
  const std::uint64_t head_end = std::min(span.end, llvm::alignTo(span.begin, Page::size));
  const std::uint64_t tail_begin = std::max(head_end, llvm::alignDown(span.end, Page::size));
  for (const Span edge : {Span{span.begin, head_end}, Span{tail_begin, span.end}}) {
    if (edge.empty()) continue;
    edit_page(edge.begin / Page::size, values)
        .fill(edge.begin % Page::size, edge.bytes(), byte, values);
  }
  if (head_end == tail_begin) return;
  drop_slabs({head_end, tail_begin}, values);
  values.recorder().steps += drop_pages({head_end, tail_begin}) + fills_.size() / 8;
  set_background({head_end, tail_begin}, byte);
}

void Object::copy(std::uint64_t offset, const Object& source, Span span, Values& values) {
  if (span.empty()) return;
  std::uint64_t at = span.begin;
  const auto target = [&] { return offset + (at - span.begin); };
  source.slabs_.for_each(span.begin / Slab::size, (span.end - 1) / Slab::size,
                         [&](std::uint64_t index, const Slab&) {
                           copy_sparse(target(), source, {at, index * Slab::size}, values);
                           at = std::max(at, index * Slab::size);
                           while (at < std::min(span.end, (index + 1) * Slab::size))
                             at += copy_from_slab(target(), source, {at, span.end}, values);
                         });
  copy_sparse(target(), source, {at, span.end}, values);
}

void Object::copy_sparse(std::uint64_t offset, const Object& source, Span span, Values& values) {
  if (span.empty()) return;
  const auto target = [&](std::uint64_t at) { return offset + (at - span.begin); };
  std::uint64_t at = span.begin;
  const auto copy_background_to = [&](std::uint64_t end) {
    while (at < end) {
      const std::uint64_t stop = std::min(end, source.background_end(at));
      fill({target(at), target(stop)}, source.background(at), values);
      at = stop;
    }
  };
  source.pages_.for_each(
      span.begin / Page::size, (span.end - 1) / Page::size,
      [&](std::uint64_t index, const Page& page) {
        const std::uint64_t base = index * Page::size;
        copy_background_to(base);
        values.recorder().steps += tuning::page_cost;
        if (at == base && target(at) % Page::size == 0 && base + Page::size <= span.end) {
          split_slab(target(at) / Slab::size, values);
          pages_.slot(target(at) / Page::size) = Shared(page);
          may_hold_pointers_ = may_hold_pointers_ || source.may_hold_pointers_;
          at += Page::size;
        }
        while (at < std::min(span.end, base + Page::size)) {
          const unsigned bytes = std::min(span.end, base + page.slot_end(at - base)) - at;
          write(target(at), bytes, page.read(at - base, bytes, values), values);
          at += bytes;
        }
      });
  copy_background_to(span.end);
}

std::optional<Value> Object::uniform_byte(Span span, Values& values) const {
  constexpr unsigned max_pages = 4;
  const Value first = read(span.begin, 1, values);
  if (!first.is_known() && !first.is(Kind::Unknown) && !first.is(Kind::Uninitialized))
    return std::nullopt;
  if (slabs_.find(span.begin / Slab::size) != nullptr) return std::nullopt;
  bool uniform = true;
  slabs_.for_each(span.begin / Slab::size, (span.end - 1) / Slab::size,
                  [&](std::uint64_t, const Slab&) {
                    ++values.recorder().steps;
                    uniform = false;
                  });
  unsigned pages = 0;
  pages_.for_each(span.begin / Page::size, (span.end - 1) / Page::size,
                  [&](std::uint64_t index, const Page& page) {
                    ++values.recorder().steps;
                    uniform = uniform && ++pages <= max_pages;
                    const std::uint64_t base = index * Page::size;
                    for (std::uint64_t at = std::max(base, span.begin);
                         uniform && at < std::min(span.end, base + Page::size);) {
                      const unsigned bytes =
                          std::min(span.end, base + page.slot_end(at - base)) - at;
                      uniform = alike(page.read(at - base, bytes, values), repeated(first, bytes));
                      at += bytes;
                    }
                  });
  for (std::uint64_t at = span.begin; uniform && at < span.end;) {
    const bool hidden = pages_.find(at / Page::size) != nullptr;
    uniform = hidden || alike(background(at), first);
    at = hidden ? llvm::alignTo(at + 1, Page::size) : background_end(at);
  }
  return uniform ? std::optional(first) : std::nullopt;
}

void Object::for_each_pointer(Span span, Values& values,
                              llvm::function_ref<void(Value)> visit) const {
  if (!may_hold_pointers_ || span.empty()) return;
  pages_.for_each(
      span.begin / Page::size, (span.end - 1) / Page::size,
      [&](std::uint64_t index, const Page& page) {
        values.recorder().steps += tuning::page_cost;
        for (const Page::Cell& cell : page.cells()) {
          const std::uint64_t at = index * Page::size + cell.offset;
          if (at < span.end && at + cell.bytes > span.begin && holds_pointer(cell.value))
            visit(cell.value);
        }
      });
}

std::vector<Object::Difference> Object::background_differences(const Object& other) const {
  std::vector<Difference> found;
  for (std::uint64_t at = 0; at < object_limit;) {
    const std::uint64_t end = std::min(background_end(at), other.background_end(at));
    if (!alike(background(at), other.background(at))) {
      found.push_back({{at, end}, background(at), other.background(at)});
    }
    at = end;
  }
  return found;
}

std::vector<Object::Difference> Object::differences(const Object& other, Values& values) const {
  if (other.blank && !blank) return {{whole_object, Value::uninitialized(), other.background(0)}};
  return slabs_.is_unused() && other.slabs_.is_unused() ? sparse_differences(other, values)
                                                        : differences_with_slabs(other, values);
}

std::vector<Object::Difference> Object::sparse_differences(const Object& other,
                                                           Values& values) const {
  std::vector<Difference> found = background_differences(other);
  pages_.for_each_difference(other.pages_, [&](std::uint64_t index, const Page*, const Page*) {
    for_each_differing_slot(page_copy(index, values), other.page_copy(index, values), values,
                            [&](unsigned at, unsigned bytes, Value mine, Value theirs) {
                              const std::uint64_t begin = index * Page::size + at;
                              if (begin < size.range().high)
                                found.push_back({{begin, begin + bytes}, mine, theirs});
                            });
  });
  return found;
}

void Object::merge(const Expr& condition, const Object& other, Values& values) {
  if (shared || other.shared) {
    (shared ? other : *this).for_each_pointer(whole_object, values, [&](Value inner) {
      values.escape(inner);
    });
    if (!shared) *this = other;
    return;
  }
  exposed_to = std::max(exposed_to, other.exposed_to);
  // Numbers leave nothing behind where the other path knows nothing.
  if (blank != other.blank && !may_hold_pointers_ && !other.may_hold_pointers_) {
    const CauseId cause = values.recorder().cause_of(condition);
    fill(whole_object, values.havoc({(blank ? *this : other).background(0)}, cause), values);
  } else if (slabs_.is_unused() && other.slabs_.is_unused()) {
    merge_sparse(condition, other, values);
  } else {
    merge_with_slabs(condition, other, values);
  }
  gpu_writable = gpu_writable || other.gpu_writable;
  blank = blank && other.blank;
}

void Object::merge_sparse(const Expr& condition, const Object& other, Values& values) {
  const Object before = *this;
  const CauseId cause = values.recorder().cause_of(condition);
  const auto coarse = [&](Value mine, Value theirs) {
    if (mine.is(Kind::Uninitialized)) return theirs;
    return theirs.is(Kind::Uninitialized) ? mine : values.havoc({mine, theirs}, cause);
  };
  for (const auto& [span, mine, theirs] : before.background_differences(other)) {
    set_background(span, coarse(mine, theirs));
  }
  unsigned merges = 0;
  before.pages_.for_each_difference(
      other.pages_, [&](std::uint64_t index, const Page*, const Page*) {
        const Page original = before.page_copy(index, values);
        Page merged = original;
        for_each_differing_slot(original, other.page_copy(index, values), values,
                                [&](unsigned at, unsigned bytes, Value mine, Value theirs) {
                                  const Value value =
                                      ++merges <= tuning::max_exact_merges
                                          ? values.choose(condition, mine, theirs, bytes)
                                          : coarse(mine, theirs);
                                  merged.write(at, bytes, value, values);
                                });
        pages_.slot(index) = Shared(std::move(merged));
      });
  may_hold_pointers_ = may_hold_pointers_ || other.may_hold_pointers_;
}

}  // namespace vramfit
