#pragma once

#include "codec/common/nal_writer.hpp"
#include "codec/h264/analysis/slicer.hpp"

namespace fl::h264 {

/// Opens a slice's NAL unit in its part of the picture's memory, and writes its header (7.3.3).
FL_CODE void start_slice(const Job& job, int index, const SliceExtent& slice, NalWriter& out) {
  out.start(job.slice_bytes + Job::slice_offset(index, slice.first), slice.capacity(),
            job.key ? NalType::idr_slice : NalType::slice, index == 0);
  out.ue(slice.first);
  out.ue(job.key ? 7 : 5);  // All I, or all P.
  out.ue(0);                // pic_parameter_set_id
  out.bits(log2_max_frame_num, job.frame_num);
  if (job.key) {
    out.ue(job.idr_pic_id);
    out.bits(2, 0);  // Earlier pictures are output, and this is a short-term reference.
  } else {
    out.bits(3, 0);              // The default reference list, and sliding-window marking.
    if (job.cabac()) out.ue(0);  // cabac_init_idc
  }
  out.se(qp_of(job.decision->rc_qp) - pic_init_qp);
}

}  // namespace fl::h264
