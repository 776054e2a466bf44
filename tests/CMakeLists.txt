# Each tests/AREA/test_NAME.c is one cmocka program; the other C files of AREA are its helpers.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(libraries wavesim_files PkgConfig::CMOCKA)
file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  cmake_path(GET program PARENT_PATH folder)
  cmake_path(GET folder FILENAME area)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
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

# The library's example, built as its users would build it.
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
    ENVIRONMENT WAVESIM_SIMD=${set} LABELS instruction_set)
endforeach()
