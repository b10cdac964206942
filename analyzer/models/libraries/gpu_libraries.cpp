// cuBLAS, cuBLASLt, cuSOLVER, cuRAND, cuDNN, NCCL, and the allocators that users declare.

#include <string>

#include "analyzer/models/cuda/cuda_copies.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/cuda/kernel_code.h"
#include "analyzer/models/libraries/library_sizes.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

// Measured on cards of compute capability 9.
constexpr Integer blas_handle = 64 * mib;
constexpr Integer solver_handle = 96 * mib;
/// What the first handle on a GPU takes beyond that, for cuBLAS and cuBLASLt.
constexpr Integer blas_start = 4 * mib;
constexpr Integer light_blas_start = 2 * mib;
constexpr Integer least_cudnn_handle = 8 * mib;
constexpr Integer largest_generator = 64 * mib;

Expr at_most(Call& call, Integer bytes) {
  const std::string what = "the GPU memory that " + quoted_name(call) + " takes";
  call.assume(what + " is at most " + to_string(bytes / mib) + " MiB");
  return call.unknown(call.cause(Cause::Kind::Library, what), {0, bytes});
}

void give_handle(Call& call, const Expr& bytes) {
  load_eagerly(call);
  call.store(call.arg(0), allocate_for_library(call, bytes, {0, {}}), 8);
  succeed(call);
}

/// A handle of `own` bytes that needs `start` bytes more, less what earlier handles have taken.
template <Integer own, Integer start>
void create_blas(Call& call) {
  Expr bytes = own + start;
  if (const auto gpu = ordinal(call, current_gpu(call))) {
    const Value started = gpu_variable(call, GpuState::Blas, *gpu);
    bytes = own + max(start - load_int(call, started), 0);
    call.store_integer(started, max(load_int(call, started), start), 4);
  }
  give_handle(call, is_measured_target(call)
                        ? bytes
                        : at_most(call, 2 * std::max(own, blas_handle) + 2 * start));
}

void create_generator(Call& call) { give_handle(call, at_most(call, largest_generator)); }

/// For a library that loads kernels, or takes buffers, as it goes.
template <Integer least>
void create_growing(Call& call) {
  give_handle(call, own_memory(call, is_measured_target(call) ? least : 0));
}

/// One for each GPU in a list, or for the first so many.
void create_communicators(Call& call) {
  const std::optional<Integer> count = call.integer(1).constant();
  if (!count || *count > call.target().gpus) return run_other_code(call);
  const Expr bytes = own_memory(call);
  for (Integer index = 0; index < *count; ++index) {
    const Expr gpu = call.arg(2).is_null() ? index : load_int(call, call.arg(2), 4 * index);
    use_gpu(call, gpu);
    Allocation request;
    request.space = Space::Library;
    request.family = Family::Handle;
    request.bytes = bytes;
    request.gpu = ordinal(call, gpu);
    call.store(at(call, call.arg(0), 8 * index), call.gpu().allocate(request, {0, {}}), 8);
  }
  succeed(call);
}

/// The handle may be a host generator's, which holds no GPU memory.
void destroy_generator(Call& call) {
  if (call.arg(0).has_object() && call.gpu().allocation_of(call.arg(0)) == nullptr)
    return succeed(call);
  destroy_handle(call);
}

void write_result(Call& call, Value pointer, const Expr& bytes) {
  if (may_be_capturing(call)) defer_write(call, pointer, bytes);
  overwrite(call, pointer, bytes, gpu_result(call));
  succeed(call);
}

/// Writes a result that the library's kernels compute.
void compute_result(Call& call, Value pointer, const Expr& bytes) {
  load_library_code(call);
  write_result(call, pointer, bytes);
}

/// For a reduction, whose last parameter points to its result on the host or the GPU.
template <int bytes>
void reduce(Call& call) {
  compute_result(call, call.arg(call.arity() - 1), bytes);
}

void find_index(Call& call) { compute_result(call, call.arg(4), call.arg_bytes(1)); }

void copy_vector(Call& call) {
  const Expr element = call.integer(1);
  const Written written =
      written_rows(call.arg(4), call.integer(5) * element, element, call.integer(0));
  write_result(call, written.start, written.bytes);
}

void copy_matrix(Call& call) {
  const Expr element = call.integer(2);
  const Written written = written_rows(call.arg(5), call.integer(6) * element,
                                       call.integer(0) * element, call.integer(1));
  write_result(call, written.start, written.bytes);
}

template <int element_bytes>
void generate(Call& call) {
  compute_result(call, call.arg(1), element_bytes * call.size(2));
}

constexpr std::string_view solver_release = "cuSOLVER 12.0";

void answer_solver(Call& call, const SizeBounds& elements) {
  give_workspace(call, call.arity() - 1, 4, elements, solver_release);
}

