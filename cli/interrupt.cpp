#include "interrupt.hpp"

#include <atomic>
#include <csignal>

namespace cli {
namespace {

std::atomic<bool> signalled = false;
std::atomic<const std::vector<framelane::Source*>*> sources_to_stop = nullptr;

void on_signal(int /*signal*/) {
  signalled = true;
  if (const auto* const sources = sources_to_stop.load()) {
    for (framelane::Source* const source : *sources) source->stop();
  }
}

}  // namespace

Interrupts::Interrupts(std::vector<framelane::Source*> sources) : sources_(std::move(sources)) {
  sources_to_stop = &sources_;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(signal, &action, &before);
    if (signal == SIGHUP && before.sa_handler == SIG_IGN)
      sigaction(signal, &before, nullptr);  // nohup
  }
}

Interrupts::~Interrupts() {
  sources_to_stop = nullptr;
}

bool Interrupts::came() {
  return signalled;
}

}  // namespace cli
