#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyzer/frontend/command/source.h"
#include "analyzer/program/device_pass.h"

namespace clang {
class CompilerInvocation;
}

namespace vramfit {

/// The command line for a file's host code, or for its device code.
std::vector<std::string> clang_arguments(const Source& source, DevicePass pass);

/// All that decides what Clang makes of a file, but for the content of files.
std::vector<std::string> identity_of(const Source& source, DevicePass pass);

struct ClangCommand {
  std::shared_ptr<clang::CompilerInvocation> invocation;  ///< Null where Clang refuses the flags.
  std::vector<std::string> words;  ///< With all that the driver found in the environment.
  std::string error;
};

ClangCommand make_command(const Source& source, DevicePass pass, FileView& files);

/// What Clang's driver adds to every command line on this machine.
struct ClangEnvironment {
  std::string digest;  ///< Of that, and of the version of Clang that is loaded.
  std::vector<std::string> system_folders;
};

/// Throws `InputError` where the headers of Clang or of the C++ library are not installed.
ClangEnvironment find_environment(FileView& files);

/// A CUDA file with no text.
Source empty_source();

}  // namespace vramfit
