file(GLOB sources CONFIGURE_DEPENDS *.c acoustic/*.c engine/*.c host/*.c reference/*.c)
file(GLOB typed CONFIGURE_DEPENDS host/*.typed.c reference/*.typed.c)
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
