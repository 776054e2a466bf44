wavesim_kernel_sources(sources cpu/*.c .)
wavesim_kernel_sources(simd cpu/*.simd.c .)
list(REMOVE_ITEM sources ${simd})
target_sources(wavesim_core PRIVATE ${sources})

# A file named *.simd.c is compiled for each instruction set and precision; see simd.h.
set(avx512_flags -mavx512f -mavx512dq -mfma -mprefer-vector-width=512)
set(avx2_flags -mavx2 -mfma)
if(CMAKE_C_FLAGS MATCHES "sanitize=address")
  # Marking the scope of each small array, at every vector, would cost more than the step itself.
  add_compile_options(-fno-sanitize-address-use-after-scope)
endif()
foreach(set ${WAVESIM_UNSANITIZED_SETS})  # instrumented kernels take five times as long to compile
  list(APPEND ${set}_flags -fno-sanitize=all)
endforeach()
foreach(set avx512 avx2 portable)
  foreach(bits 32 64)
    set(target wavesim_${set}_f${bits})
    add_library(${target} OBJECT ${simd})
    target_compile_definitions(${target} PRIVATE WS_BITS=${bits} WS_SET=${set})
    target_compile_options(${target} PRIVATE ${${set}_flags})
    target_link_libraries(${target} PRIVATE wavesim_options OpenMP::OpenMP_C)
    target_sources(wavesim_core PRIVATE $<TARGET_OBJECTS:${target}>)
    if(NOT target MATCHES "avx2_f32|portable_f64")  # clang-tidy need not read each file six times
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
  endforeach()
endforeach()
