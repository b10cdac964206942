// What PyTorch's stand-in asks of the executor. ../../frontend/torch/torch_intrinsics.inc declares
// and explains it.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "analyzer/expr/polynomial.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/offload/offload_runtime.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

constexpr Range product_range{0, Integer{1} << 62};
constexpr Integer copy_purpose = 1;
constexpr Integer scratch_purpose = 2;
constexpr Integer typical_extent = 120;
/// The handles and workspaces of cuBLAS and cuBLASLt, which took 98 MiB on an H200.
constexpr Integer tensor_blas_bytes = 128 * mib;

CallShape tensor_shape() { return {.receiver = {}, .sizes = {1}, .is_result = true}; }

void allocate_tensor(Call& call) {
  if (call.size(1) == Expr(0)) {
    call.store(call.arg(0), Value::known(0), 8);
    return succeed(call);
  }
  Allocation request = request_for(call, Space::Device, Family::Device, call.size(1));
  if (call.integer(2).range().low >= 0) request.gpu = ordinal(call, call.integer(2));
  // Reading the extents lets the search for overflows see them.
  for (unsigned extent = 5; extent < call.arity(); ++extent) std::ignore = call.integer(extent);
  const std::optional<Integer> stream = call.integer(3).constant();
  if (!stream) call.assume("tensors whose stream is not known share the default stream's cache");
  request.pool = first_tensor_pool + static_cast<PoolId>(stream.value_or(0));
  request.is_copy = call.integer(4) == Expr(copy_purpose);
  answer_request(call, request, tensor_shape(), [&] {
    const Value data = call.gpu().allocate(request, tensor_shape());
    // It goes by its operator, and not by what receives the result.
    if (call.integer(4) == Expr(scratch_purpose)) {
      Site& site = call.tables().sites[call.gpu().allocation_of(data)->site];
      site.name.clear();
      site.owner.clear();
      site.size_text.clear();
    }
    return data;
  });
}

template <Family family>
void release_tensor(Call& call) {
  call.release(call.arg(0), family);
}

/// PyTorch pins the next power of two.
void pin_tensor(Call& call) {
  const Expr bytes = call.size(0);
  const Expr pinned =
      bytes.constant()
          ? Expr(std::bit_ceil(static_cast<std::uint64_t>(bytes.number())))
          : bytes + bytes * maybe(call, call.cause(Cause::Kind::Library,
                                                   "how PyTorch rounds pinned memory"));
  call.give(call.gpu().allocate(request_for(call, Space::Pinned, Family::PinnedHost, pinned),
                                tensor_shape()));
}

void empty_cache(Call& call) {
  call.gpu().record(SetPoolThreshold{ordinal(call, current_gpu(call)), first_tensor_pool, 0});
}

void work_on_tensors(Call& call) {
  touch_gpu(call);
  const std::array roots{call.arg(0), call.arg(1), call.arg(2), call.arg(3)};
  call.gpu().clobber_memory(roots, gpu_result(call));
}

CauseId element_cause(Call& call) {
  return call.cause(Cause::Kind::Gpu, "the elements of a tensor");
}

void work_on_host(Call& call) {
  for_each_choice(call, call.arg(0), [&](Value data) {
    if (const auto bytes = call.object_bytes(data))
      overwrite(call, data, *bytes, element_cause(call));
  });
}

void start_blas(Call& call) {
  on_gpu(call, current_gpu(call),
         [&](unsigned gpu) { reserve_scratch(call, gpu, tensor_blas_bytes); });
}

void call_unmodelled(Call& call) {
  const std::string name = "at::" + read_text(call, call.arg(0)).known;
  const CauseId cause = call.cause_from(Cause::Kind::Unmodelled, origins::Undefined{name, true});
  call.tables().causes[cause].provider = "PyTorch";
  call.gpu().record(Gap{cause});
}

void set_tensor_gpu(Call& call) {
  const Expr current = current_gpu(call);
  const Expr gpu = call.integer(0);
  if (gpu.range().high >= 0 && call.target().gpus > 1)
    call.store_integer(thread_gpu(call), select(less(gpu, 0), current, gpu), 4);
  call.give_integer(current);
}

void settle(Call& call) {
  const Range range = call.bounded(call.integer(0)).range();
  call.give(range.single() ? call.to_value(range.low, 8) : call.arg(0));
}

/// A mark of its range would keep equal products from comparing equal.
Expr unmarked(const Expr& expr) {
  return expr.op() == Op::Within ? unmarked(expr.operands()[0]) : expr;
}

void give_typical(Call& call) {
  const Expr value =
      rewrite(without_wraps(call.integer(0)), [](const Expr& part) -> std::optional<Expr> {
        if (part.op() != Op::Symbol) return std::nullopt;
        return std::clamp(typical_extent, part.range().low, part.range().high);
      });
  // The stand-in multiplies these, and only compares the results.
  call.give_integer(std::min(value.range().high, product_range.high));
}

void give_product(Call& call) {
  const Expr product = unmarked(call.integer(0)) * unmarked(call.integer(1));
  call.give_integer(product.constant() ? std::min(product.number(), product_range.high)
                                       : within(product, product_range));
}

std::vector<Expr> factors_of(const Expr& monomial) {
  if (monomial.op() != Op::Product) return {monomial};
  return {monomial.operands().begin(), monomial.operands().end()};
}

/// Empty unless each term of `dividend` has `factor`.
std::optional<Expr> without_factor(const Expr& dividend, const Expr& factor) {
  const Polynomial terms(dividend);
  if (terms.constant != 0) return std::nullopt;
  Expr quotient = 0;
  for (const auto& [monomial, coefficient] : terms.terms) {
    std::vector<Expr> factors = factors_of(monomial);
    const auto found = std::ranges::find(factors, factor);
    if (found == factors.end()) return std::nullopt;
    *found = coefficient;
    quotient =
        quotient + std::accumulate(factors.begin(), factors.end(), Expr(1), std::multiplies());
  }
  return quotient;
}

