#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

#include "analyzer/exec/memory/values.h"

namespace vramfit {

/// 64 bytes of an object. Concrete bytes are stored as they are, and other values beside them.
class Page {
 public:
  static constexpr unsigned size = 64;
  static constexpr unsigned word = 8;

  /// A value that is not concrete. Only an unknown one spans words.
  struct Cell {
    std::uint8_t offset = 0;
    std::uint8_t bytes = 0;
    Value value;
  };

  Page() = default;
  /// With these concrete bytes.
  explicit Page(const std::uint8_t* bytes) : known_(~std::uint64_t{0}) {
    std::memcpy(bytes_.data(), bytes, size);
  }

  /// The bytes lie within one word.
  [[nodiscard]] Value read(unsigned offset, unsigned bytes, Values& values) const;
  /// The same, where they are concrete or are one pointer.
  [[nodiscard]] std::optional<Value> read_whole(unsigned offset, unsigned bytes) const {
    const std::uint64_t mask = low_bits(~std::uint64_t{0}, bytes) << offset;
    if ((known_ & mask) == mask) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &bytes_[offset / word * word], word);
      return Value::known(low_bits(bits >> offset % word * 8, bytes * 8));
    }
    for (const Cell& cell : cells_) {
      if (cell.offset == offset && cell.bytes == bytes && cell.value.is(Value::Kind::Pointer))
        return cell.value;
    }
    return std::nullopt;
  }
  /// `write` of known bits, where no cell is in the way. Otherwise it does nothing, and says so.
  bool overwrite(unsigned offset, unsigned bytes, std::uint64_t bits) {
    const std::uint64_t mask = low_bits(~std::uint64_t{0}, bytes) << offset;
    if (!cells_.empty() && (known_ & mask) != mask) return false;
    starts_ = (starts_ & ~mask) | std::uint64_t{1} << offset | (mask << 1U & ~mask);
    set_known(offset, bytes, bits);
    return true;
  }
  /// The bytes lie within one word, and `value` is no bundle.
  void write(unsigned offset, unsigned bytes, Value value, Values& values);
  /// `byte` is known, unknown or uninitialised.
  void fill(unsigned offset, unsigned bytes, Value byte, Values& values);

  /// Where the value that was stored at `offset` ends, or its word does.
  [[nodiscard]] unsigned slot_end(unsigned offset) const;
  [[nodiscard]] const llvm::SmallVector<Cell, 2>& cells() const { return cells_; }
  [[nodiscard]] bool is_known(unsigned offset) const { return (known_ >> offset & 1U) != 0; }
  /// Only those that are known have a meaning.
  [[nodiscard]] const std::array<std::uint8_t, size>& bytes() const { return bytes_; }

 private:
  void clear(unsigned offset, unsigned bytes, Values& values);
  void set_known(unsigned offset, unsigned bytes, std::uint64_t bits) {
    std::uint64_t all = 0;
    const unsigned shift = offset % word * 8;
    std::memcpy(&all, &bytes_[offset / word * word], word);
    all = (all & ~(low_bits(~std::uint64_t{0}, bytes * 8) << shift)) | low_bits(bits, bytes * 8)
                                                                           << shift;
    std::memcpy(&bytes_[offset / word * word], &all, word);
    known_ |= low_bits(~std::uint64_t{0}, bytes) << offset;
  }

  std::uint64_t known_ = 0;   ///< A bit for each concrete byte.
  std::uint64_t starts_ = 0;  ///< A bit for each byte where a store began or ended.
  std::array<std::uint8_t, size> bytes_{};
  llvm::SmallVector<Cell, 2> cells_;
};

}  // namespace vramfit
