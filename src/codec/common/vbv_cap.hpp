#pragma once

#include <algorithm>

#include "codec/common/rate.hpp"

namespace fl::codec {

/// Keeps the stream within the limits of the Annex A level that it declares, by raising the QP
/// above what rate control wants. It leaves alone a stream whose mean bitrate is below the limit.
class VbvCap {
 public:
  FL_CODE VbvCap(const Vbv& vbv, bool first_picture, int64_t& backlog)
      : vbv_(vbv), first_picture_(first_picture), backlog_(backlog) {}

  /// Adds a picture to the bucket, and drains it for the time of one picture.
  FL_CODE void add_picture(int64_t bits) { correct(bits - vbv_.drain_bits); }

  /// For when a picture turns out larger or smaller than it was taken to be.
  FL_CODE void correct(int64_t bits) { backlog_ = std::max<int64_t>(backlog_ + bits, 0); }

  /// The lowest safe rc_qp from `wanted` up. `bits_at(rc_qp)` predicts the picture's size.
  template <class Bits>
  FL_CODE int limit(int wanted, Bits bits_at) const {
    int rc_qp = std::max(wanted, std::min(steady_rc_qp(wanted), int{max_rc_qp}));
    while (rc_qp < max_rc_qp && bits_at(rc_qp) > ceiling()) ++rc_qp;
    return rc_qp;
  }

 private:
  /// Once the bucket is a quarter full, the QP rises with the backlog until as much drains as comes
  /// in. That needs no prediction, so it is steady on noise, whose size is hard to predict. Each
  /// step of the QP takes enough backlog that a single picture cannot make it oscillate.
  FL_CODE int steady_rc_qp(int wanted) const {
    const int64_t excess = backlog_ - vbv_.buffer_bits / 4;
    const int64_t step = std::max(vbv_.buffer_bits / 96, vbv_.drain_bits / 3);
    return wanted + static_cast<int>(std::max<int64_t>(excess, 0) / step);
  }

  /// The most bits that a picture may be predicted to take. It leaves room for a picture that is
  /// half as large again as predicted.
  FL_CODE int64_t ceiling() const {
    const int64_t largest = first_picture_ ? vbv_.first_picture_bits : vbv_.picture_bits;
    return std::min(largest * 2 / 3, (vbv_.buffer_bits - backlog_) / 2);
  }

  const Vbv& vbv_;
  bool first_picture_;
  int64_t& backlog_;
};

}  // namespace fl::codec
