allot_library(planner/online USES allot_engine allot_planner)
if(TARGET planner_online_tests)
  target_sources(planner_online_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/engine/lab.cpp)
endif()
