file(GLOB sources CONFIGURE_DEPENDS *.c model/*.c)
target_sources(wavesim_core PRIVATE ${sources})

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(wavesim ${commands})
target_link_libraries(wavesim PRIVATE wavesim_core)
set_target_properties(wavesim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
