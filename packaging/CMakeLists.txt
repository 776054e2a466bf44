# The libraries as users get them, and the installation of everything.

set(header ${PROJECT_SOURCE_DIR}/include/wavesim.h)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
file(CONFIGURE OUTPUT library.c CONTENT "#include <wavesim.h>\n")  # a target needs a source
file(RELATIVE_PATH library_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Makes lib${name}.so, known to CMake as wavesim::${alias}, and its pkg-config file. It holds the
# static libraries that follow, and exports only their public functions.
function(add_public_library target name alias description)
  list(JOIN ARGN , archives)
  add_library(${target} SHARED ${CMAKE_CURRENT_BINARY_DIR}/library.c)
  target_link_libraries(${target} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${archives}>")
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:--no-undefined)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} EXPORT_NAME ${alias} LINK_DEPENDS ${exports}
    LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,${archives}"
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_library(wavesim::${alias} ALIAS ${target})
  configure_file(wavesim.pc.in ${name}.pc @ONLY)
endfunction()

add_public_library(wavesim_shared wavesim wavesim "${PROJECT_DESCRIPTION}"
  wavesim_files wavesim_core)
add_public_library(wavesim_core_shared wavesim-core core "The in-memory calls of wavesim alone"
  wavesim_core)
set_target_properties(wavesim PROPERTIES EXPORT_NAME command)
add_executable(wavesim::command ALIAS wavesim)

if(NOT WAVESIM_INSTALL)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wavesim)
set(shared_dir ${CMAKE_INSTALL_DATADIR}/wavesim)
install(TARGETS wavesim wavesim_shared wavesim_core_shared EXPORT wavesim
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET wavesim_mpi)
  # CPack warns of any shared object without a version.
  target_link_options(wavesim_mpi PRIVATE LINKER:-soname,wavesim-mpi.so.${PROJECT_VERSION_MAJOR})
  install(TARGETS wavesim_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/wavesim COMPONENT mpi)
endif()
install(FILES ${header} TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/wavesim/plot DESTINATION ${shared_dir}
  PATTERN __pycache__ EXCLUDE)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/validation/compare_runs.py DESTINATION ${shared_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/data/ DESTINATION ${shared_dir}/examples
  PATTERN *.h5 EXCLUDE PATTERN *.checkpoints EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC
  PATTERN __pycache__ EXCLUDE)
install(FILES completion.bash RENAME wavesim
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

add_custom_command(OUTPUT wavesim.1 VERBATIM DEPENDS wavesim manual.sh
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:wavesim> wavesim.1)
add_custom_target(wavesim_manual ALL DEPENDS wavesim.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wavesim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(wavesim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT wavesim NAMESPACE wavesim:: FILE wavesim-config.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wavesim-config-version.cmake DESTINATION ${package_dir})

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wavesim.pc ${CMAKE_CURRENT_BINARY_DIR}/wavesim-core.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The wavesim project")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

  # The module is a package of its own, so that wavesim alone does not bring in Open MPI.
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_MAIN_PACKAGE_NAME wavesim)
  set(CPACK_DEBIAN_MAIN_DESCRIPTION
    "Its sentinels notice when the machine corrupts a run, and it rolls back.")
  set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS
    "python3, python3-h5py, python3-matplotlib, python3-numpy")
  set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS wavesim-mpi)
  set(CPACK_DEBIAN_MPI_DESCRIPTION
    "This module lets it share a grid or a survey among the ranks of mpirun.")
  set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "wavesim (= ${PROJECT_VERSION}), openmpi-bin")
  include(CPack)
endif()
