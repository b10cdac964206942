#pragma once

// Remembers when each block of the program last ran, and finds the test that kept the runs from
// GPU code.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace vramfit {

class Image;

class BlockTrail {
 public:
  /// What lies on the ways from a test that were not taken, and never ran.
  struct Missed {
    bool allocates = false;
    bool launches = false;
    /// The way that was taken leaves before an allocation, and does not merely step over it.
    bool is_cut_off = false;
  };

  explicit BlockTrail(Image& image) : image_(image) {}

  /// Moments are positive, and rise.
  void note(const llvm::BasicBlock& block, std::uint64_t moment) { moments_[&block] = moment; }
  /// The branches and switches that ran, the latest first.
  [[nodiscard]] std::vector<const llvm::Instruction*> tests() const;
  /// Whether a way that no run took leads to GPU code, or out of a function that no run left.
  [[nodiscard]] bool turns_away(const llvm::BasicBlock& test) const;
  /// Nothing, unless `test` was last decided after `moment`, and by something other than the status
  /// of a request.
  [[nodiscard]] Missed missed_at(const llvm::Instruction& test, std::uint64_t moment) const;

 private:
  [[nodiscard]] std::uint64_t moment_of(const llvm::BasicBlock* block) const {
    return moments_.lookup(block);
  }
  [[nodiscard]] bool has_returned(const llvm::Function& function, std::uint64_t since) const;
  /// The kernels and the allocating functions that it may lead to, if it is a call.
  [[nodiscard]] llvm::ArrayRef<const llvm::Function*> gpu_code_of(const llvm::Value& value) const;
  [[nodiscard]] bool is_status(const llvm::Value& value, int depth = 0) const;
  [[nodiscard]] const llvm::Instruction* latest_call_of(const llvm::Function& function) const;
  [[nodiscard]] std::vector<const llvm::Instruction*> calls_on_other_ways(
      const llvm::BasicBlock& test) const;

  Image& image_;
  llvm::DenseMap<const llvm::BasicBlock*, std::uint64_t> moments_;
};

}  // namespace vramfit
