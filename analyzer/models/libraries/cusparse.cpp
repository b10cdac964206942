// cuSPARSE. A descriptor is a host object that keeps what the size of a workspace depends on.

#include <array>
#include <string_view>

#include "analyzer/exec/interpreter/surroundings.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libraries/cusparse_counts.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

using cusparse::Format;
using cusparse::Matrix;
using cusparse::Size;

constexpr std::string_view release = "cuSPARSE 12.6";
constexpr Integer row_major = 2;
constexpr Integer index_of_32_bits = 2;
constexpr Integer index_of_64_bits = 3;

/// `Layout` is a sparse matrix's `Format` and a dense one's order, and 0 for what was not measured.
/// `Step` is the first index of a sparse matrix, and the leading dimension of a dense one.
enum class Field : std::uint8_t {
  Rows,
  Columns,
  Nonzeros,
  Layout,
  IndexType,
  ValueType,
  Step,
  Count
};
/// In the descriptor of a product, once it is counted.
constexpr Field products_field = Field::Step;
/// They follow the fields. A dense matrix has only the first.
enum class Array : std::uint8_t { First, Second, Count };
constexpr Integer array_bytes = 16;

Value field(Call& call, unsigned descriptor, Field name) {
  return at(call, call.arg(descriptor), 8 * static_cast<Integer>(name));
}

Expr read(Call& call, unsigned descriptor, Field name) {
  return call.to_expr(call.load(field(call, descriptor, name), 8), 8, true);
}

Integer known(Call& call, unsigned descriptor, Field name) {
  return read(call, descriptor, name).constant().value_or(-1);
}

Value slot_of(Call& call, Value descriptor, Array array) {
  return at(call, descriptor, 8 * Integer(Field::Count) + array_bytes * Integer(array));
}

// A descriptor does not own its arrays, so it holds each as two numbers, which hide no leak.
void set_array(Call& call, Value descriptor, Array array, Value pointer) {
  const Value slot = slot_of(call, descriptor, array);
  const bool is_exact =
      pointer.is(Value::Kind::Pointer) && call.gpu().allocation_of(pointer) != nullptr;
  call.store(slot, Value::known(is_exact ? pointer.object() : 0), 8);
  call.store(at(call, slot, 8), Value::known(is_exact ? pointer.offset() : 0), 8);
}

/// Null where it is not known, or is not to be counted.
Value array_of(Call& call, unsigned descriptor, Array array) {
  if (call.surroundings().keeps_library_inputs()) return {};
  const Value slot = slot_of(call, call.arg(descriptor), array);
  const Value object = call.load(slot, 8);
  const Value offset = call.load(at(call, slot, 8), 8);
  return object.is_known() && !object.is_null() && offset.is_known()
             ? Value::pointer(object.bits(), offset.offset())
             : Value();
}

void give_descriptor(Call& call, const std::array<Expr, std::size_t(Field::Count)>& fields,
                     Value first = {}, Value second = {}) {
  const Value descriptor =
      call.allocate_host(8 * fields.size() + array_bytes * Integer(Array::Count));
  set_array(call, descriptor, Array::First, first);
  set_array(call, descriptor, Array::Second, second);
  for (std::size_t index = 0; index < fields.size(); ++index)
    call.store_integer(at(call, descriptor, 8 * index), fields.at(index), 8);
  call.store(call.arg(0), descriptor, 8);
  succeed(call);
}

template <Format format>
void create_sparse(Call& call) {
  const Expr is_uniform = format == Format::Coo ? 1 : equal(call.integer(7), call.integer(8));
  give_descriptor(call,
                  {call.integer(1), call.integer(2), max(call.integer(3), 0),
                   select(is_uniform, static_cast<Integer>(format), 0), call.integer(7),
                   call.integer(call.arity() - 1), call.integer(call.arity() - 2)},
                  call.arg(4), call.arg(5));
}

void create_dense(Call& call) {
  give_descriptor(
      call,
      {call.integer(1), call.integer(2), 0, call.integer(6), 0, call.integer(5), call.integer(3)},
      call.arg(4));
}

