#pragma once

#include <functional>

#include "frame/frame.hpp"

namespace testing_support {

/// The sample at a column and row of a plane, in a frame.
using Scene = std::function<int(int plane, int x, int y, int frame)>;

Scene flat(int luma, int chroma);
Scene noise();
/// Noise of only black and white, in squares of this side.
Scene speckles(int side);
/// Smooth hills with fine grain, passing by at so many quarter samples a frame.
Scene pan(int quarters_x, int quarters_y);
/// A pan with two objects that move their own ways, a flickering patch and sensor noise.
Scene street();
/// One scene, and from `frame` on another.
Scene cut_at(int frame, const Scene& before, const Scene& after);

/// A scene of 8 bits in `depth`, with black and white kept.
Scene deepened(const Scene& scene, int depth);

/// One frame of a scene whose samples have 8 bits or 10, in NV12 or P010 on the host.
fl::Frame draw(fl::Size size, const Scene& scene, int number, int depth = 8);

}  // namespace testing_support
