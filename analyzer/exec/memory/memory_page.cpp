#include "analyzer/exec/memory/memory_page.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace vramfit {
namespace {

std::uint64_t mask_of(unsigned offset, unsigned bytes) {
  return low_bits(~std::uint64_t{0}, bytes) << offset;
}

Page::Cell cell_of(unsigned offset, unsigned bytes, Value value) {
  return {static_cast<std::uint8_t>(offset), static_cast<std::uint8_t>(bytes), value};
}

}  // namespace

unsigned Page::slot_end(unsigned offset) const {
  constexpr std::uint64_t word_starts = 0x0101010101010101;
  const std::uint64_t later = (starts_ | word_starts) >> offset >> 1U;
  return later == 0 ? size : offset + 1 + std::countr_zero(later);
}

Value Page::read(unsigned offset, unsigned bytes, Values& values) const {
  if (const auto whole = read_whole(offset, bytes)) return *whole;
  for (const Cell& cell : cells_) {
    if (cell.offset <= offset && offset + bytes <= unsigned{cell.offset} + cell.bytes) {
      if (cell.bytes == bytes) return cell.value;
      return values.slice(cell.value, cell.bytes, offset - cell.offset, bytes);
    }
  }
  if (slot_end(offset) >= offset + bytes) return Value::uninitialized();
  Parts parts;
  for (unsigned at = offset; at < offset + bytes;) {
    const unsigned length = std::min(slot_end(at), offset + bytes) - at;
    parts.push_back({at - offset, length, read(at, length, values)});
    at += length;
  }
  return values.assemble(parts);
}

void Page::clear(unsigned offset, unsigned bytes, Values& values) {
  const std::uint64_t mask = mask_of(offset, bytes);
  const bool was_known = (known_ & mask) == mask;
  known_ &= ~mask;
  starts_ = (starts_ & ~mask) | std::uint64_t{1} << offset | (mask << 1U & ~mask);
  if (was_known || cells_.empty()) return;
  const unsigned end = offset + bytes;
  llvm::SmallVector<Cell, 2> remains;
  llvm::erase_if(cells_, [&](const Cell& cell) {
    const unsigned cell_end = cell.offset + cell.bytes;
    if (cell_end <= offset || cell.offset >= end) return false;
    for (const auto& [from, to] :
         {std::pair<unsigned, unsigned>{cell.offset, offset}, {end, cell_end}}) {
      if (from >= to) continue;
      remains.push_back(cell_of(
          from, to - from, values.slice(cell.value, cell.bytes, from - cell.offset, to - from)));
    }
    return true;
  });
  cells_.append(remains);
}

void Page::write(unsigned offset, unsigned bytes, Value value, Values& values) {
  clear(offset, bytes, values);
  if (value.is_known()) {
    set_known(offset, bytes, value.bits());
  } else if (!value.is(Value::Kind::Uninitialized)) {
    cells_.push_back(cell_of(offset, bytes, value));
  }
}

void Page::fill(unsigned offset, unsigned bytes, Value byte, Values& values) {
  clear(offset, bytes, values);
  if (byte.is_known()) {
    std::memset(&bytes_[offset], static_cast<int>(byte.bits()), bytes);
    known_ |= mask_of(offset, bytes);
  } else if (byte.is(Value::Kind::Unknown)) {
    cells_.push_back(cell_of(offset, bytes, byte));
  }
}

}  // namespace vramfit
