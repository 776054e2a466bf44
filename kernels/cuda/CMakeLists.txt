# The same roundings as on the host: no contraction, and float32 denormals flushed.
function(wavesim_add_cuda name source)
  add_library(wavesim_cuda_${name} OBJECT ${source})
  target_link_libraries(wavesim_cuda_${name} PRIVATE wavesim_options)
  target_compile_definitions(wavesim_cuda_${name} PRIVATE ${ARGN})
  target_compile_features(wavesim_cuda_${name} PRIVATE cuda_std_17)
  target_compile_options(wavesim_cuda_${name} PRIVATE -fmad=false -ftz=true -Xfatbin=-compress-all
    -Xcompiler=-Wall,-ffp-contract=off,-fvisibility=hidden
    $<$<BOOL:${WAVESIM_WERROR}>:-Werror=all-warnings>)
  target_sources(wavesim_core PRIVATE $<TARGET_OBJECTS:wavesim_cuda_${name}>)
endfunction()

wavesim_kernel_sources(sources cuda/*.cu .)
wavesim_kernel_sources(launchers cuda/*/*.cu .)
wavesim_kernel_sources(typed cuda/*.typed.cu .)
wavesim_kernel_sources(by_radius cuda/*.radius.cu)
list(REMOVE_ITEM sources ${typed} ${by_radius})

# The kernels that take steps are slow to compile, so a file named *.radius.cu gives an object for
# each precision and radius.
foreach(bits 32 64)
  foreach(radius 4 3 2 1)
    wavesim_add_cuda(f${bits}_r${radius} "${by_radius}" WS_BITS=${bits} WS_RADIUS=${radius})
  endforeach()
  wavesim_add_cuda(f${bits} "${typed}" WS_BITS=${bits})
endforeach()
wavesim_add_cuda(backend "${sources};${launchers}")

# The static runtime lets the program start, and run on the CPU, where there is no driver. A target
# can ask for the shared one in its CUDA_RUNTIME_LIBRARY.
find_package(CUDAToolkit REQUIRED)
set(shared "$<STREQUAL:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>,Shared>")
target_link_libraries(wavesim_core PUBLIC $<IF:${shared},CUDA::cudart,CUDA::cudart_static> stdc++)
target_compile_definitions(wavesim_core PRIVATE WAVESIM_HAVE_CUDA)
