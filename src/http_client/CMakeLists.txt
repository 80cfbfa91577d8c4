find_package(PkgConfig REQUIRED)
pkg_check_modules(CURL REQUIRED libcurl>=7.85)
find_library(CURL_LIBRARY curl HINTS ${CURL_LIBRARY_DIRS} REQUIRED)
allot_soname(soname ${CURL_LIBRARY})

allot_library(http_client USES allot_os)
target_link_libraries(allot_http_client PRIVATE absl::strings Boost::url)
target_include_directories(allot_http_client SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_compile_definitions(allot_http_client PRIVATE ALLOT_CURL_LIBRARY="${soname}")