void create_other(Call& call) {
  const Expr any = call.unknown(approximation(call), {0, long_max});
  give_descriptor(call, {any, call.unknown(approximation(call), {0, long_max}), -1, 0, 0, 0, -1});
}

void set_arrays(Call& call) {
  set_array(call, call.arg(0), Array::First, call.arg(1));
  set_array(call, call.arg(0), Array::Second, call.arg(2));
  succeed(call);
}

void make_batched(Call& call) {
  call.store(field(call, 0, Field::Layout), Value::known(0), 8);
  succeed(call);
}

// Nonzeros that were not counted become an input once the program asks for them.
void get_size(Call& call) {
  const Expr rows = read(call, 0, Field::Rows);
  const Expr columns = read(call, 0, Field::Columns);
  Expr nonzeros = read(call, 0, Field::Nonzeros);
  if (nonzeros.range().low < 0) {
    const Integer most = std::clamp<Integer>((rows * columns).range().high, 0, long_max);
    nonzeros = library_input(call, "the number of nonzeros in a result", {0, most}, 3);
    call.store_integer(field(call, 0, Field::Nonzeros), nonzeros, 8);
  }
  call.store_integer(call.arg(1), rows, 8);
  call.store_integer(call.arg(2), columns, 8);
  call.store_integer(call.arg(3), nonzeros, 8);
  succeed(call);
}

/// Of `Format::Other` unless all is known that picks a formula.
Matrix matrix_at(Call& call, unsigned descriptor, std::optional<unsigned> compute_type = {}) {
  Matrix matrix{
      .index_bytes = known(call, descriptor, Field::IndexType) == index_of_64_bits ? 8 : 4,
      .type = known(call, descriptor, Field::ValueType),
      .rows = read(call, descriptor, Field::Rows),
      .columns = read(call, descriptor, Field::Columns),
      .nonzeros = read(call, descriptor, Field::Nonzeros)};
  if (known(call, descriptor, Field::Layout) > 0 &&
      known(call, descriptor, Field::IndexType) >= index_of_32_bits &&
      cusparse::value_bytes(matrix.type) != 0 && matrix.nonzeros.range().low >= 0 &&
      (!compute_type || call.integer(*compute_type) == Expr(matrix.type))) {
    matrix.format = static_cast<Format>(known(call, descriptor, Field::Layout));
  }
  return matrix;
}

void answer(Call& call, const Size& size, unsigned bytes = 8) {
  give_workspace(call, call.arity() - 1, bytes, size, release);
}

void size_spmv(Call& call) {
  const auto operation = call.integer(1).constant();
  const auto algorithm = call.integer(8).constant();
  answer(call, operation && algorithm
                   ? cusparse::for_spmv(matrix_at(call, 3, 7), *operation != 0, *algorithm)
                   : Size());
}

/// The order that two dense matrices share. Zero where there is none.
Integer shared_order(Call& call, unsigned first, unsigned second) {
  const Expr order = read(call, first, Field::Layout);
  return order == read(call, second, Field::Layout) ? order.constant().value_or(0) : 0;
}

void size_spmm(Call& call) {
  const auto operation = call.integer(1).constant();
  const auto algorithm = call.integer(9).constant();
  const Integer order = shared_order(call, 5, 7);
  if (!operation || !algorithm || order == 0) return answer(call, {});
  const Matrix matrix = matrix_at(call, 4, 8);
  Size size = cusparse::for_spmm(matrix, *operation != 0, read(call, 7, Field::Columns),
                                 order == row_major, *algorithm);
  if (size) {
    // A factor of zero leaves nothing to do.
    const unsigned bytes = cusparse::value_bytes(matrix.type);
    const Value factor = call.load(call.arg(3), bytes);
    const bool is_on_host = call.gpu().allocation_of(call.arg(3)) == nullptr;
    if (!is_on_host || !factor.is_known() || factor.bits() << (65 - 8 * bytes) == 0) size->low = 0;
  }
  answer(call, size);
}

void size_spsv(Call& call) {
  answer(call, cusparse::for_triangular_solve(matrix_at(call, 3, 6), 1));
}

