#pragma once

#include "codec/h264/job.hpp"
#include "codec/h264/namespace.hpp"

namespace fl::h264 {

/// Keeps the stream within the limits of the level that it declares, by making the quantiser
/// coarser than rate control wants. It leaves alone a stream whose mean is below the limit.
class VbvCap {
 public:
  FL_CODE explicit VbvCap(const Job& job) : job_(job), backlog_(job.rate->backlog) {}

  /// Adds a picture to the bucket, and lets the time until the next pass.
  FL_CODE void add_picture(int64_t bits) { correct(bits - job_.vbv.drain_bits); }

  /// For when a picture turns out larger or smaller than it was taken to be.
  FL_CODE void correct(int64_t bits) { backlog_ = std::max<int64_t>(backlog_ + bits, 0); }

  /// The finest level from `wanted` on that is safe. `bits_at(rc_qp)` predicts the picture's size.
  template <class Bits>
  FL_CODE int limit(int wanted, Bits bits_at) const {
    int rc_qp = std::max(wanted, std::min(steady_rc_qp(wanted), int{max_rc_qp}));
    while (rc_qp < max_rc_qp && bits_at(rc_qp) > ceiling()) ++rc_qp;
    return rc_qp;
  }

 private:
  /// Past a quarter of the bucket the quantiser rises with the backlog, until the two balance. That
  /// needs no prediction, so it is steady on noise, whose size is hard to predict. A step is never
  /// so small that a single picture could make it swing.
  FL_CODE int steady_rc_qp(int wanted) const {
    const int64_t excess = backlog_ - job_.vbv.buffer_bits / 4;
    const int64_t step = std::max(job_.vbv.buffer_bits / 96, job_.vbv.drain_bits / 3);
    return wanted + static_cast<int>(std::max<int64_t>(excess, 0) / step);
  }

  /// It leaves room for a picture that is half as large again as predicted.
  FL_CODE int64_t ceiling() const {
    const int64_t largest = job_.number == 0 ? job_.vbv.first_picture_bits : job_.vbv.picture_bits;
    return std::min(largest * 2 / 3, (job_.vbv.buffer_bits - backlog_) / 2);
  }

  const Job& job_;
  int64_t& backlog_;
};

}  // namespace fl::h264
