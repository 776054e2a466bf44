file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(wavesim_files PRIVATE ${sources})
target_link_libraries(wavesim_files PRIVATE PkgConfig::LIBCONFIG)
