# What `cmake --install` puts where. The Debian package holds the same.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})

# Libraries that are not the system's, such as a conda environment's, are still found once it is installed.
set_target_properties(allot PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS allot)
install(FILES docs/policy.schema.json packaging/slurm/job_submit.lua DESTINATION ${data}/allot)
install(DIRECTORY packaging/grafana DESTINATION ${data}/allot)
# Laid out as they are here, so that the links between them hold.
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

# The rest is written while installing, since only then is the prefix known and the program sure to be built.
install(SCRIPT cmake/install_text.cmake)
foreach(unit IN ITEMS allot allot-runs slurm/allot-slurm slurm/allot-watchdog)
  install(CODE "install_unit([[${PROJECT_SOURCE_DIR}/packaging/${unit}.service]] [[${CMAKE_INSTALL_BINDIR}/allot]])")
endforeach()
function(allot_install_output path arguments)
  install(CODE "install_output([[${path}]] [[$<TARGET_FILE:allot>]] ${arguments})")
endfunction()
allot_install_output(${CMAKE_INSTALL_MANDIR}/man1/allot.1 "manual")
allot_install_output(${data}/bash-completion/completions/allot "completion bash")
allot_install_output(${data}/zsh/site-functions/_allot "completion zsh")
allot_install_output(${data}/fish/vendor_completions.d/allot.fish "completion fish")

set(CPACK_GENERATOR DEB)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/debian/control.cmake)
set(CPACK_ALLOT_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_ALLOT_CBC ${CBC_LIBRARY})
set(CPACK_ALLOT_CURL ${CURL_LIBRARY})
set(CPACK_ALLOT_SQLITE ${SQLite3_LIBRARY})
set(CPACK_ALLOT_SSL ${OPENSSL_SSL_LIBRARY})
include(CPack)
