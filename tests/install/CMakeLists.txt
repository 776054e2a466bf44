# A project that uses wavesim: from a git repository if one is named, and else as installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(wavesim GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(wavesim)
else()
  find_package(wavesim 0.1 REQUIRED)
endif()

add_executable(layers layers.c)
target_link_libraries(layers PRIVATE wavesim::wavesim)
add_custom_target(verify COMMAND layers COMMAND wavesim::command info layers.h5)
