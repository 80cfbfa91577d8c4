allot_library(os USES allot_model fmt::fmt)
target_link_libraries(allot_os PRIVATE ${CMAKE_DL_LIBS})
