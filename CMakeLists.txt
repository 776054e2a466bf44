cmake_minimum_required(VERSION 3.25)
project(wavesim VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "2D finite-difference wave solver that checks its own work")

option(WAVESIM_CUDA "Build the CUDA backend if there is a toolkit" ON)
set(WAVESIM_CUDA_ARCHITECTURES auto CACHE STRING
  "A list such as 80;90; all-major; or auto: this machine's GPUs, or with none 80-real;90")
option(WAVESIM_CUDA_OPTIMISE "Optimise the CUDA kernels, which takes minutes" ON)
option(WAVESIM_MPI "Build the module for mpirun if there is an MPI" ON)
option(WAVESIM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WAVESIM_INSTALL "Add wavesim to what is installed" ${PROJECT_IS_TOP_LEVEL})
option(WAVESIM_WERROR "Treat warnings as errors" OFF)

file(REAL_PATH ${PROJECT_SOURCE_DIR} real_source_dir)
file(REAL_PATH ${PROJECT_BINARY_DIR} real_binary_dir)
if(real_binary_dir STREQUAL real_source_dir)  # python/wavesim would be both source and output
  message(FATAL_ERROR "wavesim must be built in a folder of its own, as by cmake -B build")
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
  endif()
elseif(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O3)  # a parent that names no build type still wants a fast solver
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/libraries.cmake)
include(cmake/cuda.cmake)

# What every source file is compiled with. Fast math and contraction are off, whatever a parent
# project asks for, because the results' bits depend on where each rounding falls.
add_library(wavesim_options INTERFACE)
target_include_directories(wavesim_options INTERFACE ${PROJECT_SOURCE_DIR} include)
target_include_directories(wavesim_options SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR})
target_compile_definitions(wavesim_options INTERFACE
  $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE> WAVESIM_VERSION="${PROJECT_VERSION}")
target_compile_options(wavesim_options INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:-fno-fast-math;-ffp-contract=off;-Wall;-Wextra;-Wshadow;-Wstrict-prototypes>"
  "$<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${WAVESIM_WERROR}>>:-Werror>")

# Two static libraries, internals included, to which each folder adds its sources. The core computes
# in memory; wavesim_files adds configs, input files, results and checkpoints.
add_library(wavesim_core STATIC base/error.c base/machine.c base/setting.c base/text.c)
target_link_libraries(wavesim_core PUBLIC wavesim_options OpenMP::OpenMP_C PkgConfig::XXHASH m)
add_library(wavesim_files STATIC)
target_link_libraries(wavesim_files PUBLIC wavesim_core PkgConfig::JANSSON)

foreach(folder config io kernels sim)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(packaging)
add_subdirectory(python)

if(WAVESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
