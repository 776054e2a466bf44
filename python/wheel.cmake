# What scikit-build-core installs into the package: the command, the MPI module and version.txt,
# in lib/ the core library and the shared libraries that it and the command need, and in licenses/
# the licences of those.

if(SKBUILD_STATE STREQUAL "editable")
  message(FATAL_ERROR "wavesim has no editable install. To work on it, run ./build.sh and set "
    "PYTHONPATH=build/python")
endif()

# A wheel cannot hold the links of a versioned library.
set_property(TARGET wavesim_core_shared PROPERTY VERSION)
set_property(TARGET wavesim_core_shared PROPERTY SOVERSION)

# The copied libraries find each other through DT_RPATH, which they inherit. DT_RUNPATH, the
# linker's default, is not inherited.
set_target_properties(wavesim PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(wavesim_core_shared PROPERTIES INSTALL_RPATH $ORIGIN)
target_link_options(wavesim PRIVATE LINKER:--disable-new-dtags)
target_link_options(wavesim_core_shared PRIVATE LINKER:--disable-new-dtags)

install(FILES ${package}/version.txt DESTINATION wavesim)
install(TARGETS wavesim DESTINATION wavesim)
install(TARGETS wavesim_core_shared DESTINATION wavesim/lib)
if(TARGET wavesim_mpi)
  install(TARGETS wavesim_mpi DESTINATION wavesim)  # MPI itself must be the launcher's own
endif()

# Random123 is all headers, so it is compiled in.
install(SCRIPT ${CMAKE_CURRENT_SOURCE_DIR}/licenses.cmake)
install(CODE "wavesim_install_license(Random123 \"${RANDOM123_INCLUDE_DIR}/Random123/philox.h\")")

# The libraries keep their names. Those for files are loaded only by the command, so they never
# meet h5py's; and a process that has loaded PyTorch's libgomp.so.1 has only that pool of threads.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES
    EXECUTABLES "$<TARGET_FILE:wavesim>" LIBRARIES "$<TARGET_FILE:wavesim_core_shared>"
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv|util|gcc_s|stdc..)[.]so"
    RESOLVED_DEPENDENCIES_VAR libraries)
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    file(REAL_PATH "${library}" contents)
    file(INSTALL "${contents}" DESTINATION "${CMAKE_INSTALL_PREFIX}/wavesim/lib" RENAME ${name})
    wavesim_install_license(${name} "${contents}")
  endforeach()
]])
