cmake_minimum_required(VERSION 4.4)
project(shoal VERSION 0.1.0 LANGUAGES C)

# Packaged cross compilers lag by a release.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Shoal needs GCC 16, and ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}. Set CC to a newer one.")
endif()

option(SHOAL_TESTS "Build the C tests, and the sanitized library that has the emulator" OFF)
set(SHOAL_OPENBLAS_PREFIX "" CACHE STRING "What OpenBLAS's symbols start with")
set(SHOAL_XLA_INCLUDE "" CACHE PATH "jaxlib's include folder; without it the XLA handlers are left out")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)

# A Python build takes OpenBLAS and XLA's header from their packages, found without importing them.
if(SKBUILD OR Python_EXECUTABLE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  foreach(package scipy_openblas32 jaxlib)
    execute_process(
      COMMAND "${Python_EXECUTABLE}" -c
              "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0], end='')"
      OUTPUT_VARIABLE ${package} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  set(SHOAL_OPENBLAS "${scipy_openblas32}/lib/libscipy_openblas.so")
  set(SHOAL_OPENBLAS_PREFIX scipy_)
  set(SHOAL_XLA_INCLUDE "${jaxlib}/include")
else()
  find_library(SHOAL_OPENBLAS openblas REQUIRED)
endif()

include(cmake/shoal_library.cmake)
shoal_library(shoal src/device/drivers.c)
if(SHOAL_XLA_INCLUDE)
  target_sources(shoal PRIVATE src/xla/handlers.c)
  target_include_directories(shoal SYSTEM PRIVATE "${SHOAL_XLA_INCLUDE}")
endif()

if(SKBUILD)
  # Where pip puts NVRTC and cuSOLVER, beside this package.
  set(folders cu13 cuda_nvrtc cusolver)
  list(TRANSFORM folders REPLACE ".+" "$ORIGIN/../nvidia/\\0/lib")
  set_target_properties(shoal PROPERTIES INSTALL_RPATH "${folders}")
  install(TARGETS shoal LIBRARY DESTINATION shoal)
else()
  include(cmake/install.cmake)
endif()

if(SHOAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
