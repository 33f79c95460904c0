target_sources(framelane_objects PRIVATE
  log.cpp
  passwords.cpp
  process.cpp
  spelling.cpp
  stdio_diversion.cpp
  subject.cpp
  text.cpp
  thread_pool.cpp
  trace.cpp
  worker.cpp)

if(WIN32)
  target_sources(framelane_objects PRIVATE windows/files.cpp windows/posix.cpp)
else()
  target_sources(framelane_objects PRIVATE files.cpp posix.cpp)
endif()