void give_quotient(Call& call) {
  Expr dividend = unmarked(call.integer(0));
  Expr divisor = unmarked(call.integer(1));
  const Polynomial terms(divisor);
  for (const Expr& factor :
       terms.terms.empty() ? std::vector<Expr>() : factors_of(terms.terms[0].monomial)) {
    const std::optional<Expr> above = without_factor(dividend, factor);
    const std::optional<Expr> below = without_factor(divisor, factor);
    if (above && below) std::tie(dividend, divisor) = std::pair(*above, *below);
  }
  call.give_integer(dividend == divisor ? 1 : within(floor_div(dividend, divisor), product_range));
}

void give_broadcast(Call& call) {
  const Expr a = call.integer(0);
  const Expr b = call.integer(1);
  if (unmarked(a) == unmarked(b) || b == Expr(1) || (a.constant() && a != Expr(1)))
    return call.give(call.arg(0));
  if (a == Expr(1) || b.constant()) return call.give(call.arg(1));
  call.give_integer(select(either(equal(a, 0), equal(b, 0)), 0, max(a, b)));
}

void give_within_arguments(Call& call, CauseId cause) {
  const Expr high = call.integer(1);
  const Expr number = call.unknown(cause, {call.integer(0).range().low, high.range().high});
  call.give_integer(high.constant() ? number : min(number, high));
}

void give_element(Call& call) { give_within_arguments(call, element_cause(call)); }

void give_real_element(Call& call) { call.give(Value::unknown(element_cause(call))); }

void give_secret(Call& call) {
  give_within_arguments(call, call.cause(Cause::Kind::Library, "a size that PyTorch decides"));
}

/// Without what the path knows of it, since a hint is for all paths.
std::optional<Expr> hinted_input(Call& call) {
  if (!call.tables().tensor_hints || !call.arg(0).is(Value::Kind::Formula)) return std::nullopt;
  const Expr input = without_wraps(call.arg(0).expr());
  return input.op() == Op::Symbol && input.symbol().kind == Symbol::Kind::Input
             ? std::optional(input)
             : std::nullopt;
}

void prefer(Call& call) {
  std::optional<TensorHints>& hints = call.tables().tensor_hints;
  const Expr condition = hints ? call.size(0) : 1;
  if (hints && !condition.constant() && std::ranges::count(hints->preferred, condition) == 0)
    hints->preferred.push_back(condition);
}

void want(Call& call) {
  const std::optional<Expr> input = hinted_input(call);
  std::optional<TensorHints>& hints = call.tables().tensor_hints;
  if (const auto value = call.integer(1).constant(); hints && input && value)
    hints->wanted.emplace_back(*input, *value);
}

void note_dimension(Call& call) {
  std::optional<TensorHints>& hints = call.tables().tensor_hints;
  if (!hints) return;
  for (const Expr& input : symbols_of(call.integer(0))) {
    if (input.symbol().kind != Symbol::Kind::Input) continue;
    const auto* caller =
        std::get_if<origins::Caller>(&call.tables().inputs[input.symbol().id].origin);
    if (caller != nullptr && caller->tensor.empty() && !caller->is_choice)
      hints->wanted.emplace_back(input, 0);
  }
}

void name_extent(Call& call) {
  const std::optional<Expr> input = hinted_input(call);
  if (!input) return;
  const SiteId id = call.site({});
  const Site& site = call.tables().sites[id];
  std::optional<TensorHints>& hints = call.tables().tensor_hints;
  if (hints && !site.name.empty() && site.spelling.ends_with(read_text(call, call.arg(1)).known))
    hints->names.emplace_back(*input, site.name);
}

constexpr Row torch_gpu_rows[] = {
    {"__vramfit_tensor_allocate", 5, allocate_tensor, Trait::Allocates},
    {"__vramfit_tensor_release", 1, release_tensor<Family::Device>},
    {"__vramfit_tensor_pin", 1, pin_tensor, Trait::Allocates},
    {"__vramfit_tensor_unpin", 1, release_tensor<Family::PinnedHost>},
    {"__vramfit_tensor_empty_cache", 0, empty_cache},
    {"__vramfit_tensor_work", 4, work_on_tensors},
    {"__vramfit_tensor_blas", 0, start_blas, Trait::Allocates},
    {"__vramfit_tensor_unmodelled", 1, call_unmodelled, Trait::Allocates},
};

constexpr Row torch_host_rows[] = {
    {"__vramfit_tensor_host_work", 1, work_on_host},
    {"__vramfit_tensor_set_gpu", 1, set_tensor_gpu},
    {"__vramfit_tensor_settle", 1, settle},
    {"__vramfit_tensor_typical", 1, give_typical},
    {"__vramfit_tensor_product", 2, give_product},
    {"__vramfit_tensor_quotient", 2, give_quotient},
    {"__vramfit_tensor_broadcast", 2, give_broadcast},
    {"__vramfit_tensor_element", 2, give_element},
    {"__vramfit_tensor_real", 0, give_real_element},
    {"__vramfit_tensor_secret", 2, give_secret},
    {"__vramfit_tensor_prefer", 1, prefer},
    {"__vramfit_tensor_want", 2, want},
    {"__vramfit_tensor_dimension", 1, note_dimension},
    {"__vramfit_tensor_name", 2, name_extent},
};

}  // namespace

Table torch_gpu_models() { return torch_gpu_rows; }

Table torch_host_models() { return torch_host_rows; }

}  // namespace vramfit::models