void size_spsm(Call& call) {
  const Matrix matrix = matrix_at(call, 4, 7);
  const bool is_measured = matrix.format == Format::Csr && shared_order(call, 5, 6) != 0 &&
                           call.integer(1) == Expr(0) && call.integer(2) == Expr(0);
  answer(call, is_measured ? cusparse::for_triangular_solve(matrix, read(call, 6, Field::Columns))
                           : Size());
}

void size_to_dense(Call& call) { answer(call, cusparse::for_sparse_to_dense(matrix_at(call, 1))); }

void size_to_sparse(Call& call) {
  const Integer order = shared_order(call, 1, 1);
  answer(call, order != 0 ? cusparse::for_dense_to_sparse(matrix_at(call, 2), order == row_major)
                          : Size());
}

void count_dense(Call& call) {
  const bool is_row_major = known(call, 1, Field::Layout) == row_major;
  const cusparse::DenseData data{
      .values = array_of(call, 1, Array::First),
      .type = known(call, 1, Field::ValueType),
      .lines = known(call, 1, is_row_major ? Field::Rows : Field::Columns),
      .length = known(call, 1, is_row_major ? Field::Columns : Field::Rows),
      .stride = known(call, 1, Field::Step)};
  const bool is_plain =
      known(call, 1, Field::Layout) > 0 && known(call, 2, Field::Layout) > 0 && data.lines >= 0;
  const std::optional<Integer> count =
      is_plain ? cusparse::count_nonzeros(call, data) : std::nullopt;
  call.store_integer(field(call, 2, Field::Nonzeros), count.value_or(-1), 8);
  compute_on_gpu(call);
}

/// Of `Format::Other` unless neither is transposed, and the algorithm is the default one.
Matrix factor_at(Call& call, unsigned descriptor) {
  const auto is_zero = [&](unsigned index) { return call.integer(index) == Expr(0); };
  return std::ranges::all_of(std::array{1, 2, 9}, is_zero) ? matrix_at(call, descriptor, 8)
                                                           : Matrix();
}

cusparse::Pattern pattern_at(Call& call, unsigned descriptor) {
  const Integer base = known(call, descriptor, Field::Step);
  return {base >= 0 ? factor_at(call, descriptor) : Matrix(),
          array_of(call, descriptor, Array::First), array_of(call, descriptor, Array::Second),
          base};
}

// Each step of a product of sparse matrices is a query without a buffer, and work with one.
void estimate_product(Call& call) {
  call.control().branch(
      is_null(call, call.arg(12)),
      [&] {
        give_workspace(call, 11, 8, cusparse::for_spgemm_estimate(factor_at(call, 4)), release);
      },
      [&] {
        // What the result holds already is added to it, unless `beta` is zero.
        const auto counts =
            known(call, 7, Field::Nonzeros) == 0
                ? cusparse::count_product(call, pattern_at(call, 4), pattern_at(call, 5))
                : std::nullopt;
        call.store_integer(field(call, 10, products_field), counts ? counts->products : -1, 8);
        call.store_integer(field(call, 10, Field::Nonzeros), counts ? counts->nonzeros : -1, 8);
        compute_on_gpu(call);
      });
}

void compute_product(Call& call) {
  call.control().branch(
      is_null(call, call.arg(12)),
      [&] {
        const Integer products = known(call, 10, products_field);
        give_workspace(call, 11, 8,
                       products >= 0 ? cusparse::for_spgemm(factor_at(call, 4), products) : Size(),
                       release);
      },
      [&] { compute_on_gpu(call); });
  call.store_integer(field(call, 7, Field::Nonzeros), known(call, 10, Field::Nonzeros), 8);
}

template <Format format>
void size_sort(Call& call) {
  answer(call, cusparse::for_sort(format, call.integer(3)));
}

void size_transpose(Call& call) {
  const bool is_measured = call.integer(10) == Expr(0) || call.integer(10) == Expr(1);
  answer(call, is_measured ? cusparse::for_transpose(call.integer(2), call.integer(3)) : Size());
}

void size_incomplete_lu(Call& call) {
  answer(call, cusparse::for_incomplete_lu(call.integer(1)), 4);
}

/// Takes GPU memory of its own, and keeps it.
void analyse(Call& call) {
  allocate_for_library(call, own_memory(call));
  compute_and_report(call);
}

