#pragma once

#include <llvm/ADT/DenseMap.h>

#include <span>
#include <vector>

#include "analyzer/exec/code/code.h"
#include "analyzer/exec/memory/recorder.h"
#include "analyzer/expr/facts.h"

namespace vramfit {

/// Gives formulas a lineage: the 32-bit products, shifts and narrowings of inputs that they went
/// through. Where one becomes a size, it looks for values of the inputs at which such a step wraps.
class LatentWraps {
 public:
  /// `card_bytes` is zero where none are to be looked for.
  LatentWraps(Recorder& recorder, Integer card_bytes)
      : recorder_(recorder), card_bytes_(card_bytes) {}

  /// `result` of an opcode up to `Xor`, or of a truncation or an extension of `a`.
  Value derive(const Instruction& instruction, Value a, Value b, Value result);
  /// `lineages` are those of the numbers that the size of `request` was made of.
  void check(const Allocation& request, std::span<const std::uint32_t> lineages,
             const Facts& facts);

 private:
  struct Step {
    enum class Kind : std::uint8_t { None, Product, Scaling, Shift, Narrowing };
    Kind kind = Kind::None;
    std::array<std::uint32_t, 2> earlier{};
    Expr exact{};
    SiteId origin = 0;
    const llvm::Instruction* source = nullptr;
    bool may_be_signed = false;
    bool is_signed = false;
  };

  [[nodiscard]] bool is_chosen(const Expr& expr) const;
  [[nodiscard]] Step step_of(const Instruction& instruction, Value a, Value b, const Expr& exact);
  [[nodiscard]] std::optional<LatentWrap> search(const Step& step, const Allocation& request,
                                                 const Facts& facts) const;

  Recorder& recorder_;
  Integer card_bytes_;
  std::vector<Step> steps_{Step{}};
  llvm::DenseMap<const llvm::Instruction*, unsigned> searches_;
};

}  // namespace vramfit
