# Turns what `cmake --install` has staged into what Debian expects. CPack runs this just before it packs.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/allot)

# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(REMOVE ${doc}/LICENSE)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${doc})
set(web ${CPACK_ALLOT_BUILD}/web/node_modules)
file(MAKE_DIRECTORY ${doc}/notices)
file(COPY_FILE /usr/share/doc/libabsl-dev/copyright ${doc}/notices/abseil)
file(COPY_FILE /usr/share/doc/libcli11-dev/copyright ${doc}/notices/cli11)
file(COPY_FILE /usr/share/doc/nlohmann-json3-dev/copyright ${doc}/notices/nlohmann-json)
file(COPY_FILE /usr/share/doc/libyaml-cpp-dev/copyright ${doc}/notices/yaml-cpp)
file(COPY_FILE ${web}/preact/LICENSE ${doc}/notices/preact)
file(COPY_FILE ${web}/uplot/LICENSE ${doc}/notices/uplot)

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "allot (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Built from the source of this version. Its history is in git.

 -- ${CPACK_DEBIAN_PACKAGE_MAINTAINER}  ${date}
")
execute_process(COMMAND gzip -9n ${doc}/changelog ${share}/man/man1/allot.1 COMMAND_ERROR_IS_FATAL ANY)
# The checkout's modes follow the umask of whoever cloned it.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}/usr COMMAND_ERROR_IS_FATAL ANY)
