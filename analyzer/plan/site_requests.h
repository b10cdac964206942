#pragma once

#include <map>

#include "analyzer/footprint/footprint.h"
#include "analyzer/plan/plan.h"

namespace vramfit::plan {

Memory memory_of(const Allocation& request);

/// Numbers sites as a user tells them apart: by the calls that lead to them.
class SiteTable {
 public:
  explicit SiteTable(const Footprint& footprint) : footprint_(footprint) {}
  std::uint64_t index_of(SiteId site);
  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }

 private:
  const Footprint& footprint_;
  std::vector<Site> sites_;
  std::map<SiteId, std::uint64_t> known_;
  std::map<std::pair<std::vector<Location>, std::string>, std::uint64_t> by_path_;
};

/// Of the program's own requests. One for no bytes never reaches the driver, and does not count.
std::vector<Requests> requests_by_site(const Footprint& footprint, SiteTable& sites);

}  // namespace vramfit::plan
