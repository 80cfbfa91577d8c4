allot_library(simulator USES allot_planner_online allot_engine allot_services)

allot_tests(properties USES allot_simulator)
if(TARGET properties_tests)
  # Unlike the others, these tests are limited by their running time. The sanitizers get fewer worlds.
  target_compile_options(properties_tests PRIVATE -O1)
  target_compile_definitions(properties_tests PRIVATE WORLDS=$<IF:$<BOOL:${ALLOT_SANITIZE}>,3,60>)
endif()
