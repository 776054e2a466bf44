# Enables the CUDA language if it is wanted and a toolkit works, and chooses the architectures.
# Afterwards CMAKE_CUDA_COMPILER is true if and only if the CUDA backend is to be built.

# The GPUs of this machine if nvcc knows them all; otherwise every major architecture, plus PTX.
# nvcc's own -arch=native would silently pick its oldest target where there is no GPU.
function(wavesim_choose_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 30)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE codes)
  string(REPLACE "." "" capabilities "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" local "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" known "${codes}")
  list(REMOVE_DUPLICATES local)
  set(unknown ${local})
  list(REMOVE_ITEM unknown ${known})
  if(failed OR unknown OR NOT local)
    set(local all-major)
    message(STATUS "wavesim: no GPU that nvcc knows, so compiling for all, which takes long; "
      "the presets cpu and sm90 are quicker")
  endif()
  set(${result} ${local} PARENT_SCOPE)
endfunction()

if(WAVESIM_CUDA AND NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)  # look again: a toolkit may have arrived since
  set(path "$ENV{PATH}")
  set(ENV{PATH} "${path}:/usr/local/cuda/bin")
  include(CheckLanguage)
  check_language(CUDA)
  set(ENV{PATH} "${path}")
endif()

if(NOT WAVESIM_CUDA OR NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER "")
  message(STATUS "wavesim: building without CUDA")
  return()
endif()

if(WAVESIM_CUDA_ARCHITECTURES STREQUAL "auto")
  wavesim_choose_architectures(CMAKE_CUDA_ARCHITECTURES)
else()
  set(CMAKE_CUDA_ARCHITECTURES ${WAVESIM_CUDA_ARCHITECTURES})
endif()
enable_language(CUDA)
if(NOT WAVESIM_CUDA_OPTIMISE AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>)
endif()
message(STATUS "wavesim: building with CUDA for ${CMAKE_CUDA_ARCHITECTURES}")
