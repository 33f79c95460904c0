#include "example.hpp"

int main() try {
  fl_set_log_callback([](fl_log_level, const char* message, void*) { std::puts(message); },
                      nullptr);
  const bool right = example();
  std::puts(right ? "ok" : "the result is wrong");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
