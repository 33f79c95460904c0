#pragma once

#include <cstdint>
#include <iosfwd>

/// What the process holds, for finding leaks and growth.
namespace stress {

/// All of these are exact.
struct Holdings {
  int64_t new_bytes = 0;  ///< From operator new.
  int64_t buffers = 0;
  int64_t registrations = 0;
  int64_t cuda_objects = 0;  ///< Blocks of memory, streams, events and so on.
  int64_t descriptors = 0;
  int64_t threads = 0;

  static Holdings now();

  /// Gives threads that are ending some time to bring them back to `expected`.
  static Holdings settled(const Holdings& expected);

  bool operator==(const Holdings&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Holdings& held);

/// Starts the GPU and what the library then keeps for good, so that neither looks like a leak.
void start_gpu();

/// Destroys the streams, events, graphs and memory that the library keeps for later use. It must
/// then make new ones, which can fail, and none can hide a leak.
void destroy_gpu_spares();

/// The most that operator new has had out since the last call, above what it had then.
int64_t take_peak_new_bytes();

/// These include what FFmpeg and the GPU's driver hold.
int64_t malloc_bytes();
int64_t resident_bytes();
int64_t gpu_bytes();  ///< Of every process on the GPU.

bool sanitized();

/// For the stand-ins.
void count_new_bytes(int64_t change) noexcept;
void count_cuda_objects(int change) noexcept;

}  // namespace stress
