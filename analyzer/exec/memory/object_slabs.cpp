// The parts of an object that lie in slabs.
#include <algorithm>

#include "analyzer/exec/memory/object.h"
#include "analyzer/exec/tuning.h"

namespace vramfit {
namespace {

constexpr unsigned pages_of_slab = Slab::size / Page::size;

}  // namespace

void Object::set_slab(std::uint64_t index, Shared<Slab> slab) {
  drop_pages({index * Slab::size, (index + 1) * Slab::size});
  slabs_.slot(index) = std::move(slab);
}

void Object::split_slab(std::uint64_t index, Values& values) {
  if (slabs_.find(index) == nullptr) return;
  for (std::uint64_t page = index * pages_of_slab; page < (index + 1) * pages_of_slab; ++page) {
    Shared<Page> copy(page_copy(page, values));
    pages_.slot(page) = std::move(copy);
  }
  slabs_.slot(index) = {};
  values.recorder().steps += pages_of_slab;
}

void Object::drop_slabs(Span span, Values& values) {
  std::vector<std::uint64_t> touched;
  slabs_.for_each(span.begin / Slab::size, (span.end - 1) / Slab::size,
                  [&](std::uint64_t index, const Slab&) { touched.push_back(index); });
  for (const std::uint64_t index : touched) {
    if (index * Slab::size < span.begin || (index + 1) * Slab::size > span.end)
      split_slab(index, values);
    slabs_.slot(index) = {};
  }
  values.recorder().steps += touched.size();
}

std::optional<Value> Object::read_known(std::uint64_t offset, std::span<std::uint8_t> out,
                                        Values& values) const {
  while (!out.empty()) {
    const Slab* slab = slabs_.find(offset / Slab::size);
    const unsigned unit = slab != nullptr ? Slab::size : Page::size;
    const unsigned begin = offset % unit;
    const unsigned bytes = std::min<std::uint64_t>(unit - begin, out.size());
    if (slab != nullptr) {
      std::memcpy(out.data(), &slab->bytes[begin], bytes);
    } else {
      const Page page = page_copy(offset / Page::size, values);
      for (unsigned at = begin; at < begin + bytes; ++at) {
        if (!page.is_known(at)) return page.read(at, 1, values);
      }
      std::memcpy(out.data(), &page.bytes()[begin], bytes);
    }
    offset += bytes;
    out = out.subspan(bytes);
  }
  return std::nullopt;
}

std::uint64_t Object::copy_from_slab(std::uint64_t offset, const Object& source, Span span,
                                     Values& values) {
  if (offset % Slab::size == 0 && span.bytes() >= Slab::size) {
    const bool is_aligned = span.begin % Slab::size == 0;
    Shared<Slab> slab = is_aligned ? source.slabs_.share(span.begin / Slab::size) : Shared<Slab>();
    if (is_aligned || !source.read_known(span.begin, slab.edit().bytes, values)) {
      set_slab(offset / Slab::size, std::move(slab));
      values.recorder().steps += is_aligned ? 1 : tuning::slab_cost;
      return Slab::size;
    }
  }
  const std::uint64_t bytes =
      std::min(span.bytes(), Slab::size - std::max(offset % Slab::size, span.begin % Slab::size));
  for (std::uint64_t done = 0; done < bytes; done += Page::word) {
    const unsigned length = std::min<std::uint64_t>(Page::word, bytes - done);
    write(offset + done, length, source.read(span.begin + done, length, values), values);
  }
  values.recorder().steps += 1 + bytes / Page::size * tuning::page_cost;
  return bytes;
}

std::vector<Span> Object::split_differing_slabs(Object& other, Values& values) {
  std::vector<std::uint64_t> differing;
  slabs_.for_each_difference(other.slabs_, [&](std::uint64_t index, const Slab*, const Slab*) {
    differing.push_back(index);
  });
  values.recorder().steps += differing.size();
  std::vector<Span> spans;
  for (const std::uint64_t index : differing) {
    if (differing.size() <= tuning::max_compared_slabs) {
      split_slab(index, values);
      other.split_slab(index, values);
    } else if (!spans.empty() && spans.back().end == index * Slab::size) {
      spans.back().end += Slab::size;
    } else {
      spans.push_back({index * Slab::size, (index + 1) * Slab::size});
    }
  }
  return spans;
}

std::vector<Object::Difference> Object::differences_with_slabs(Object other, Values& values) const {
  Object mine = *this;
  const std::vector<Span> spans = mine.split_differing_slabs(other, values);
  std::vector<Difference> found = mine.sparse_differences(other, values);
  for (const Span span : spans) {
    const auto byte_of = [&](const Object& object) {
      return object.uniform_byte(span, values).value_or(Value::uninitialized());
    };
    found.push_back({span, byte_of(mine), byte_of(other)});
  }
  return found;
}

void Object::merge_with_slabs(const Expr& condition, Object other, Values& values) {
  const CauseId cause = values.recorder().cause_of(condition);
  for (const Span span : split_differing_slabs(other, values)) {
    const Value unknown =
        values.havoc({read(span.begin, 1, values), other.read(span.begin, 1, values)}, cause);
    for (Object* side : {this, &other}) {
      side->for_each_pointer(span, values, [&](Value inner) { values.escape(inner); });
      side->fill(span, unknown, values);
    }
  }
  merge_sparse(condition, other, values);
}

}  // namespace vramfit
