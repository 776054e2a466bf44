file(GLOB sources CONFIGURE_DEPENDS *.c export/*.c)
target_sources(wavesim_files PRIVATE ${sources})
target_include_directories(wavesim_files SYSTEM PUBLIC ${HDF5_SCALES_INCLUDE_DIR})
target_include_directories(wavesim_files SYSTEM PRIVATE ${SEGYIO_INCLUDE_DIR})
target_link_libraries(wavesim_files
  PUBLIC ${HDF5_SCALES_LIBRARY} PkgConfig::HDF5 PRIVATE ${SEGYIO_LIBRARY})

add_subdirectory(read)
