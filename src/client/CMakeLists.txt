find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
allot_library(client USES allot_formats allot_http_client allot_os nlohmann_json::nlohmann_json Threads::Threads)
