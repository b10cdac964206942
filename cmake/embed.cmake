# vramfit_embed(TARGET NAME FILE...) builds the files into TARGET. In TARGET's sources,
#
#   #include "embedded/NAME.h"
#
# declares `vramfit::embedded::NAME()`, a span of `File{name, content}` in the order given.
# `name` has no folder. A FILE may be the output of a custom command in the same folder.
function(vramfit_embed target name)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(files)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    list(APPEND files ${file})
  endforeach()
  file(CONFIGURE OUTPUT ${root}/embedded/${name}.h CONTENT [[
#pragma once

#include <span>

#include "cmake/embedded_file.h"

namespace vramfit::embedded {
std::span<const File> @name@();
}
]])
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_files.cmake)
  set(source ${root}/embedded/${name}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${source} "-DFILES=${files}" -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
  target_include_directories(${target} PRIVATE ${root})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
