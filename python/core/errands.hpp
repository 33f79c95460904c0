#pragma once

#include <nanobind/nanobind.h>

#include <functional>

/// The library's threads, and DLPack's deleters, never take the GIL: its holder may be waiting for
/// them, or the interpreter may have gone. Instead they queue an *errand*: a function that a Python
/// thread calls later with the GIL held, as with Py_AddPendingCall().
namespace core {

namespace nb = nanobind;

/// Queues an errand, from any thread. The main thread runs it soon, unless run_errands() comes
/// first.
void leave_errand(std::function<void()> errand) noexcept;

/// From any thread: gives up one reference.
void drop_later(nb::handle object) noexcept;

/// These need the GIL. After stop_errands(), new errands are ignored.
void run_errands();
void stop_errands();

}  // namespace core
