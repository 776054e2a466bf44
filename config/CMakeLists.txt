pkg_check_modules(LIBCONFIG REQUIRED IMPORTED_TARGET GLOBAL libconfig)
file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(wavesim_files PRIVATE ${sources})
target_link_libraries(wavesim_files PRIVATE PkgConfig::LIBCONFIG)
