find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c model/*.c)
target_sources(wavesim_core PRIVATE ${sources})
target_link_libraries(wavesim_core PUBLIC Threads::Threads)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(wavesim ${commands})
target_link_libraries(wavesim PRIVATE wavesim_core)
set_target_properties(wavesim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The command again, with writes and allocations that the fault campaign can make fail.
if(WAVESIM_TESTS)
  add_executable(wavesim_failing
    $<TARGET_OBJECTS:wavesim> ${PROJECT_SOURCE_DIR}/tests/sim/failing/fail_nth.c)
  add_dependencies(wavesim_failing wavesim)
  target_link_libraries(wavesim_failing PRIVATE wavesim_core)
  foreach(function main malloc calloc realloc reallocarray aligned_alloc strdup)
    target_link_options(wavesim_failing PRIVATE LINKER:--wrap=${function})
  endforeach()
  set_target_properties(wavesim_failing PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# `wavesim plot` finds its script from where the program lies, in a build tree or installed.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/validation/plot.py ${PROJECT_BINARY_DIR}/plot.py SYMBOLIC)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
target_compile_definitions(wavesim PRIVATE WAVESIM_BIN_TO_DATA="${bin_to_data}")
