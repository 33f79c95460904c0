#pragma once

namespace cli {

/// From now on, the first Ctrl-C or SIGTERM only sets interrupted(). A second one ends the process.
void catch_interrupts();

bool interrupted();

}  // namespace cli
