#pragma once

#include <netinet/in.h>

#include <optional>

namespace fl::genicam {

/// The two ends of the way to a GigE Vision camera.
struct GigeRoute {
  in_addr host;
  in_addr camera;
};

/// By the routing table, if that has one. Nothing is sent.
std::optional<GigeRoute> route_to(in_addr camera);

/// Whether the camera answers the read of a register, which anyone may ask of it. This gives up
/// within a second, where each of Aravis's commands takes two and a half.
bool answers(const GigeRoute& route);

}  // namespace fl::genicam
