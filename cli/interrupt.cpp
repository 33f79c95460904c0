#include "interrupt.hpp"

#include <atomic>
#include <csignal>

namespace cli {
namespace {

std::atomic<bool> signalled = false;
std::atomic<framelane::Source*> source_to_stop = nullptr;

void on_signal(int /*signal*/) {
  signalled = true;
  if (framelane::Source* const source = source_to_stop) source->stop();
}

}  // namespace

Interrupts::Interrupts(framelane::Source& source) {
  source_to_stop = &source;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(signal, &action, &before);
    if (signal == SIGHUP && before.sa_handler == SIG_IGN)
      sigaction(signal, &before, nullptr);  // nohup
  }
}

Interrupts::~Interrupts() {
  source_to_stop = nullptr;
}

bool Interrupts::came() {
  return signalled;
}

}  // namespace cli
