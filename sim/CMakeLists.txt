file(GLOB sources CONFIGURE_DEPENDS *.c model/*.c)
target_sources(wavesim_core PRIVATE ${sources})
