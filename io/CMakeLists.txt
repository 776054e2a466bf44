pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET GLOBAL hdf5>=1.10.7)
find_library(HDF5_SCALES_LIBRARY hdf5_hl HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c export/*.c)
target_sources(wavesim_core PRIVATE ${sources})
target_link_libraries(wavesim_core PUBLIC ${HDF5_SCALES_LIBRARY} PkgConfig::HDF5)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/read/CMakeLists.txt)
  add_subdirectory(read)
endif()
