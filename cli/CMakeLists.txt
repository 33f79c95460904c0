add_executable(framelane_cli
  board.cpp
  console.cpp
  convert.cpp
  doctor.cpp
  features.cpp
  input_lines.cpp
  interrupt.cpp
  main.cpp
  open_rig.cpp
  paths.cpp
  picture_settings.cpp
  progress.cpp
  record.cpp
  rig_description.cpp
  rig_report.cpp
  saved_config.cpp
  self_test.cpp
  stats_file.cpp
  trials.cpp)
target_include_directories(framelane_cli PRIVATE .)
target_link_libraries(framelane_cli
  PRIVATE framelane_objects CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(framelane_cli PROPERTIES OUTPUT_NAME framelane)
framelane_precompile(framelane_cli fmt/format.h)
# These run once, and optimising their libraries' templates would take a minute.
set_source_files_properties(main.cpp stats_file.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
add_subdirectory(calibrate)
add_subdirectory(probe)
add_subdirectory(view)
framelane_unite(framelane_cli)
