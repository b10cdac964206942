# Run by vramfit_embed: writes OUTPUT, which defines NAME() over FILES.
set(arrays)
set(rows)
set(index 0)
foreach(file IN LISTS FILES)
  file(READ ${file} hex HEX)
  file(SIZE ${file} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  cmake_path(GET file FILENAME file_name)
  string(APPEND arrays "alignas(8) constexpr char data${index}[] = \"${escaped}\";\n")
  string(APPEND rows "    {\"${file_name}\", {data${index}, ${size}}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include \"embedded/${NAME}.h\"

namespace vramfit::embedded {
namespace {
${arrays}constexpr File files[] = {
${rows}};
}
std::span<const File> ${NAME}() { return files; }
}
")
