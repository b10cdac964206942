vramfit_library(report report result vramfit_rules vramfit_plan)
target_compile_definitions(vramfit_report PRIVATE VRAMFIT_VERSION="${PROJECT_VERSION}")
vramfit_embed(vramfit_report report_style page/report.css page/report.js)
file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/page/report.js script_hash)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/report.js)
target_compile_definitions(vramfit_report PRIVATE VRAMFIT_SCRIPT_SHA256="${script_hash}")
# So that vramfit-verify can drop the coloured text, which needs the shared fmt.
target_compile_options(vramfit_report PRIVATE -ffunction-sections)
