# Enables the CUDA language if it is wanted and a toolkit works, and chooses the architectures.
# Afterwards CMAKE_CUDA_COMPILER is true if and only if the CUDA backend is to be built.

set(oldest_architecture 70)  # the first with __grid_constant__

# The architectures that both nvcc and the kernels support, in rising order.
function(wavesim_known_architectures nvcc result)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE codes ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" listed "${codes}")
  list(SORT listed COMPARE NATURAL)
  set(known)
  foreach(architecture ${listed})
    if(architecture GREATER_EQUAL oldest_architecture)
      list(APPEND known ${architecture})
    endif()
  endforeach()
  set(${result} ${known} PARENT_SCOPE)
endfunction()

# The first architecture of each generation, whose code runs on all of it, and PTX for later ones.
function(wavesim_major_architectures known result)
  set(chosen)
  set(last_major 0)
  foreach(architecture ${known})
    math(EXPR major "${architecture} / 10")
    if(major GREATER last_major)
      list(APPEND chosen ${architecture})
      set(last_major ${major})
    endif()
  endforeach()
  list(POP_BACK chosen newest)
  list(TRANSFORM chosen APPEND -real)
  set(${result} ${chosen} ${newest} PARENT_SCOPE)
endfunction()

# The architectures of this machine's GPUs, or the usual ones if it has none.
# nvcc's own -arch=native would silently pick its oldest target where there is no GPU.
function(wavesim_choose_architectures known result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 30)
  string(REPLACE "." "" capabilities "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" chosen "${capabilities}")
  list(REMOVE_DUPLICATES chosen)
  set(unknown ${chosen})
  list(REMOVE_ITEM unknown ${known})
  if((failed OR NOT chosen) AND NOT EXISTS /dev/nvidiactl)
    set(chosen 80-real 90)
    message(STATUS "wavesim: no GPU here, so compiling for compute capabilities 8.x and 9.0 (A100 "
      "to H200). Older GPUs cannot use this build, and newer ones compile it at start-up; for "
      "those, set WAVESIM_PRESET=release or name them in WAVESIM_CUDA_ARCHITECTURES")
  elseif(failed OR unknown OR NOT chosen)
    wavesim_major_architectures("${known}" chosen)
    message(STATUS "wavesim: cannot match this machine's GPU to an architecture that nvcc and "
      "wavesim support, so compiling for all of them, which takes long")
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

# Builds toolkit_test.cu. `result` is nvcc's output if that failed, and otherwise empty.
function(wavesim_test_toolkit nvcc architecture result)
  set(host "${CMAKE_CUDA_HOST_COMPILER}")
  if(DEFINED ENV{CUDAHOSTCXX})
    set(host "$ENV{CUDAHOSTCXX}")
  endif()
  list(TRANSFORM host PREPEND --compiler-bindir=)
  separate_arguments(flags NATIVE_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
  execute_process(COMMAND ${nvcc} ${host} ${flags} -std=c++17 -arch=sm_${architecture}
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/toolkit_test.cu -o ${PROJECT_BINARY_DIR}/toolkit_test
    RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  set(${result} "" PARENT_SCOPE)
  if(failed)
    set(${result} "${output}(${failed})" PARENT_SCOPE)
  endif()
endfunction()

set(nvcc "")
if(WAVESIM_CUDA AND CMAKE_CUDA_COMPILER)
  set(nvcc ${CMAKE_CUDA_COMPILER})
elseif(WAVESIM_CUDA AND DEFINED ENV{CUDACXX})
  set(nvcc $ENV{CUDACXX})
elseif(WAVESIM_CUDA)
  unset(nvcc)
  find_program(nvcc nvcc PATHS /usr/local/cuda/bin NO_CACHE)
endif()

if(nvcc)
  wavesim_known_architectures(${nvcc} known)
  list(APPEND known_or_oldest ${known} ${oldest_architecture})
  list(GET known_or_oldest 0 first)
  wavesim_test_toolkit(${nvcc} ${first} failure)
  if(failure)
    message(WARNING "wavesim: ${nvcc} cannot be used, so this build is for the CPU alone. It needs "
      "CUDA 11.8 or later, and a host compiler that nvcc accepts (name one in CUDAHOSTCXX). "
      "nvcc said:\n${failure}")
    set(nvcc "")
  endif()
endif()

if(NOT nvcc)
  set(CMAKE_CUDA_COMPILER "")
  message(STATUS "wavesim: building without CUDA")
  return()
endif()

if(WAVESIM_CUDA_ARCHITECTURES STREQUAL "auto")
  wavesim_choose_architectures("${known}" CMAKE_CUDA_ARCHITECTURES)
elseif(WAVESIM_CUDA_ARCHITECTURES STREQUAL "all-major")  # CMake's own list may include sm_50
  wavesim_major_architectures("${known}" CMAKE_CUDA_ARCHITECTURES)
else()
  set(CMAKE_CUDA_ARCHITECTURES ${WAVESIM_CUDA_ARCHITECTURES})
  string(REGEX MATCHALL "[0-9]+" unknown "${WAVESIM_CUDA_ARCHITECTURES}")
  list(REMOVE_ITEM unknown ${known})
  if(unknown)
    message(FATAL_ERROR "wavesim: cannot build for the CUDA architecture ${unknown}; with ${nvcc} "
      "the choices are ${known}")
  endif()
endif()
set(CMAKE_CUDA_COMPILER ${nvcc})
enable_language(CUDA)
if(NOT WAVESIM_CUDA_OPTIMISE AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>)
endif()
message(STATUS "wavesim: building with CUDA for ${CMAKE_CUDA_ARCHITECTURES}")
