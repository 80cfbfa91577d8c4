allot_library(advisor USES allot_engine allot_planner)
if(TARGET advisor_tests)
  target_sources(advisor_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/engine/lab.cpp)
endif()
