# The target dashboard bundles web/ into ALLOT_WEB_FILES: page.js, page.css and replay.js. A file whose text is unchanged
# keeps its time. Each build folder has its own copy of the few packages that bundling needs.
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(web_source ${PROJECT_SOURCE_DIR}/web)
set(web_output ${PROJECT_BINARY_DIR}/web)
set(web_manifests ${web_source}/package.json ${web_source}/package-lock.json ${web_source}/.npmrc)
set(ALLOT_WEB_FILES ${web_output}/page.js ${web_output}/page.css ${web_output}/replay.js)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web_source}/src/*)
file(MAKE_DIRECTORY ${web_output})

add_custom_command(
  OUTPUT ${web_output}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${web_manifests} .
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${web_manifests}
  WORKING_DIRECTORY ${web_output}
  COMMENT "Installing the dashboard's libraries")
add_custom_command(
  OUTPUT ${web_output}/bundled
  BYPRODUCTS ${ALLOT_WEB_FILES}
  COMMAND ${NODE} ${web_source}/bundle.js .
  COMMAND ${CMAKE_COMMAND} -E touch bundled
  DEPENDS ${web_output}/installed ${web_source}/bundle.js ${web_source}/tsconfig.json ${web_files}
  WORKING_DIRECTORY ${web_output}
  COMMENT "Bundling the dashboard")
add_custom_target(dashboard DEPENDS ${web_output}/bundled)
