#include "develop/check/excerpt.hpp"

namespace fl {

Excerpt::Excerpt(const Image& image, int run_limit, uint32_t seed)
    : components_(components_of(image)),
      layout_(image.spec.format->samples),
      size_(image.spec.size),
      chroma_size_(image.spec.chroma_size()),
      raw_(image.spec.format->raw()),
      has_cfa_(image.spec.format->family == Family::bayer),
      seed_(seed),
      length_(std::min(has_cfa_ ? size_.width & ~1 : chroma_size_.width, max_run_length)),
      runs_(std::min(run_limit, size_.height * (size_.width / length_) * (raw_ ? 1 : 3))) {
  for (Component& component : components_) component.shift = 0;
}

std::span<const uint16_t> Excerpt::copy_on_host(std::span<uint16_t> buffer) const {
  for (int run = 0; run < runs_; ++run) copy(run, 0, length_, buffer.data());
  return buffer.first(samples());
}

}  // namespace fl
