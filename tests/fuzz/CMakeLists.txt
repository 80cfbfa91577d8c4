allot_tests(fuzz USES allot_server)
set_source_files_properties(inputs_test.cpp PROPERTIES COMPILE_DEFINITIONS ALLOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

option(ALLOT_FUZZ "Make the target 'fuzz', for scripts/fuzz; it needs clang" OFF)
if(NOT ALLOT_FUZZ)
  return()
endif()

# Only the parsers are compiled. The linker drops the rest of their files, and with it the need for what that calls.
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_targets.cpp ${src}/formats/*.cpp ${src}/model/*.cpp ${src}/os/*.cpp
  ${src}/slurm_output/*.cpp)
list(FILTER sources EXCLUDE REGEX "/formats/bills/")
foreach(name IN ITEMS
    backends/kubernetes/json_view backends/kubernetes/objects backends/kubernetes/api_calls backends/kubernetes/selectors
    backends/slurm/commands backends/slurm/comments backends/slurm/constraint backends/slurm/nodes
    backends/slurm/job_table backends/slurm/squeue_row gpus/dcgm gpus/models http_client/url planner/problem
    server/http/http server/auth/proxies server/jobs/submission server/notifications/webhooks/webhook_url)
  list(APPEND sources ${src}/${name}.cpp)
endforeach()
add_executable(fuzz ${CMAKE_CURRENT_SOURCE_DIR}/harness.cpp ${sources})
allot_group_sources(fuzz)

foreach(package IN ITEMS simdjson yaml-cpp ZLIB)
  find_package(${package} REQUIRED)
endforeach()
allot_soname(curl ${CURL_LIBRARY})
# UBSan's checks of pointers are most of its code, and AddressSanitizer finds what they would in a parser.
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all
    -fno-sanitize=alignment,function,null,object-size,pointer-overflow,vptr)
target_include_directories(fuzz PRIVATE ${src} ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzz PRIVATE _GLIBCXX_ASSERTIONS ALLOT_CURL_LIBRARY="${curl}")
target_compile_options(fuzz PRIVATE ${sanitizers} -O1 -w -ffunction-sections -fdata-sections)
target_link_options(fuzz PRIVATE ${sanitizers} LINKER:--gc-sections,-z,start-stop-gc)
target_link_libraries(fuzz PRIVATE absl::strings absl::time Boost::url fmt::fmt ${CMAKE_DL_LIBS}
    simdjson::simdjson yaml-cpp ZLIB::ZLIB)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
