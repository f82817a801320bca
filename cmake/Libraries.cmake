# Defines ck-libraries: everything ck links with, statically when every archive is there.
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED glib-2.0>=2.68)

# One library an item, in link order; "a|b" gives its names on different distributions.
set(ck_libraries glib-2.0 yajl_s|yajl yaml csv sqlite3 elf zstd lz4 z iberty)

# Sets `found` to the libraries' files, and `missing` to those with no file of these suffixes.
function(ck_find_libraries libraries suffixes found missing)
  set(CMAKE_FIND_LIBRARY_SUFFIXES ${suffixes})
  set(files "")
  set(absent "")
  foreach(library IN LISTS libraries)
    string(REPLACE "|" ";" names "${library}")
    unset(file)
    find_library(file NAMES ${names} HINTS ${GLIB_LIBRARY_DIRS} NO_CACHE)
    if(file)
      list(APPEND files "${file}")
    else()
      list(APPEND absent "${library}")
    endif()
  endforeach()
  set(${found} "${files}" PARENT_SCOPE)
  set(${missing} "${absent}" PARENT_SCOPE)
endfunction()

if(CK_STATIC)
  set(glib_needs ${GLIB_STATIC_LIBRARIES})
  list(REMOVE_ITEM glib_needs glib-2.0 m pthread)
  ck_find_libraries("${ck_libraries};${glib_needs}" ".a" ck_library_files missing)
  ck_find_libraries(c ".a" libc_archive missing_libc)
  if(missing OR missing_libc)
    message(WARNING "No static archive for: ${missing} ${missing_libc}. Linking dynamically: this ck "
                    "works on the host, but containers need a static one (CK_CONTAINER_BINARY).")
    set(CK_STATIC OFF)
  endif()
endif()
if(NOT CK_STATIC)
  ck_find_libraries("${ck_libraries}" ".so;.a" ck_library_files missing)
  if(missing)
    message(FATAL_ERROR "Missing libraries: ${missing}. scripts/setup installs them on Debian and Ubuntu.")
  endif()
endif()

add_library(ck-libraries INTERFACE)
target_include_directories(ck-libraries SYSTEM INTERFACE ${GLIB_INCLUDE_DIRS})
# 2.68 is what RHEL 9 ships.
target_compile_definitions(ck-libraries INTERFACE
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)
target_link_libraries(ck-libraries INTERFACE ${ck_library_files} m -pthread)
if(CK_STATIC)
  target_link_options(ck-libraries INTERFACE -static)
  # GLib's fallback to the user database would load the host's name-service modules into a
  # static program. base/user.c answers in its place.
  target_link_options(ck-libraries INTERFACE
    LINKER:--wrap=getpwnam_r,--wrap=getpwuid_r,--wrap=getpwuid LINKER:-u,__wrap_getpwuid)
  # SQLite refers to dlopen, for extensions. format/sqlite.c answers in its place.
  target_link_options(ck-libraries INTERFACE LINKER:--wrap=dlopen LINKER:-u,__wrap_dlopen)
endif()
