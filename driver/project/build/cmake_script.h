#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace vramfit::project {

struct CMakeCommand {
  std::string name;                    ///< In lower case.
  std::vector<std::string> arguments;  ///< Without their quotes. A parenthesis is one of its own.
};

std::vector<CMakeCommand> cmake_commands(llvm::StringRef text);

}  // namespace vramfit::project
