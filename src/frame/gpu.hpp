#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/immovable.hpp"
#include "format/image.hpp"

namespace fl {

enum class Memory { host, pinned, managed, device };

const char* name_of(Memory memory);

/// What frames need from one GPU. Everything above this interface builds without CUDA, and the
/// ordering rules can be tested against a simulated GPU. Any thread may call any method; each
/// leaves that thread's current CUDA context as it found it.
class Gpu : Immovable {
 public:
  using StreamHandle = void*;
  using EventHandle = void*;

  virtual ~Gpu() = default;

  virtual int ordinal() const = 0;
  /// The model, its memory and the driver, as text for the user.
  virtual std::string description() const = 0;

  /// Whether the host may touch CUDA's managed memory while a kernel runs. On an Orin, under
  /// Windows and in WSL2 that crashes, whichever memory the kernel uses.
  virtual bool shares_managed_memory() const = 0;

  /// `memory` is anything but Memory::host.
  virtual void* allocate(Memory memory, size_t bytes) = 0;
  virtual void free(Memory memory, void* data) noexcept = 0;

  /// Like free(), for memory that no work uses any more. It may go to the next allocate().
  virtual void recycle(Memory memory, void* data, size_t /*bytes*/) noexcept { free(memory, data); }

  virtual void lock_pages(void* data, size_t bytes) = 0;
  virtual void unlock_pages(void* data) noexcept = 0;

  /// An idle stream that does not synchronise with the default stream.
  virtual StreamHandle take_stream() = 0;
  virtual void return_stream(StreamHandle stream) noexcept = 0;
  /// Unlike a handle, an id is never reused, and never means different streams to two threads.
  virtual uint64_t stream_id(StreamHandle stream) = 0;

  virtual EventHandle create_event() = 0;
  virtual void destroy_event(EventHandle event) noexcept = 0;
  virtual void record(EventHandle event, StreamHandle stream) = 0;
  virtual void make_wait(StreamHandle stream, EventHandle event) = 0;
  /// Whether the work before the event has ended. Throws if it failed.
  virtual bool reached(EventHandle event) = 0;

  /// Queues a copy between any two kinds of memory. One side may be a CUDA array.
  virtual void copy(Plane from, Plane to, PlaneExtent extent, StreamHandle stream) = 0;
};

struct MemoryLocation {
  Memory memory = Memory::host;
  int ordinal = 0;
};

/// What an address points into. It does not start CUDA: until someone has, all memory is pageable.
MemoryLocation locate(const void* address);

struct GpuCensus {
  int count = 0;
  std::string why_none;
};

/// Asks the driver once, without creating a context.
const GpuCensus& gpu_census();

/// Starts the GPU on first use; it then lives as long as the process. Throws if there is none,
/// or if this build has no code for it.
Gpu& open_gpu(int ordinal);

inline constexpr int device_cpu = -1;
inline constexpr int device_auto = -2;

/// The GPU that a user's choice stands for, or null for the CPU. Only device_auto falls back, and
/// then `why_not` receives the reason.
Gpu* choose_gpu(int device, std::string* why_not = nullptr);

}  // namespace fl
