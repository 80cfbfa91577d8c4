find_package(PkgConfig REQUIRED)
pkg_check_modules(CBC REQUIRED cbc)
find_library(CBC_LIBRARY CbcSolver HINTS ${CBC_LIBRARY_DIRS} REQUIRED)

allot_library(planner USES allot_model ${CMAKE_DL_LIBS})
# A fused multiply-add rounds once instead of twice, and only some machines have one.
target_compile_options(allot_planner PRIVATE -ffp-contract=off)
target_include_directories(allot_planner SYSTEM PRIVATE ${CBC_INCLUDE_DIRS})

allot_soname(soname ${CBC_LIBRARY})
set_source_files_properties(cbc.cpp PROPERTIES COMPILE_DEFINITIONS ALLOT_CBC_LIBRARY="${soname}")

# It needs the engine, which those who only read or draw a plan do not.
add_subdirectory(online)
