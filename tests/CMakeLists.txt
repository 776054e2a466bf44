# Each tests/AREA/test_NAME.c is one cmocka program; the other C files of AREA are its helpers.
file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  cmake_path(GET program PARENT_PATH folder)
  cmake_path(GET folder FILENAME area)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  set(libraries wavesim_files PkgConfig::CMOCKA)
  if(area STREQUAL core)
    set(libraries wavesim::core wavesim_options m PkgConfig::CMOCKA)
  endif()
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE ${libraries})
  if(helpers AND NOT TARGET ${area}_helpers)
    add_library(${area}_helpers OBJECT ${helpers})
    target_link_libraries(${area}_helpers PRIVATE ${libraries})
  endif()
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:${area}_helpers>)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_sources(test_advice PRIVATE ../sim/cli/doctor_advice.c)
target_sources(test_memory_run PRIVATE ../sim/cli/memory_run.c)
target_link_libraries(test_same_as_config PRIVATE wavesim::wavesim)
target_link_options(test_queued_output PRIVATE
  LINKER:--wrap=ws_backend_is_host,--wrap=ws_engine_pin
  LINKER:--wrap=ws_engine_queue_read,--wrap=ws_engine_finish)
if(CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(test_device_arrays PRIVATE CUDA::cudart_static)
  target_compile_definitions(test_device_arrays PRIVATE WAVESIM_HAVE_CUDA)
endif()

# The examples, built as users would build them.
foreach(name forward overhead)
  add_executable(example_${name} ../examples/${name}.c)
  target_link_libraries(example_${name} PRIVATE wavesim::core m)
endforeach()
add_test(NAME example_forward COMMAND example_forward)
set_tests_properties(example_forward PROPERTIES
  PASS_REGULAR_EXPRESSION "shot 0 peaks at receiver 0 at 0.41 s.*shot 2 peaks at receiver 1 at 0.31 s")
add_executable(example_layers ../examples/layers.c)
target_link_libraries(example_layers PRIVATE wavesim::wavesim)
add_test(NAME example_layers COMMAND example_layers)
set_tests_properties(example_layers PROPERTIES
  PASS_REGULAR_EXPRESSION "receiver 0 peaks at 0.20. s.*receiver 4 peaks at 0.60. s.*wrote ")

# The tests above use the widest instruction set that the processor has. These use the others.
foreach(set avx2 portable)
  add_test(NAME test_same_bits_${set} COMMAND test_same_bits "every_scheme_* on cpu")
  add_test(NAME test_engine_${set} COMMAND test_engine "* on cpu")
  set_tests_properties(test_same_bits_${set} test_engine_${set} PROPERTIES
    ENVIRONMENT WAVESIM_SIMD=${set} LABELS slow)
endforeach()

# The preset sanitize-quick leaves these out.
set_tests_properties(test_same_bits test_batched_shots test_slabs test_forward test_same_as_config
  test_rounding PROPERTIES LABELS slow)
