// cuBLAS, cuBLASLt, cuSPARSE, cuSOLVER, cuRAND and cuDNN.

#include <string>
#include <vector>

#include "analyzer/models/cuda_copies.h"
#include "analyzer/models/gpu_state.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

// Measured on cards of compute capability 9.
constexpr Integer first_blas_handle = 68 * mib;
constexpr Integer further_blas_handle = 64 * mib;
constexpr Integer solver_handle = 96 * mib;

Expr at_most(Call& call, Integer bytes) {
  const std::string what = "the GPU memory that " + quoted_name(call) + " takes";
  if (bytes != unbounded) call.assume(what + " is at most " + to_string(bytes / mib) + " MiB");
  return call.unknown(call.cause(Cause::Kind::Library, what), {0, bytes});
}

Expr as_measured(Call& call, const Expr& bytes) {
  if (property(call, "major") == Expr(9)) return bytes;
  return at_most(call, 2 * bytes.range().high);
}

void give_handle(Call& call, const Expr& bytes) {
  call.store(call.arg(0), allocate_for_library(call, bytes, {0, {}}), 8);
  succeed(call);
}

void create_blas(Call& call) {
  Expr bytes = first_blas_handle;
  if (const auto gpu = ordinal(call, current_gpu(call))) {
    const Value seen = gpu_variable(call, GpuState::Blas, *gpu);
    bytes = select(equal(load_int(call, seen), 0), first_blas_handle, further_blas_handle);
    call.store(seen, Value::known(1), 4);
  }
  give_handle(call, as_measured(call, bytes));
}

void create_solver(Call& call) { give_handle(call, as_measured(call, solver_handle)); }

template <Integer most_bytes>
void create_unmeasured(Call& call) {
  give_handle(call, at_most(call, most_bytes));
}

void destroy(Call& call) {
  call.release(call.arg(0), Family::Handle);
  succeed(call);
}

/// The handle may be a host generator's, which holds no GPU memory.
void destroy_generator(Call& call) {
  if (call.arg(0).has_object() && call.allocation_of(call.arg(0)) == nullptr) return succeed(call);
  destroy(call);
}

void create_on_host(Call& call) {
  call.store(call.arg(0), new_handle(call), 8);
  succeed(call);
}

void compute(Call& call) {
  std::vector<Value> roots;
  for (unsigned index = 0; index < call.arity(); ++index) {
    if (call.arg_bytes(index) == 8 && call.arg_real_bytes(index) == 0) {
      roots.push_back(call.arg(index));
    }
  }
  call.clobber_gpu_memory(roots, gpu_result(call));
  succeed(call);
}

/// For functions that may also write to the host.
void compute_and_report(Call& call) {
  call.clobber_arguments(result_cause(call, Cause::Kind::Gpu));
  compute(call);
}

void write_result(Call& call, Value pointer, const Expr& bytes) {
  if (may_be_capturing(call)) defer_write(call, pointer, bytes);
  overwrite(call, pointer, bytes, gpu_result(call));
  succeed(call);
}

/// For a reduction, whose last parameter points to its result on the host or the GPU.
template <int bytes>
void reduce(Call& call) {
  write_result(call, call.arg(call.arity() - 1), bytes);
}

void find_index(Call& call) { write_result(call, call.arg(4), call.arg_bytes(1)); }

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
  write_result(call, call.arg(1), element_bytes * call.size(2));
}

template <unsigned bytes>
void report_workspace(Call& call) {
  const CauseId cause =
      call.cause(Cause::Kind::Library, "the workspace that " + quoted_name(call) + " asks for");
  call.store_integer(call.arg(call.arity() - 1),
                     call.unknown(cause, {0, bytes == 4 ? int_max : unbounded}), bytes);
  succeed(call);
}

/// Takes GPU memory of its own while it runs.
void compute_with_scratch(Call& call) {
  call.release(allocate_for_library(call, at_most(call, unbounded)), Family::Handle);
  compute_and_report(call);
}

/// Takes GPU memory of its own, and keeps it.
void analyse(Call& call) {
  allocate_for_library(call, at_most(call, unbounded));
  compute_and_report(call);
}

