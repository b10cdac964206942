#pragma once

#include "analyzer/frontend/cache/cache.h"
#include "analyzer/frontend/cache/child_processes.h"
#include "analyzer/frontend/compile.h"
#include "analyzer/program/device_pass.h"

namespace vramfit {

/// The host or device code of one file, in the form that a child returns and the cache keeps.
class Translation {
 public:
  /// `result` holds bitcode, or says why there is none.
  Translation(const TaskResult& result, const Dependencies& dependencies);
  explicit Translation(CacheEntry entry) : entry_(std::move(entry)) {}

  [[nodiscard]] const CacheEntry& entry() const { return entry_; }
  [[nodiscard]] TaskResult result() const;
  /// What the host code calls for.
  [[nodiscard]] DevicePass device_pass() const;
  /// Without its includes.
  [[nodiscard]] FileSummary summary() const;

 private:
  CacheEntry entry_;
};

}  // namespace vramfit
