#pragma once

// Directives that put work on the GPU. OpenACC's are respelled as OpenMP's, Clang lowers those to
// calls of its offload runtime, and each of these becomes a few calls that have models:
//
//   #pragma acc parallel loop copy(a[0:n])
//
// is read as `#pragma omp target map(tofrom: a[0:n])`, and ends up as
//
//   enter(8 * n, a); imply(8 * n, a); run(...); leave(8 * n, a); exit(8 * n, a);
//
// The region's code is never run. It is only read for what it writes and for its stack frames.
// This header is all that the front end and analyzer/models/offload share.

#include <cstdint>
#include <string_view>

namespace vramfit::offload {

/// Each takes one item of a clause: `(bytes, begin, &base, flags, device)`.
inline constexpr std::string_view enter_call = "__vramfit_offload_enter";
inline constexpr std::string_view exit_call = "__vramfit_offload_exit";
inline constexpr std::string_view update_call = "__vramfit_offload_update";
/// Around a region, for the data that an item's pointers lead to and that no clause names.
inline constexpr std::string_view imply_call = "__vramfit_offload_imply";
inline constexpr std::string_view leave_call = "__vramfit_offload_leave";

/// `(device, region, bytes for each thread, bytes for all, what has no bound or null)`. It returns
/// zero unless the host has to run the region.
inline constexpr std::string_view run_call = "__vramfit_offload_run";
inline constexpr std::string_view wait_call = "__vramfit_offload_wait";

/// An item's flags. Clang's own are those of its runtime's ABI.
namespace item {
inline constexpr std::uint64_t to = 0x1;
inline constexpr std::uint64_t from = 0x2;
inline constexpr std::uint64_t always = 0x4;
inline constexpr std::uint64_t deletes = 0x8;
inline constexpr std::uint64_t pointee = 0x10;
inline constexpr std::uint64_t parameter = 0x20;
inline constexpr std::uint64_t returns_address = 0x40;
inline constexpr std::uint64_t is_private = 0x80;
inline constexpr std::uint64_t literal = 0x100;
inline constexpr std::uint64_t implicit = 0x200;
inline constexpr std::uint64_t present = 0x1000;
inline constexpr std::uint64_t holds = 0x2000;
inline constexpr std::uint64_t attaches = 0x4000;
inline constexpr std::uint64_t strided = 1ULL << 44;
/// The bits from here on hold one more than the index of the item that this is a member of.
inline constexpr unsigned parent_shift = 48;

inline constexpr std::uint64_t of_region = 1 << 20;
inline constexpr std::uint64_t deferred = 1 << 21;    ///< By `nowait` or `async`.
inline constexpr std::uint64_t unwritten = 1 << 22;   ///< The region leaves the item as it is,
inline constexpr std::uint64_t reads_only = 1 << 23;  ///< and all that its pointers lead to.

/// The region loads pointers from the item.
inline constexpr std::uint64_t leads_on = 1 << 24;

inline bool is_member(std::uint64_t flags) {
  return (flags >> parent_shift) != 0 && (flags & pointee) == 0;
}
}  // namespace item

/// The device of a directive that has no `device` clause, and of one that was OpenACC's.
inline constexpr std::int64_t default_device = -1;
inline constexpr std::int64_t openacc_device = 1 << 20;
inline constexpr std::int64_t openacc_async_device = openacc_device + 1;

/// Up to this size, a variable of an OpenACC region is taken to travel as a kernel's argument.
inline constexpr unsigned most_argument_bytes = 64;

/// Variables that a program has where one of its files is built so.
inline constexpr std::string_view openmp_mark = "__vramfit_offloads_openmp";
/// Beside that one, where the directives may as well stay on the host.
inline constexpr std::string_view doubt_mark = "__vramfit_offloads_perhaps";
inline constexpr std::string_view openacc_mark = "__vramfit_offloads_openacc";
inline constexpr std::string_view unified_mark = "__vramfit_offloads_unified";
inline constexpr std::string_view gcc_mark = "__vramfit_offloads_with_gcc";
inline constexpr std::string_view nvhpc_mark = "__vramfit_offloads_with_nvhpc";
/// The addresses of the `declare target` variables.
inline constexpr std::string_view resident_table = "__vramfit_offload_residents";

}  // namespace vramfit::offload