void size_cholesky(Call& call) {
  const Expr tiles = ceil_div(max(call.integer(2), 1), 32);
  const Integer element = workspace_unit(call);
  const Expr lower = floor_div(round_up(4 * tiles * tiles, 32) + 128, element);
  answer_solver(call,
                SizeBounds::exactly(select(equal(call.integer(1), 0), lower, 32 + 128 / element)));
}

void size_lu(Call& call) {
  const Expr side = max(max(call.integer(1), call.integer(2)), 0);
  answer_solver(call, {0, floor_div(side * side, 512) + 32 * side + 1024});
}

void size_eigenvalues(Call& call) {
  const Expr side = max(call.integer(3), 0);
  answer_solver(call, {4 * side * side, 4 * side * side + 1000 * side + 70'000});
}

/// The last two parameters receive the bytes that are needed on the GPU and on the host.
void size_both_workspaces(Call& call) {
  overwrite(call, call.arg(call.arity() - 1), 8, result_cause(call, Cause::Kind::Library));
  give_workspace(call, call.arity() - 2, 8);
}

void write_unique_id(Call& call) { write_result(call, call.arg(0), 128); }

// The front end gives a declared allocator and its release bodies that call these.
Family family_of(Space space) {
  return space == Space::Pinned ? Family::PinnedHost : Family::Device;
}

void allocate_as_declared(Call& call) {
  const auto space = static_cast<Space>(call.arg(1).bits());
  const Allocation request = request_for(call, space, family_of(space), call.size(0));
  CallShape shape;
  if (call.integer(2) != Expr(-1)) shape.receiver = call.arg(2).bits();
  for (unsigned index = 3; index < call.arity(); ++index)
    shape.sizes.push_back(call.arg(index).bits());
  call.give(request.bytes == Expr(0) ? Value::known(0) : call.gpu().allocate(request, shape));
}

void release_as_declared(Call& call) {
  call.release(call.arg(0), family_of(static_cast<Space>(call.arg(1).bits())));
}

void report_as_declared(Call& call) {
  call.clobber_arguments(call.cause(Cause::Kind::Library, "the status that an allocator returns"));
}

constexpr Row rows[] = {
    {"__vramfit_allocate.*", 3, allocate_as_declared, Trait::Allocates},
    {"__vramfit_release.*", 2, release_as_declared},
    {"__vramfit_status.*", 0, report_as_declared},

    // These share out work and memory in ways that are not modelled.
    {"cublasXt*|cublasAlloc|cublasInit|cusolverMg*|cusolverRf*|cudnnBackend*", 0, nullptr},
    {"cublasGetStatus*|cublasLtGetStatus*|cudnnGetErrorString|ncclGetErrorString", 0, give_message},

    {"cublasCreate", 1, create_blas<blas_handle, blas_start>, Trait::Allocates},
    {"cublasLtCreate", 1, create_blas<0, light_blas_start>, Trait::Allocates},
    {"cublasDestroy|cublasLtDestroy|cusolverDnDestroy|cusolverSpDestroy|cudnnDestroy", 1,
     destroy_handle},
    {"cublasSetVector|cublasGetVector|cublasSetVectorAsync|cublasGetVectorAsync", 6, copy_vector},
    {"cublasSetMatrix|cublasGetMatrix|cublasSetMatrixAsync|cublasGetMatrixAsync", 7, copy_matrix},
    {"cublasSdot|cublasSnrm2|cublasScnrm2|cublasSasum|cublasScasum", 5, reduce<4>},
    {"cublasDdot|cublasDnrm2|cublasDznrm2|cublasDasum|cublasDzasum|cublasCdot?", 5, reduce<8>},
    {"cublasZdot?", 5, reduce<16>},
    {"cublasI?amax|cublasI?amin", 5, find_index},
    {"cublasDot*Ex|cublasNrm2Ex|cublasAsumEx|cublasIam??Ex|cublas?rotg|cublas?rotmg|cublasRotgEx|"
     "cublasRotmgEx|cublas?getrsBatched|cublas?geqrfBatched|cublas?gelsBatched",
     0, compute_and_report},
    {"cublasLt*Create", 1, create_on_host},
    {"cublasLt*Destroy|cublasLt*SetAttribute|cublasSet*|cublasLoggerConfigure|cublasLtLogger*", 0,
     succeed},
    {"cublasLtMatmul|cublasLtMatrixTransform", 0, compute_on_gpu},
    {"cublasLt*|cublasGet*", 0, query},
    {"cublas?gemm*|cublasGemm*|cublas*gemv*|cublas?gbmv|cublas?ger*|cublas?geam|cublas?dgmm|"
     "cublas*scal|cublasScalEx|cublas?axpy|cublasAxpyEx|cublas?copy|cublasCopyEx|cublas?swap|"
     "cublasSwapEx|cublas*rot|cublas?rotm|cublasRotEx|cublasRotmEx|cublas?tr*|cublas?tb?v|"
     "cublas?tp*|cublas?sy*|cublas?sbmv|cublas?sp*|cublas?he*|cublas?hbmv|cublas?hp*|"
     "cublas?getrfBatched|cublas?getriBatched|cublas?matinvBatched",
     0, compute_on_gpu},

    {"cusolverDnCreate", 1, create_blas<solver_handle, blas_start>, Trait::Allocates},
    {"cusolverSpCreate", 1, create_blas<blas_handle, blas_start>, Trait::Allocates},
    {"cusolver??Create*|cusolverDnIRS*Create", 1, create_on_host},
    {"cusolver??Destroy*|cusolverDnIRS*Destroy|cusolver*Set*", 0, succeed},
    {"cusolverDnXsyevBatched_bufferSize", 0, query},
    {"cusolverDnX*_bufferSize", 3, size_both_workspaces},
    {"cusolverDn?potrf_bufferSize", 6, size_cholesky},
    {"cusolverDn?getrf_bufferSize", 6, size_lu},
    {"cusolverDnDsyevd_bufferSize", 8, size_eigenvalues},
    {"cusolverDn[SDCZ]*jBatched_bufferSize", 3, report_workspace<4, 3>},
    {"cusolverDn[SDCZ]*j_bufferSize|cusolverDn[SDCZ]gesvdaStridedBatched_bufferSize", 2,
     report_workspace<4, 2>},
    {"cusolverDn??gesv_bufferSize|cusolverDn??gels_bufferSize|cusolverDnIRS*_bufferSize", 2,
     report_workspace<8>},
    {"cusolverDn[SDCZ][a-z]*_bufferSize", 2, report_workspace<4>},
    {"cusolverDn*_bufferSize|cusolver*Get*|cusolverSp*Host", 0, query},
    {"cusolverDn?getrf", 8, with_workspace<3, compute_and_report>},
    {"cusolverDn*", 0, compute_and_report},
    {"cusolverSp*", 0, compute_with_scratch, Trait::Allocates},

    {"curandCreateGenerator", 1, create_generator, Trait::Allocates},
    {"curandCreateGeneratorHost", 1, create_on_host},
    {"curandDestroyGenerator", 1, destroy_generator},
    {"curandSet*|curandGenerateSeeds", 0, succeed},
    {"curandGenerate*Double|curandGenerateLongLong", 3, generate<8>},
    {"curandGenerate*", 3, generate<4>},
    {"curandGet*", 0, query},

    {"cudnnCreate", 1, create_growing<least_cudnn_handle>, Trait::Allocates},
    {"cudnnCreate*Descriptor", 1, create_on_host},
    {"cudnnDestroy*Descriptor|cudnnSetStream|cudnnSetTensor?dDescriptor*|cudnnSetFilter?"
     "dDescriptor|"
     "cudnnSetConvolution*|cudnnSetPooling*|cudnnSetActivation*|cudnnSetLRNDescriptor",
     0, succeed},
    {"cudnnGetVersion|cudnnGetCudartVersion", 0, no_effect},
    {"cudnnGet*WorkspaceSize|cudnnGet*ReserveSpaceSize|cudnnDropoutGetStatesSize", 2,
     report_workspace<8>},
    {"cudnnGet*|cudnnDerive*", 0, query},
    {"cudnnFind*", 0, compute_with_scratch, Trait::Allocates},
    {"cudnnSet*|cudnn*Forward*|cudnn*Backward*|cudnn*Tensor|cudnnTransform*", 0, compute_on_gpu},

    {"ncclCommInitRank", 4, create_growing<0>, Trait::Allocates},
    {"ncclCommDestroy", 1, destroy_handle},
    {"ncclGroupStart|ncclGroupEnd|ncclCommFinalize", 0, succeed},
    {"ncclGetUniqueId", 1, write_unique_id},
    {"ncclAllReduce|ncclReduce|ncclReduceScatter|ncclAllGather|ncclBroadcast|ncclBcast|ncclSend|"
     "ncclRecv",
     0, compute_on_gpu},
    {"ncclCommInitRankConfig|ncclCommInitRankScalable", 4, create_growing<0>, Trait::Allocates},
    {"ncclCommInitAll", 3, create_communicators, Trait::Allocates},
    {"ncclCommAbort", 1, destroy_handle},
    {"ncclCommCount|ncclCommCuDevice|ncclCommUserRank|ncclCommGetAsyncError", 2, query_handle},
    {"ncclGetVersion|ncclGroupSimulateEnd", 0, query},
    {"ncclGetLastError", 0, give_message},
    {"ncclCommDeregister|ncclCommWindowDeregister|ncclCommRevoke|ncclRedOpDestroy|"
     "ncclResetDebugInit",
     0, succeed},
    {"ncclAlltoAll|ncclGather|ncclScatter", 0, compute_on_gpu},
    // These take memory in ways that are not modelled.
    {"ncclMemAlloc|ncclMemFree|ncclCommSplit|ncclCommShrink|ncclCommRegister|"
     "ncclCommWindowRegister|ncclRedOpCreatePreMulSum",
     0, nullptr},
};

}  // namespace

Table gpu_library_models() { return rows; }

}  // namespace vramfit::models
