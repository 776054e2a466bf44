# Runs when the wheel's files are installed.

# Copies the copyright file of the Debian package that owns `path` to licenses/${name}.txt, and the
# licences that such files cite to licenses/common-licenses/.
function(wavesim_install_license name path)
  set(folder "${CMAKE_INSTALL_PREFIX}/wavesim/licenses")
  string(REGEX REPLACE "^/usr/" "*/" pattern "${path}")  # dpkg may know /usr/lib as /lib
  execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  file(REAL_PATH /usr/share/doc/${package}/copyright copyright)
  if(NOT EXISTS "${copyright}")
    message(WARNING "No Debian package has the licence of ${path}. Add it if you share the wheel.")
    return()
  endif()
  file(INSTALL "${copyright}" DESTINATION "${folder}" RENAME ${name}.txt)
  file(INSTALL /usr/share/common-licenses DESTINATION "${folder}")
endfunction()
