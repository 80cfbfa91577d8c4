cmake_minimum_required(VERSION 3.22)
project(allot VERSION 0.1.0 LANGUAGES CXX)

option(ALLOT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ALLOT_WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the tests" ON)

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
if(BUILD_TESTING)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

file(GLOB folders CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
