# The Python package. python/wavesim in the build folder is that package, made of links.

set(package ${CMAKE_CURRENT_BINARY_DIR}/wavesim)

# The link is relative, so that it survives moving the checkout together with its build.
function(link_into_package file name)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(RELATIVE_PATH target ${package}/${folder} ${file})
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endfunction()

file(REMOVE_RECURSE ${package})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wavesim
  wavesim/*.py wavesim/py.typed)
foreach(name ${sources})
  link_into_package(${CMAKE_CURRENT_SOURCE_DIR}/wavesim/${name} ${name})
endforeach()
file(WRITE ${package}/version.txt "${PROJECT_VERSION}\n")
link_into_package(${PROJECT_BINARY_DIR}/wavesim bin/wavesim)
link_into_package(${PROJECT_BINARY_DIR}/libwavesim-core.so lib/libwavesim-core.so)
add_custom_target(wavesim_python)
add_dependencies(wavesim_python wavesim wavesim_core_shared)
