#pragma once

#include <string>
#include <utility>

#include "analyzer/footprint/footprint.h"

namespace vramfit {

/// Fills in the tables of a footprint whose events a test writes out.
struct FootprintBuilder {
  Footprint footprint;
  std::uint32_t symbols = 0;

  SiteId site(std::string name = "") {
    const auto id = static_cast<SiteId>(footprint.sites.size());
    footprint.sites.push_back({{"a.cu", id, 1}, std::move(name), "size", "cudaMalloc", {}});
    return id;
  }
  AllocationId block(const Expr& bytes, Space space = Space::Device) {
    Allocation request;
    request.site = site("buffer");
    request.space = space;
    request.bytes = bytes;
    footprint.allocations.push_back(request);
    return footprint.allocations.size() - 1;
  }
  Allocation& last() { return footprint.allocations.back(); }
  CauseId cause(Cause::Kind kind = Cause::Kind::File) {
    footprint.causes.push_back({kind, site(), "something"});
    return footprint.causes.size() - 1;
  }
  Expr input(Range range) {
    footprint.inputs.push_back({"n", "argv[1]", site()});
    return {{Symbol::Kind::Input, static_cast<std::uint32_t>(footprint.inputs.size() - 1)}, range};
  }
  Expr unknown(Range range) { return {{Symbol::Kind::Unknown, ++symbols, cause()}, range}; }
  Expr iteration() { return {{Symbol::Kind::Iteration, ++symbols}, {0, INT64_MAX}}; }
};

}  // namespace vramfit