constexpr Row rows[] = {
    // These share out work and memory in ways that are not modelled.
    {"cublasXt*|cublasAlloc|cublasInit|cusolverMg*|cusolverRf*|cusparseLt*|cudnnBackend*", 0,
     nullptr},
    {"cublasGetStatus*|cublasLtGetStatus*|cusparseGetError*|cudnnGetErrorString", 0, give_message},

    {"cublasCreate", 1, create_blas, Trait::Allocates},
    {"cublasLtCreate", 1, create_unmeasured<first_blas_handle>, Trait::Allocates},
    {"cublasDestroy|cublasLtDestroy|cusolverDnDestroy|cusolverSpDestroy|cudnnDestroy", 1, destroy},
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
    {"cublasLtMatmul|cublasLtMatrixTransform", 0, compute},
    {"cublasLt*|cublasGet*", 0, query},
    {"cublas?gemm*|cublasGemm*|cublas*gemv*|cublas?gbmv|cublas?ger*|cublas?geam|cublas?dgmm|"
     "cublas*scal|cublasScalEx|cublas?axpy|cublasAxpyEx|cublas?copy|cublasCopyEx|cublas?swap|"
     "cublasSwapEx|cublas*rot|cublas?rotm|cublasRotEx|cublasRotmEx|cublas?tr*|cublas?tb?v|"
     "cublas?tp*|cublas?sy*|cublas?sbmv|cublas?sp*|cublas?he*|cublas?hbmv|cublas?hp*|"
     "cublas?getrfBatched|cublas?getriBatched|cublas?matinvBatched",
     0, compute},

    // A cuSPARSE handle was measured to take nothing.
    {"cusparseCreate", 1, create_handle},
    {"cusparseCreateIdentityPermutation", 0, compute},
    {"cusparseCreate*|cusparseSp*_createDescr", 1, create_on_host},
    {"cusparseDestroy*|cusparseSp*_destroyDescr|cusparseSet*|cusparse*SetPointers|"
     "cusparse*SetValues|cusparse*SetStridedBatch|cusparseSpMatSetAttribute",
     0, succeed},
    {"cusparseSp??_bufferSize|cusparseSDDMM_bufferSize|"
     "cusparse*ToDense_bufferSize|cusparseDenseToSparse_bufferSize|cusparseCsr2cscEx2_bufferSize|"
     "cusparse*_bufferSizeExt|cudnnGet*WorkspaceSize|cudnnGet*ReserveSpaceSize|"
     "cudnnDropoutGetStatesSize",
     2, report_workspace<8>},
    {"cusparse*_bufferSize|cusparse*Get*", 0, query},
    {"cusparseSpMV|cusparseSpMM|cusparseSpS?_solve|cusparseSDDMM|cusparse*_preprocess|"
     "cusparseDenseToSparse_*|cusparseSparseToDense|cusparseGather|cusparseScatter|cusparseAxpby|"
     "cusparseSpGEMM_copy",
     0, compute},
    {"cusparse*2_analysis|cusparse?csrcolor", 0, analyse, Trait::Allocates},
    {"cusparseSp*|cusparse?csr*|cusparse?csc*|cusparse?coo*|cusparse?bsr*|cusparse?gebsr*|"
     "cusparse?nnz*|cusparse?gtsv*|cusparse?gpsv*|cusparse?prune*|cusparse?gemvi|cusparseCsr2csc*|"
     "cusparseRot",
     0, compute_and_report},

    {"cusolverDnCreate", 1, create_solver, Trait::Allocates},
    {"cusolverSpCreate", 1, create_unmeasured<solver_handle>, Trait::Allocates},
    {"cusolver??Create*|cusolverDnIRS*Create", 1, create_on_host},
    {"cusolver??Destroy*|cusolverDnIRS*Destroy|cusolver*Set*", 0, succeed},
    {"cusolverDnX*_bufferSize", 0, query},
    {"cusolverDn?getrf_bufferSize|cusolverDn?potrf_bufferSize|cusolverDn?geqrf_bufferSize|"
     "cusolverDn?gesvd_bufferSize|cusolverDn?syevd_bufferSize",
     2, report_workspace<4>},
    {"cusolverDn*_bufferSize|cusolver*Get*|cusolverSp*Host", 0, query},
    {"cusolverDn*", 0, compute_and_report},
    {"cusolverSp*", 0, compute_with_scratch, Trait::Allocates},

    {"curandCreateGenerator", 1, create_unmeasured<64 * mib>, Trait::Allocates},
    {"curandCreateGeneratorHost", 1, create_on_host},
    {"curandDestroyGenerator", 1, destroy_generator},
    {"curandSet*|curandGenerateSeeds", 0, succeed},
    {"curandGenerate*Double|curandGenerateLongLong", 3, generate<8>},
    {"curandGenerate*", 3, generate<4>},
    {"curandGet*", 0, query},

    {"cudnnCreate", 1, create_unmeasured<unbounded>, Trait::Allocates},
    {"cudnnCreate*Descriptor", 1, create_on_host},
    {"cudnnDestroy*Descriptor|cudnnSetStream|cudnnSetTensor?dDescriptor*|cudnnSetFilter?"
     "dDescriptor|"
     "cudnnSetConvolution*|cudnnSetPooling*|cudnnSetActivation*|cudnnSetLRNDescriptor",
     0, succeed},
    {"cudnnGetVersion|cudnnGetCudartVersion", 0, no_effect},
    {"cudnnGet*|cudnnDerive*", 0, query},
    {"cudnnFind*", 0, compute_with_scratch, Trait::Allocates},
    {"cudnnSet*|cudnn*Forward*|cudnn*Backward*|cudnn*Tensor|cudnnTransform*", 0, compute},
};

}  // namespace

Table gpu_library_models() { return rows; }

}  // namespace vramfit::models
