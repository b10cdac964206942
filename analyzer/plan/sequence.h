#pragma once

#include <map>

#include "analyzer/plan/plan.h"

namespace vramfit::plan {

/// Adds a step, and folds it with those before it where they repeat.
void append(std::vector<Step>& steps, Step step);

/// Numbers the allocations of a plan, so that requests which are alike share an entry.
class BlockTable {
 public:
  std::uint64_t index_of(const Block& block);
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
  std::map<Block, std::uint64_t> indexes_;
};

}  // namespace vramfit::plan
