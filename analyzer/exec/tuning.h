#pragma once

#include <cstddef>
#include <cstdint>

#include "analyzer/expr/range.h"

/// The numbers that trade the executor's precision against its time. `LoopPolicy` spends the
/// budgets by them. A step is about one instruction that takes the interpreter's general way.
namespace vramfit::tuning {

// Passes.

inline constexpr int max_passes = 12;
/// A pass that takes longer outside fuelled loops has usually lost its pointers in a summary, so it
/// starts again in concrete mode.
inline constexpr std::uint64_t steps_before_concrete = 10'000'000;
/// A pass that takes longer after a gap is forking on what it has lost.
inline constexpr std::uint64_t steps_after_gap = 1'000'000;
inline constexpr std::uint64_t steps_between_memory_checks = 2'000'000;

// Rationed budgets.

/// The fraction of the remaining steps that a call may take, if it uses no GPU or lies in another
/// file.
inline constexpr std::uint64_t host_call_divisor = 24;
inline constexpr std::uint64_t foreign_call_divisor = 5;
inline constexpr unsigned rationed_summaries_before_skip = 3;

// How long a loop or a recursion runs before it is summarised.

/// Each summary of a loop divides its next allowance by four.
inline constexpr std::uint64_t first_loop_steps = 6'000;
/// About what a summary costs, so that a short run of a busy loop stays exact.
inline constexpr std::uint64_t least_loop_steps = 600;
inline constexpr std::uint64_t allocating_loop_steps = 200'000;
inline constexpr unsigned least_allocating_iterations = 8;
/// In concrete mode. Enough for a walk over some thousands of objects.
inline constexpr std::uint64_t concrete_loop_steps = 100'000;
inline constexpr std::uint64_t recursion_steps = 100'000;
/// A loop without fuel gets at most this fraction of the budget, over all of its runs.
inline constexpr std::uint64_t loop_budget_divisor = 32;
/// In concrete mode, loops that build host objects run in full for this fraction of the budget.
inline constexpr std::uint64_t building_budget_divisor = 3;
/// Inner loops often compute part of what a size needs from a fuelled loop.
inline constexpr std::uint64_t inner_loop_factor = 8;
/// Within a fuelled loop, what has been summarised this often is skipped from then on.
inline constexpr unsigned summaries_before_skip = 32;
/// A shorter run of a loop says nothing about the cost of later ones.
inline constexpr std::uint64_t least_noted_steps = 1000;
/// Iterations that may or may not have left the loop.
inline constexpr unsigned uncertain_with_fuel = 1000;
inline constexpr unsigned uncertain_with_allocations = 64;
inline constexpr unsigned uncertain_in_first_run = 8;
inline constexpr unsigned uncertain_in_later_runs = 2;
/// Per-iteration facts never help the next iteration, and they slow every query.
inline constexpr std::uint32_t max_iteration_facts = 40;
/// The most steps that iterations take without a check of the budgets.
inline constexpr std::uint64_t longest_repetition = 100'000;
inline constexpr Integer least_outer_iteration_steps = 100;
/// A loop that makes host objects more rarely is not building a container.
inline constexpr std::uint64_t max_iterations_per_object = 64;
/// A short loop around long ones usually walks a container of fields, meshes or layers.
inline constexpr std::uint64_t max_walk_iterations = 32;
/// Under unknown conditions, a recursion could fork without end.
inline constexpr unsigned max_uncertain_depth = 3;
/// Always followed, since a helper that runs callbacks is often re-entered.
inline constexpr unsigned least_recursion_depth = 3;

// Host functions that work on unknown values at length, such as hashes and arithmetic on big
// numbers.

inline constexpr std::uint64_t steps_of_long_call = 10'000;
/// Once a pass has taken the first, a function whose long calls have taken the second is skipped.
inline constexpr std::uint64_t steps_before_burdens = 5'000'000;
inline constexpr std::uint64_t steps_of_burden = 300'000;
/// In the search for what a skipped call writes. Further ones may write all that they are given.
inline constexpr unsigned max_searched_callees = 500;
inline constexpr unsigned exact_rounds_of_recursion = 3;

// Eager mode.

/// The fraction of the budget for which loops on known values run in full.
inline constexpr std::uint64_t eager_budget_divisor = 3;
/// Where that runs out, the innermost loop that took this fraction of it is left out of another
/// try.
inline constexpr std::uint64_t overlong_loop_divisor = 4;
inline constexpr unsigned max_eager_failures = 2;
/// A loop that takes more other steps for each step on known values is not on known values.
inline constexpr std::uint64_t slow_steps_per_known_step = 4;
/// After a pass that took longer, another with a little more fuel is not worth a try.
inline constexpr std::uint64_t steps_before_eager = 500'000;
/// A pass that forks this often on what summaries lost is faster in eager mode.
inline constexpr std::uint64_t lost_forks_before_eager = 2'000;

// Compiled loops.

/// How many times less a compiled instruction counts than one on known values in the interpreter.
inline constexpr std::uint64_t compiled_speedup = 8;
/// The same in a generous pass, whose steps then take several times as long as others.
inline constexpr std::uint64_t generous_speedup = 64;
/// One run of a loop is interpreted for so long first, since compiling takes longer still.
inline constexpr std::uint64_t steps_before_compiling = 60'000;
/// Each step that only the interpreter can take ends a compiled stretch, so it must be this rare.
inline constexpr std::uint64_t least_compiled_work = 100'000;
/// A stretch whose chunks cost this many times its iterations is slower than the interpreter.
inline constexpr std::uint64_t max_compiled_overhead = 32;
/// After a stretch that did not pay, the next try waits for this, and then twice as long each time.
inline constexpr std::uint64_t least_steps_between_tries = 250;
inline constexpr std::uint64_t longest_compiled_stretch = 1'000'000;
/// Of a loop with all that it calls.
inline constexpr std::size_t max_compiled_instructions = 6'000;
/// An iteration that passes one of these is left to the interpreter.
inline constexpr std::int64_t max_iteration_work = std::int64_t{1} << 30;
inline constexpr std::size_t max_iteration_stores = std::size_t{1} << 20;
inline constexpr std::uint64_t max_compiled_frames = 1'000;
inline constexpr std::uint64_t max_compiled_copy_bytes = 1 << 20;
/// A stretch ends once it has flattened this many chunks of 4 KiB, and fails at twice as many.
inline constexpr std::size_t max_flattened_chunks = 16'384;
/// A smaller object may be a struct, whose members a slab would not tell apart.
inline constexpr std::uint64_t least_array_bytes = 1 << 16;
/// Where more slabs differ between two paths, their contents are widened.
inline constexpr std::size_t max_compared_slabs = 4;

// Inlining: the size of a leaf function before and after it is simplified.

inline constexpr unsigned max_leaf_source_instructions = 48;
inline constexpr unsigned max_leaf_instructions = 24;

// Loop summaries.

inline constexpr int max_summary_rounds = 24;
inline constexpr std::size_t max_loop_variables = 48;
/// An object in which an iteration changes more values is an array of data.
inline constexpr std::size_t max_variables_in_object = 12;
inline constexpr Range useful_strides{-(1 << 24), 1 << 24};

// Costs in steps.

inline constexpr std::uint64_t formula_cost = 16;
inline constexpr std::uint64_t merge_cost = 40;
inline constexpr std::uint64_t page_cost = 4;
inline constexpr std::uint64_t slab_cost = 16;
inline constexpr std::uint64_t compiled_instruction_cost = 100;
inline constexpr std::uint64_t branch_cost = 20;
inline constexpr std::uint64_t fold_cost = 20;
inline constexpr std::uint64_t frame_of_site_cost = 20;
inline constexpr std::uint64_t trial_cost = 50;
inline constexpr std::uint64_t skip_cost = 8;
inline constexpr std::uint64_t caller_member_cost = 20;

// Costs of work on known values, in plain instructions.

inline constexpr std::uint64_t work_of_general_step = 5;
inline constexpr std::uint64_t work_of_store = 2;
inline constexpr std::uint64_t work_of_call = 20;
inline constexpr std::uint64_t work_of_model_step = 4;
inline constexpr std::uint64_t work_of_loop = 24;
inline constexpr std::uint64_t work_of_stack_object = 24;
inline constexpr std::uint64_t work_of_wide_step = 20;
// The same for compiled code.
inline constexpr std::uint64_t work_of_helper = 12;
inline constexpr std::uint64_t work_of_moved_byte = 2;
inline constexpr std::uint64_t work_of_real_function = 60;
inline constexpr std::uint64_t work_of_found_chunk = 200;
inline constexpr std::uint64_t work_of_flattened_chunk = 4'000;
inline constexpr std::uint64_t work_of_flattened_page = 400;

// Precision of values and merges.

/// A heavier formula is widened to its range: nobody could read it, and it slows every step.
inline constexpr std::uint32_t max_formula_weight = 240;
inline constexpr unsigned max_choice_leaves = 12;
inline constexpr std::uint32_t max_condition_weight = 120;
inline constexpr std::size_t max_tried_conditions = 8;
/// A heavier condition is dropped, and its allocation is then never reported as lost.
inline constexpr std::uint32_t max_presence_weight = 100;
/// Past this many differing values in one object, a merge widens the rest.
inline constexpr unsigned max_exact_merges = 96;
/// A read from a table of up to this many entries becomes a choice among them.
inline constexpr Integer max_table_entries = 8;
inline constexpr std::size_t max_cached_wide_numbers = 256;
inline constexpr std::int64_t max_events = 4'000'000;
/// Deciding a condition takes about as long as writing this many events.
inline constexpr std::int64_t events_per_branch = 40;

// Inputs and files.

/// Later arguments are unknown, and are not told apart.
inline constexpr std::int64_t named_arguments = 32;
/// A place that reads more numbers reads data, and not settings.
inline constexpr std::size_t max_inputs_at_one_place = 4;
/// A larger object is taken to be an environment variable's own text, and not a copy.
inline constexpr Integer largest_own_buffer = 1 << 16;
/// Of one read from a file. Enough for a header.
inline constexpr std::uint64_t bytes_always_copied = 4096;
/// Of all reads in one pass. A parser is far quicker on known text, so a small file is copied
/// before any size is seen to need it.
inline constexpr std::uint64_t bytes_copied_unasked = 1 << 20;
inline constexpr std::uint64_t max_bytes_copied = 64 << 20;
/// Of a read that is too large to copy whole, such as a mapped checkpoint.
inline constexpr std::uint64_t max_copied_prefix = 8 << 20;

/// A program that forks this often on one environment variable is parsing its text.
inline constexpr std::uint64_t forks_on_one_variable = 500;

inline constexpr std::size_t max_kernels_sized_ahead = 4;

// The objects of a library's caller.

/// Pointers that lie further from a parameter are unknown.
inline constexpr unsigned max_caller_depth = 6;
inline constexpr unsigned max_caller_members = 400;
inline constexpr std::size_t max_caller_inputs = 3000;
/// Behind a pointer, and in an array of known length. Later ones are data, and not settings.
inline constexpr std::uint64_t named_elements = 8;
inline constexpr std::uint64_t named_array_elements = 16;
/// Behind a pointer to a larger struct, only the first is named.
inline constexpr std::uint64_t max_listed_struct_bytes = 32;
inline constexpr std::size_t max_overriders = 8;

// Observers.

/// An instruction that overflows more often is part of a hash.
inline constexpr unsigned max_marks_of_instruction = 64;
/// No size takes more operations after its overflow.
inline constexpr unsigned max_marked_operations = 24;
/// A size is rounded to no more than this. A larger divisor picks the high bits of a hash.
inline constexpr Integer max_granule = 1 << 21;
inline constexpr Integer max_size_shift = 12;
inline constexpr Integer max_marked_copy_bytes = 512;
inline constexpr std::size_t max_lineages = 100'000;
/// After this many searches for values at which one operation overflows, it is taken not to.
inline constexpr unsigned max_overflow_searches = 4;
/// A lone input that is scaled by a constant must overflow below this, unless it counts bytes.
inline constexpr Integer plausible_input = 1 << 24;
/// Each search for pointers may cost this much more than the execution itself.
inline constexpr std::uint64_t ownership_search_steps = 2'000'000;
inline constexpr std::uint64_t use_search_steps = 2'000'000;
inline constexpr std::uint64_t witness_work = 100;
/// After these, a place is searched for leaks at each power of two of its visits.
inline constexpr std::uint32_t eager_visits = 4;
/// A larger object is an array, and not a node with a key.
inline constexpr Integer max_node_bytes = 256;
/// Anything smaller is a parameter or a handle.
inline constexpr Integer least_host_buffer = 4096;
/// Describing a site takes time, so only so many large host buffers get one.
inline constexpr std::size_t max_host_sites = 512;
inline constexpr Integer least_described_bytes = 1 << 16;
/// Smaller globals do not count towards the host's peak.
inline constexpr std::uint64_t least_variable_bytes = 1 << 16;

// Kernels. One that uses the heap decides the verdict; any other is only searched for overruns.

inline constexpr std::uint64_t steps_for_heap_kernel = 1'000'000;
inline constexpr std::uint64_t steps_for_all_heap_kernels = 10'000'000;
inline constexpr std::uint64_t steps_for_other_kernel = 40'000;
inline constexpr std::uint64_t steps_for_all_other_kernels = 600'000;
inline constexpr unsigned runs_of_other_kernel = 4;
/// What sizing a run costs, however short it is.
inline constexpr std::uint64_t kernel_run_cost = 5'000;
/// Bisection steps in the search for a thread that overruns a buffer.
inline constexpr int halvings_for_one_access = 400;
inline constexpr int halvings_for_one_launch = 2400;
inline constexpr std::uint32_t max_access_condition_weight = 400;
/// Heap pointers are followed back to the host for this many threads.
inline constexpr Integer sampled_threads = 16;
inline constexpr std::size_t max_slots_of_launch = 64;
inline constexpr std::size_t max_slots_of_pass = 256;
/// Later members of a struct are left unknown.
inline constexpr std::size_t max_argument_members = 96;
/// The fraction of the budget for which whole launches run, where a size depends on one.
inline constexpr std::uint64_t kernel_budget_divisor = 8;
inline constexpr std::uint64_t least_work_of_gpu_thread = 64;
inline constexpr std::uint64_t work_of_gpu_access = 6;
/// About the bytes that it takes to watch one page for races.
inline constexpr std::uint64_t work_of_watched_page = 800;
inline constexpr unsigned max_failed_runs_of_kernel = 2;
inline constexpr std::size_t max_gpu_call_depth = 200;
/// How far a struct that is copied whole is searched for pointers.
inline constexpr Integer searched_struct_bytes = 256;

}  // namespace vramfit::tuning