// It was measured to take nothing on the card, but it can leak.
void create_sparse_handle(Call& call) {
  call.store(call.arg(0), allocate_for_library(call, 0, {0, {}}), 8);
  succeed(call);
}

constexpr Row rows[] = {
    {"cusparseLt*", 0, nullptr},
    {"cusparseGetError*", 0, give_message},
    {"cusparseCreate", 1, create_sparse_handle, Trait::Allocates},
    {"cusparseDestroy", 1, destroy_handle},
    {"cusparseCreateIdentityPermutation", 0, compute_on_gpu},
    {"cusparseCreateCsr|cusparseCreateConstCsr", 11, create_sparse<Format::Csr>},
    {"cusparseCreateCsc|cusparseCreateConstCsc", 11, create_sparse<Format::Csc>},
    {"cusparseCreateCoo|cusparseCreateConstCoo", 10, create_sparse<Format::Coo>},
    {"cusparseCreateDnMat|cusparseCreateConstDnMat", 7, create_dense},
    {"cusparseCreate*|cusparseSp*_createDescr", 1, create_other},
    {"cusparse*SetStridedBatch", 1, make_batched},
    {"cusparse*SetPointers|cusparseDnMatSetValues", 2, set_arrays},
    {"cusparseDestroy*|cusparseSp*_destroyDescr|cusparseSet*|"
     "cusparse*SetValues|cusparseSpMatSetAttribute",
     0, succeed},
    {"cusparseSpMatGetSize", 4, get_size},

    {"cusparseSpMV_bufferSize", 10, size_spmv},
    {"cusparseSpMM_bufferSize", 11, size_spmm},
    {"cusparseSpSV_bufferSize", 10, size_spsv},
    {"cusparseSpSM_bufferSize", 11, size_spsm},
    {"cusparseSparseToDense_bufferSize", 5, size_to_dense},
    {"cusparseDenseToSparse_bufferSize", 5, size_to_sparse},
    {"cusparseSpGEMM_workEstimation", 13, estimate_product},
    {"cusparseSpGEMM_compute", 13, compute_product},
    {"cusparseXcsrsort_bufferSizeExt|cusparseXcscsort_bufferSizeExt", 7, size_sort<Format::Csr>},
    {"cusparseXcoosort_bufferSizeExt", 7, size_sort<Format::Coo>},
    {"cusparseCsr2cscEx2_bufferSize", 15, size_transpose},
    {"cusparseScsrilu02_bufferSize|cusparseDcsrilu02_bufferSize|cusparse?csric02_bufferSize", 9,
     size_incomplete_lu},
    {"cusparseSpVV_bufferSize|cusparseSDDMM_bufferSize|cusparse*_bufferSizeExt", 2,
     report_workspace<8>},
    {"cusparse?bsr*_bufferSize|cusparse?csr*_bufferSize|cusparse?ge*_bufferSize", 2,
     report_workspace<4>},
    {"cusparse*_bufferSize|cusparse*Get*", 0, query},

    {"cusparseDenseToSparse_analysis", 5, count_dense},
    {"cusparseSpMV|cusparseSpMM|cusparseSpS?_analysis|cusparseSDDMM|cusparse*_preprocess|"
     "cusparseDenseToSparse_convert|cusparseSparseToDense",
     1, with_workspace<1, compute_on_gpu>},
    {"cusparseSpS?_solve|cusparseGather|"
     "cusparseScatter|cusparseAxpby|cusparseSpGEMM_copy|cusparseXc??sort*",
     0, compute_on_gpu},
    {"cusparse*2_analysis|cusparse?csrcolor", 0, analyse, Trait::Allocates},
    {"cusparseSp*|cusparse?csr*|cusparse?csc*|cusparse?coo*|cusparse?bsr*|cusparse?gebsr*|"
     "cusparse?nnz*|cusparse?gtsv*|cusparse?gpsv*|cusparse?prune*|cusparse?gemvi|cusparseCsr2csc*|"
     "cusparseRot",
     0, compute_and_report},
};

}  // namespace

Table cusparse_models() { return rows; }

}  // namespace vramfit::models
