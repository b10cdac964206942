add_executable(vramfit-verify commands.cpp main.cpp)
target_link_libraries(vramfit-verify PRIVATE vramfit_gpu vramfit_command_line)
# A GPU node may have neither fmt nor this C++ library.
set_source_files_properties(commands.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
target_link_options(vramfit-verify PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)
