// Lists the files of a compile database of which the front end drops host or device code.
#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include "analyzer/program/kernel.h"
#include "analyzer/support/input_error.h"
#include "driver/project/build/database.h"

namespace vramfit {
namespace {

/// The first cause on each side. Empty where nothing was dropped.
struct Dropped {
  std::string host;
  std::string device;
};

std::string first_host_drop(const Program& program) {
  if (!program.omissions().empty()) {
    const Omission& first = program.omissions().front();
    return fmt::format("{}:{}: {}", first.where.file, first.where.line, first.what);
  }
  const llvm::Function* mark = program.host().getFunction(dropped_code_function);
  if (mark == nullptr || mark->user_empty()) return "";
  llvm::StringRef what;
  llvm::getConstantStringInfo(cast<llvm::CallBase>(mark->user_back())->getArgOperand(0), what);
  return what.str();
}

Dropped dropped_of(const CompileRequest& request) try {
  const Program program = compile(request);
  Dropped dropped{first_host_drop(program), ""};
  for (const Kernel* kernel : program.kernels()) {
    // A function that is only declared may be another file's.
    if (kernel->missing_code.find("compile") != std::string::npos)
      dropped.device = kernel->missing_code;
  }
  return dropped;
} catch (const InputError& error) {
  return {error.what(), ""};
}

void sweep(const project::Database& database) {
  CompileRequest all;
  all.cuda_path = database.toolkit;
  all.cache_dir = default_cache_dir();
  CompileRequest one = all;
  for (const project::Unit& unit : database.units) all.commands.push_back(unit.command);
  fill_cache(all);
  unsigned hosts = 0;
  unsigned devices = 0;
  for (const SourceCommand& command : all.commands) {
    one.commands = {command};
    const auto [host, device] = dropped_of(one);
    if (!host.empty()) fmt::print("host   {}: {}\n", command.file.string(), host);
    if (!device.empty()) fmt::print("device {}: {}\n", command.file.string(), device);
    hosts += !host.empty();
    devices += !device.empty();
  }
  fmt::print("of {} files: {} with dropped host code, {} with dropped device code\n",
             all.commands.size(), hosts, devices);
}

}  // namespace
}  // namespace vramfit

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: vramfit-dropped DATABASE");
  vramfit::sweep(vramfit::project::read_database(argv[1]));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
