target_sources(unit_tests PRIVATE arena_test.cpp order_test.cpp)

# Passes compiled a second time, to run their tasks, warps and items last to first. Other folders
# add theirs. It is a shared library with hidden symbols because its inline functions have the same
# names as the product's, and within one binary the linker would keep only one of each.
add_library(reversed_order SHARED reversed_probe.cpp)
target_include_directories(reversed_order PRIVATE ${PROJECT_SOURCE_DIR}/src .. PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(reversed_order PRIVATE FRAMELANE_REVERSED_ORDER)
target_compile_options(reversed_order PRIVATE -O1)
target_link_libraries(reversed_order PRIVATE ${FRAMELANE_FMT})
set_target_properties(reversed_order PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
include(GenerateExportHeader)
generate_export_header(reversed_order)
target_link_libraries(unit_tests PRIVATE reversed_order)
