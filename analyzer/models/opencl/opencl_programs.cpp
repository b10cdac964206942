#include "analyzer/models/opencl/opencl_programs.h"

#include <algorithm>
#include <span>

#include "analyzer/exec/kernels/device_code.h"
#include "analyzer/models/cuda/gpu_state.h"
#include "analyzer/models/libc/c_text.h"
#include "analyzer/models/opencl/opencl_lifetimes.h"
#include "analyzer/models/pass_state.h"
#include "analyzer/program/opencl_program.h"

namespace vramfit::models::opencl {
namespace {

constexpr Integer most_strings = 4096;
/// Measured on an H200: see docs/internals/measurements.md.
constexpr Integer printf_bytes = 64 * mib;

/// What a record holds for `item`. Zero is for none.
template <class Item>
Value number_among(std::vector<Item>& items, const Item& item) {
  const auto index = std::ranges::find(items, item) - items.begin();
  if (index == std::ssize(items)) items.push_back(item);
  return Value::known(index + 1);
}

Text source_text(Call& call) {
  const std::optional<Integer> count = call.size(1).constant();
  if (!count || *count > most_strings) return unknown_text(call.cause_of(call.arg(1)));
  Text text;
  for (Integer index = 0; index < *count && text.complete; ++index) {
    const Expr length = call.arg(3).is_null() ? 0 : load_size(call, call.arg(3), 8 * index);
    append(text, read_text(call, load_pointer(call, call.arg(2), 8 * index),
                           select(equal(length, 0), longest_text, length)));
  }
  return text;
}

/// Those that the program may be. Empty where it may be one that was not read.
std::span<const OpenClProgram* const> builds_of(Call& call, const Record& program) {
  const std::vector<const OpenClProgram*>& builds = PassState::of(call).opencl_builds;
  const Range numbers = call.bounded(program.number(Field::Build)).range();
  if (numbers.low < 1 || numbers.high > std::ssize(builds)) return {};
  return std::span(builds).first(numbers.high).subspan(numbers.low - 1);
}

/// The cause of a text that is not known says best what to do about it.
CauseId why_unread(Call& call, const Record& program) {
  const Value build = program.get(Field::Build);
  const CauseId cause = build.is_known() ? 0 : call.cause_of(build);
  if (cause != 0) return cause;
  return call.cause(Cause::Kind::Library, "an OpenCL kernel whose source is not known");
}

void reserve_stacks(Call& call, const Record& queue, Integer most,
                    const std::function<CauseId()>& why) {
  on_gpu(call, gpu_of_device(call, queue.get(Field::Device)), [&](unsigned gpu) {
    reserve_in_context(call, queue.get(Field::Context), gpu, Reservation::Stacks, most, [&] {
      return call.unknown(why(), {0, most < long_max ? most : unbounded});
    });
  });
}

}  // namespace

void keep_source(Call& call, const Record& program) {
  const Text text = source_text(call);
  program.set(Field::Source, text.complete
                                 ? number_among(PassState::of(call).opencl_sources, text.known)
                                 : Value::unknown(text.cause));
}

void build(Call& call, const Record& program, Value options) {
  PassState& state = PassState::of(call);
  const Value source = program.get(Field::Source);
  const Text words = options.is_null() ? Text{} : read_text(call, options);
  bool may_print = true;
  if (!source.is_known() || !words.complete) {
    program.set(Field::Build,
                Value::unknown(source.is_known() ? words.cause : call.cause_of(source)));
  } else if (source.bits() - 1 < state.opencl_sources.size()) {
    const OpenClProgram& built =
        call.gpu().device_code().read_opencl(state.opencl_sources[source.bits() - 1], words.known);
    program.set(Field::Build, number_among(state.opencl_builds, &built));
    may_print = built.prints || !built.failure.empty();
  }
  if (!may_print) return;
  const Record context = program.record(Field::Context);
  for (unsigned index = 0; index < call.target().gpus; ++index) {
    when(call, less(index, context.number(Field::Count)), [&] {
      on_gpu(call, gpu_of_device(call, call.load(context.item(index), 8)), [&](unsigned gpu) {
        reserve_in_context(call, context.handle(), gpu, Reservation::Printf, printf_bytes, {});
      });
    });
  }
}

Integer reserve_for_launch(Call& call, const Record& queue, const Record& kernel) {
  const Record program = kernel.record(Field::Program);
  const std::span<const OpenClProgram* const> builds = builds_of(call, program);
  if (builds.empty())
    reserve_stacks(call, queue, long_max, [&] { return why_unread(call, program); });
  const Text name = read_text(call, kernel.get(Field::Name));
  OpenClKernel most;
  for (const OpenClProgram* built : builds) {
    if (!built->failure.empty()) {
      reserve_stacks(call, queue, long_max, [&] {
        return call.cause(Cause::Kind::Library, "an OpenCL program that " + built->failure);
      });
    }
    for (const auto& [own_name, own] : built->kernels) {
      if (name.complete && own_name != name.known) continue;
      most = {std::max(most.frame, own.frame), std::max(most.local_bytes, own.local_bytes)};
    }
  }
  if (most.frame <= default_stack_bytes) return most.local_bytes;
  const Expr threads =
      property(call, "multiProcessorCount") * property(call, "maxThreadsPerMultiProcessor");
  const Integer bytes = ((most.frame - default_stack_bytes) * threads).range().high;
  reserve_stacks(call, queue, std::min(bytes, long_max), [&] {
    return call.cause(Cause::Kind::Library, "the private memory of `" + name.known +
                                                "`, which only the driver knows exactly");
  });
  return most.local_bytes;
}

}  // namespace vramfit::models::opencl
