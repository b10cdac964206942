#pragma once

#include <gmock/gmock.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FileSystem.h>

#include <fstream>

#include "analyzer/frontend/compile.h"
#include "analyzer/support/input_error.h"

namespace vramfit {

/// Runs each test in an empty folder of its own.
class FrontendTest : public testing::Test {
 protected:
  void SetUp() override {
    llvm::SmallString<128> folder;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("vramfit-test", folder));
    folder_ = folder.c_str();
    std::filesystem::current_path(folder_);
    request.cache_dir = VRAMFIT_TEST_CACHE;
  }

  void TearDown() override {
    std::filesystem::current_path(folder_.parent_path());
    std::filesystem::remove_all(folder_);
  }

  static void write(const std::filesystem::path& path, std::string_view text) {
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << text;
  }

  void add(const std::filesystem::path& path, std::string_view text) {
    write(path, text);
    request.files.push_back(path);
  }

  Program build() {
    Program program = compile(request);
    EXPECT_FALSE(llvm::verifyModule(program.host(), &llvm::errs()));
    return program;
  }

  Program build(std::string_view text, const char* path = "a.cu") {
    request.files.clear();
    add(path, text);
    return build();
  }

  std::string refusal() {
    try {
      compile(request);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  CompileRequest request;

 private:
  std::filesystem::path folder_;
};

inline std::vector<const llvm::CallBase*> calls_to(const Program& program, llvm::StringRef symbol) {
  std::vector<const llvm::CallBase*> calls;
  for (const llvm::Function& function : program.host()) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call && call->getCalledOperand()->getName() == symbol) calls.push_back(call);
    }
  }
  return calls;
}

}  // namespace vramfit
