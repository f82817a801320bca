# Runs after CPack, which counts each ck-* link at the size of the program that it leads to.
foreach(package IN LISTS CPACK_PACKAGE_FILES)
  if(NOT package MATCHES "[.]deb$")
    continue()
  endif()
  set(root "${package}.root")
  file(REMOVE_RECURSE "${root}")
  execute_process(COMMAND dpkg-deb --raw-extract "${package}" "${root}" COMMAND_ERROR_IS_FATAL ANY)

  # As dpkg-gencontrol counts: whole KiB for a file, and one for anything else.
  set(kib 0)
  file(GLOB_RECURSE paths LIST_DIRECTORIES true "${root}/*")
  list(FILTER paths EXCLUDE REGEX "[.]root/DEBIAN")
  foreach(path IN LISTS paths)
    set(bytes 1)
    if(NOT IS_SYMLINK "${path}" AND NOT IS_DIRECTORY "${path}")
      file(SIZE "${path}" bytes)
    endif()
    math(EXPR kib "${kib} + (${bytes} + 1023) / 1024")
  endforeach()

  file(READ "${root}/DEBIAN/control" control)
  string(REGEX REPLACE "Installed-Size: [0-9]+" "Installed-Size: ${kib}" control "${control}")
  file(WRITE "${root}/DEBIAN/control" "${control}")
  file(CHMOD "${root}/DEBIAN" DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
       GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  execute_process(COMMAND dpkg-deb --root-owner-group -Zgzip --build "${root}" "${package}"
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE_RECURSE "${root}")
endforeach()
