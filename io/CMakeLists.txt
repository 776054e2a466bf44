pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET GLOBAL hdf5>=1.10.7)
find_library(HDF5_SCALES_LIBRARY hdf5_hl HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)
find_path(HDF5_SCALES_INCLUDE_DIR hdf5_hl.h HINTS ${HDF5_INCLUDE_DIRS} REQUIRED)
find_library(SEGYIO_LIBRARY segyio REQUIRED)
find_path(SEGYIO_INCLUDE_DIR segyio/segy.h REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c export/*.c)
target_sources(wavesim_files PRIVATE ${sources})
target_include_directories(wavesim_files SYSTEM PUBLIC ${HDF5_SCALES_INCLUDE_DIR})
target_include_directories(wavesim_files SYSTEM PRIVATE ${SEGYIO_INCLUDE_DIR})
target_link_libraries(wavesim_files
  PUBLIC ${HDF5_SCALES_LIBRARY} PkgConfig::HDF5 PRIVATE ${SEGYIO_LIBRARY})

add_subdirectory(read)
