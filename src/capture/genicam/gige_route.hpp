#pragma once

#include <netinet/in.h>

#include <optional>

namespace fl::genicam {

/// The address of a GigE Vision camera, and that of the host's interface which reaches it.
struct GigeRoute {
  in_addr host;
  in_addr camera;
};

/// Looks the camera up in the routing table. No packet is sent.
std::optional<GigeRoute> route_to(in_addr camera);

/// Whether the camera answers a GVCP register read, which needs no control privilege. This times
/// out within a second, where each of Aravis's commands takes 2.5 s.
bool answers(const GigeRoute& route);

}  // namespace fl::genicam
