# The Python package. python/wavesim in the build folder is that package, made of links; for pip,
# wheel.cmake adds the same compiled parts to the sources.

set(package ${CMAKE_CURRENT_BINARY_DIR}/wavesim)

# The link is relative, so that it survives moving the checkout together with its build.
function(wavesim_link file link)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(RELATIVE_PATH target ${folder} ${file})
  file(CREATE_LINK ${target} ${link} SYMBOLIC)
endfunction()

file(REMOVE_RECURSE ${package})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wavesim
  wavesim/*.py wavesim/py.typed)
foreach(name ${sources})
  wavesim_link(${CMAKE_CURRENT_SOURCE_DIR}/wavesim/${name} ${package}/${name})
endforeach()
wavesim_link(${PROJECT_BINARY_DIR}/wavesim ${package}/wavesim)
wavesim_link(${PROJECT_BINARY_DIR}/libwavesim-core.so ${package}/lib/libwavesim-core.so)
wavesim_link(${package}/plot ${PROJECT_BINARY_DIR}/plot)  # where the command looks for it
file(WRITE ${package}/version.txt "${PROJECT_VERSION}\n")
add_custom_target(wavesim_python)
add_dependencies(wavesim_python wavesim wavesim_core_shared)

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(wheel.cmake)
endif()
