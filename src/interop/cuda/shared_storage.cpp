#include "interop/cuda/shared_storage.hpp"

#include "frame/copy.hpp"

namespace fl::cuda {

SharedStorage::SharedStorage(const gl::Content& content, Gpu& gpu, bool arrays)
    : Storage({Memory::device, &gpu}),
      spec_(content.spec),
      bottom_first_(content.bottom_first),
      arrays_(arrays) {
  if (arrays_ || bottom_first_) staging_ = allocate_storage(Layout::aligned(spec_), place());
}

Planes SharedStorage::map(const Use& use) {
  require_usable(use.mode);
  if (direct(use)) return acquire(use.stream);
  if (use.mode != Mode::write) copy_staging(Mode::read, use.stream);
  return staging_->map(use);
}

void SharedStorage::unmap(const Use& use) {
  if (!direct(use) && use.mode == Mode::read) return;
  require_usable(use.mode);
  direct(use) ? release(use.stream) : copy_staging(Mode::write, use.stream);
}

void SharedStorage::copy_staging(Mode mode, Stream stream) {
  const Image ours{spec_, staging_->map({})};
  if (mode == Mode::write && bottom_first_) flip_rows(ours, stream);
  const Image theirs{spec_, acquire(stream)};
  mode == Mode::write ? copy_image(ours, theirs, stream) : copy_image(theirs, ours, stream);
  release(stream);
  if (mode == Mode::read && bottom_first_) flip_rows(ours, stream);
}

}  // namespace fl::cuda
