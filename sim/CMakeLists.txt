find_package(Threads REQUIRED)
file(GLOB core CONFIGURE_DEPENDS comm/*.c signal/*.c model/*.c model/*/*.c solver/*.c solver/*/*.c core/*.c)
target_sources(wavesim_core PRIVATE ${core})
target_link_libraries(wavesim_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB files CONFIGURE_DEPENDS setup/*.c run/*.c)
target_sources(wavesim_files PRIVATE ${files})

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(wavesim ${commands})
target_link_libraries(wavesim PRIVATE wavesim_files)
set_target_properties(wavesim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# All that is linked to MPI. The command loads it only under mpirun.
if(WAVESIM_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(WAVESIM_MPI AND MPI_C_FOUND)
  add_library(wavesim_mpi MODULE comm/mpi/module.c)
  target_link_libraries(wavesim_mpi PRIVATE wavesim_options MPI::MPI_C)
  set_target_properties(wavesim_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME wavesim-mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(wavesim wavesim_mpi)
endif()

# The command again, with writes and allocations that the fault campaign can make fail.
if(WAVESIM_TESTS)
  add_executable(wavesim_failing
    $<TARGET_OBJECTS:wavesim> ${PROJECT_SOURCE_DIR}/tests/sim/failing/fail_nth.c)
  add_dependencies(wavesim_failing wavesim)
  target_link_libraries(wavesim_failing PRIVATE wavesim_files)
  set(operators_new _Znwm _ZnwmRKSt9nothrow_t)
  foreach(function
      malloc calloc realloc reallocarray aligned_alloc strdup ${operators_new} ws_comm_receive)
    target_link_options(wavesim_failing PRIVATE LINKER:--wrap=${function})
  endforeach()
  # A static CUDA runtime would be wrapped too, and it does not always check what malloc returns.
  set_target_properties(wavesim_failing PROPERTIES
    CUDA_RUNTIME_LIBRARY Shared RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# The part of that campaign which runs in memory.
if(WAVESIM_TESTS)
  file(GLOB campaign CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/validation/campaign/*.c)
  add_executable(wavesim_campaign ${campaign})
  target_link_libraries(wavesim_campaign PRIVATE wavesim_files)
  set_target_properties(wavesim_campaign PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

if(WAVESIM_TESTS AND TARGET wavesim_mpi)
  add_library(strict_finalize MODULE ${PROJECT_SOURCE_DIR}/tests/sim/failing/strict_finalize.c)
  target_link_libraries(strict_finalize PRIVATE wavesim_options MPI::MPI_C)
  set_target_properties(strict_finalize PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# The command finds plot's script and the MPI module from where it lies, built or installed.
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(RELATIVE_PATH bin_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(wavesim PRIVATE
  WAVESIM_BIN_TO_DATA="${bin_to_data}" WAVESIM_BIN_TO_LIBRARY="${bin_to_library}")
