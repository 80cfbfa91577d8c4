# The Debian package's settings. CPack reads this when it makes the package.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/conventions.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(script IN ITEMS postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/${script})
endforeach()

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "scheduler that shares GPUs between teams by a written policy")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"allot lends out guarantees while they are unused, divides the rest by
fair-share, and tells anyone why their job waits. It runs jobs itself on one
machine, or through Slurm or Kubernetes on a cluster, and replays a cluster's
history to try a policy first.

Installing it starts no server.")

# Whoever makes the package maintains it.
set(name "$ENV{DEBFULLNAME}")
set(address "$ENV{DEBEMAIL}")
if(NOT name)
  set(name "Local build")
endif()
if(NOT address)
  set(address "root@localhost")
endif()
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "${name} <${address}>")

function(package_with result library)
  file(REAL_PATH ${library} file)
  execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  set(${result} ${owner} PARENT_SCOPE)
endfunction()

# dpkg-shlibdeps finds only the libraries that are linked. These are loaded, and CBC only by `allot plan --exact`.
package_with(curl ${CPACK_ALLOT_CURL})
package_with(sqlite ${CPACK_ALLOT_SQLITE})
package_with(ssl ${CPACK_ALLOT_SSL})
package_with(cbc ${CPACK_ALLOT_CBC})
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, ${curl} (>= 7.85), ${sqlite} (>= 3.35), ${ssl}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, ${cbc}")
