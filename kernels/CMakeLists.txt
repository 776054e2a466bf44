# Each physics is a folder with the same parts as acoustic/.
set(physics_folders acoustic)

# Sets `result` to the files that match `pattern` in the given folders and in every physics' folder.
function(wavesim_kernel_sources result pattern)
  set(patterns ${ARGN} ${physics_folders})
  list(TRANSFORM patterns PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  list(TRANSFORM patterns APPEND /${pattern})
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

wavesim_kernel_sources(sources *.c . engine host reference)
wavesim_kernel_sources(typed *.typed.c host reference)
list(REMOVE_ITEM sources ${typed})
target_sources(wavesim_core PRIVATE ${sources})

# A file named *.typed.* is compiled once for each precision; see real.h.
foreach(bits 32 64)
  add_library(wavesim_host_f${bits} OBJECT ${typed})
  target_compile_definitions(wavesim_host_f${bits} PRIVATE WS_BITS=${bits})
  target_link_libraries(wavesim_host_f${bits} PRIVATE wavesim_options OpenMP::OpenMP_C)
  target_sources(wavesim_core PRIVATE $<TARGET_OBJECTS:wavesim_host_f${bits}>)
endforeach()

add_subdirectory(cpu)
if(CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
else()
  target_sources(wavesim_core PRIVATE cuda/absent.c)
endif()
