#include "analyzer/exec/memory/print.h"

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>

#include <fstream>

#include "analyzer/exec/interpreter/machine.h"
#include "analyzer/frontend/compile.h"
#include "analyzer/models/models.h"

namespace vramfit {
namespace {

Program compile(std::string_view source) {
  llvm::SmallString<128> path;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("vramfit-print", "cpp", path));
  const llvm::FileRemover remover(path);
  std::ofstream(path.c_str()) << source;
  CompileRequest request;
  request.files = {path.c_str()};
  return compile(request);
}

TEST(Print, ValuesAndStates) {
  const Program program = compile("int main() {}");
  Image image(program, find_model);
  const ExecutionRequest request;
  PassFeedback feedback;
  Machine machine(image, request, feedback);
  Values& values = machine.values;
  State state{Memory(machine), {}, machine.chains.start()};
  const ObjectId id = machine.objects.create_on_heap(state, 24);
  const Expr n = machine.recorder.input("n", origins::Argument{1}, 0, 0, {0, 9});
  const Expr flag = machine.recorder.symbol(0, {0, 1});

  EXPECT_EQ(to_string(values.pointer(id, 4 * n)), "@h0[4*in0]");
  EXPECT_EQ(to_string(values.choose(flag, Value::pointer(id, 8), Value(), 8)), "(u0 ? @h0[8] : 0)");
  EXPECT_EQ(to_string(values.assemble({{0, 4, Value::unknown(3)}, {4, 4, Value::uninitialized()}})),
            "{0: unknown(cause 3), 4: uninitialised}");

  machine.access(state).store(Value::pointer(id), Value::known(7), 4);
  machine.access(state).store(Value::pointer(id, 8), values.integer(n, 64), 8);
  values.escape(Value::pointer(id));
  machine.record(state, Synchronize{});
  ASSERT_TRUE(state.facts.assume(less(n, 5)));
  const std::uint64_t steps = machine.recorder.steps;
  EXPECT_EQ(to_string(state, values),
            "facts: in0 < 5\nevents: 1\n@h0 (escaped): 24 bytes, 0..4: 7, 8..16: in0\n");
  EXPECT_EQ(machine.recorder.steps, steps);
}

TEST(Print, Origins) {
  using Part = origins::File::Part;
  EXPECT_EQ(to_string(origins::Argument{2}), "argv[2]");
  EXPECT_EQ(to_string(origins::Environment{"ROWS"}), "$ROWS");
  EXPECT_EQ(to_string(origins::Caller{.name = "plan", .path = "plan.rows"}),
            "the parameter `plan`");
  EXPECT_EQ(to_string(origins::File{}), "the contents of a file");
  const origins::File written{Part::Size, "a.bin", true};
  EXPECT_EQ(to_string(written), "the size of `a.bin`, which the program may have written");
  EXPECT_TRUE(is_readable_file(origins::File{}));
  EXPECT_FALSE(is_readable_file(written));
  EXPECT_FALSE(is_readable_file("the contents of a file"));
}

TEST(Print, StatsAddUpOverExecutions) {
  const Program program = compile("int main() {\n  for (long i = 0; i < 1L << 40; ++i) {}\n}");
  Executor executor(program, find_model);
  ExecutionRequest request;
  request.arguments.emplace();
  const std::uint64_t steps = executor.run(request).steps + executor.run(request).steps;
  const ExecutionStats& stats = executor.stats();
  EXPECT_EQ(stats.steps, steps);
  ASSERT_EQ(stats.loop_steps.size(), 1);
  EXPECT_TRUE(stats.loop_steps.begin()->first.ends_with(".cpp:2"));
  EXPECT_EQ(stats.executions, 2);
  EXPECT_EQ(stats.loops_summarised, 2);

  ExecutionStats sum{1, 2, 30, 4, 5, 600, {{"a.cu:1", 7}, {"b.cu:2", 9}}};
  sum += {.executions = 1, .loop_steps = {{"b.cu:2", 1}}};
  EXPECT_EQ(to_string(sum),
            "executions: 2\npasses: 2\nsteps: 30\nloops summarised: 4\nmerges: 5\n"
            "instructions in compiled loops: 600\n"
            "steps in the loop at b.cu:2: 10\nsteps in the loop at a.cu:1: 7\n");
}

}  // namespace
}  // namespace vramfit
