#pragma once

#include "frame/storage.hpp"
#include "interop/gl_frames.hpp"

namespace fl::cuda {

/// Device memory that belongs to OpenGL or EGL. An access gets that memory itself if it can
/// use it as it is. If the memory is a CUDA array, which has no addresses, or lies bottom row
/// first, the access works on a staging buffer that the constructor allocated.
class SharedStorage : public Storage {
 public:
  Planes map(const Use& use) final;
  void unmap(const Use& use) final;

 protected:
  SharedStorage(const gl::Content& content, Gpu& gpu, bool arrays);

  /// Throws unless the memory can be used in this way, from this thread.
  virtual void require_usable(Mode /*mode*/) const {}

  /// Between these two, work on the stream has the memory to itself.
  virtual Planes acquire(Stream stream) = 0;
  virtual void release(Stream stream) = 0;

 private:
  bool direct(const Use& use) const { return !bottom_first_ && (!arrays_ || use.takes_arrays); }
  void copy_staging(Mode mode, Stream stream);

  ImageSpec spec_;
  bool bottom_first_;
  bool arrays_;
  std::unique_ptr<Storage> staging_;
};

/// Queues a kernel that turns a staging buffer upside down, in place.
void flip_rows(const Image& image, Stream stream);

}  // namespace fl::cuda
