# The libraries that no build can do without. One error names all that are missing.
set(missing "")

# A parent project's own fmt may be a static library that is unfit for a shared one.
if(FRAMELANE_PORTABLE OR TARGET fmt::fmt-header-only)
  set(FRAMELANE_FMT fmt::fmt-header-only)
else()
  set(FRAMELANE_FMT fmt::fmt)
endif()

macro(framelane_require package version target debian_package)
  if(NOT TARGET ${target})
    find_package(${package} ${version} QUIET)
  endif()
  if(NOT TARGET ${target})
    string(APPEND missing "  ${package} ${version} or later (${debian_package})\n")
  endif()
endmacro()

framelane_require(fmt 8.1 ${FRAMELANE_FMT} libfmt-dev)
if(FRAMELANE_CLI)
  framelane_require(CLI11 2 CLI11::CLI11 libcli11-dev)
  framelane_require(nlohmann_json 3.9 nlohmann_json::nlohmann_json nlohmann-json3-dev)
endif()

find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)
if(NOT HIGHWAY_INCLUDE_DIR)
  string(APPEND missing "  Highway's headers (libhwy-dev)\n")
endif()

if(missing)
  message(FATAL_ERROR "framelane needs these, with their Debian and Ubuntu packages in brackets:\n"
    "${missing}Install them, or add the folder that they are installed in to CMAKE_PREFIX_PATH.")
endif()
