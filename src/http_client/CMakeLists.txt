find_package(CURL 7.85 REQUIRED)
allot_library(http_client USES allot_os)
target_link_libraries(allot_http_client PRIVATE absl::strings Boost::url CURL::libcurl)
