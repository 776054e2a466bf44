# Finds the libraries that wavesim needs, and names all that are missing in one message.

set(missing_packages)

# Defines the target PkgConfig::${name}. `package` is the Debian package that provides `module`.
macro(wavesim_find_module name module package)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${module})
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${package})
  endif()
endmacro()

# Calls find_library or find_path, with the remaining arguments.
macro(wavesim_find_file command variable file package)
  cmake_language(CALL ${command} ${variable} ${file} ${ARGN})
  if(NOT ${variable})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing_packages pkg-config)
endif()
wavesim_find_module(HDF5 hdf5>=1.10.7 libhdf5-dev)
wavesim_find_module(JANSSON jansson libjansson-dev)
wavesim_find_module(LIBCONFIG libconfig libconfig-dev)
wavesim_find_module(LIBPNG libpng>=1.6 libpng-dev)
wavesim_find_module(LIBZIP libzip libzip-dev)
wavesim_find_module(MATIO matio libmatio-dev)
wavesim_find_module(NETCDF netcdf libnetcdf-dev)
wavesim_find_module(SNDFILE sndfile libsndfile1-dev)
wavesim_find_module(XXHASH libxxhash libxxhash-dev)
wavesim_find_module(ZLIB zlib zlib1g-dev)
wavesim_find_file(find_library HDF5_SCALES_LIBRARY hdf5_hl libhdf5-dev HINTS ${HDF5_LIBRARY_DIRS})
wavesim_find_file(find_path HDF5_SCALES_INCLUDE_DIR hdf5_hl.h libhdf5-dev
  HINTS ${HDF5_INCLUDE_DIRS})
wavesim_find_file(find_library SEGYIO_LIBRARY segyio libsegyio-dev)
wavesim_find_file(find_path SEGYIO_INCLUDE_DIR segyio/segy.h libsegyio-dev)
wavesim_find_file(find_path RANDOM123_INCLUDE_DIR Random123/philox.h librandom123-dev)
if(WAVESIM_TESTS)
  wavesim_find_module(CMOCKA cmocka libcmocka-dev)
endif()

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_packages " " names)
  message(FATAL_ERROR "wavesim needs libraries that are missing or too old. On Debian or Ubuntu:\n"
    " sudo apt install ${names}\n"
    "Elsewhere, install the same libraries with their development files.")
endif()
