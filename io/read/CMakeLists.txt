pkg_check_modules(READERS REQUIRED IMPORTED_TARGET GLOBAL
  libpng>=1.6 sndfile matio libzip netcdf zlib)
file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(wavesim_files PRIVATE ${sources})
target_link_libraries(wavesim_files PRIVATE PkgConfig::READERS)
