#include "capture/genicam/gige_route.hpp"

#include <sys/socket.h>

#include <array>
#include <cstdint>

#include "base/posix.hpp"

namespace fl::genicam {
namespace {

constexpr uint16_t gvcp_port = 3956;

Descriptor gvcp_socket(const GigeRoute& route) {
  Descriptor udp(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_in from{AF_INET, 0, route.host, {}};
  const sockaddr_in to{AF_INET, htons(gvcp_port), route.camera, {}};
  const bool ready =
      udp && ::bind(udp.get(), reinterpret_cast<const sockaddr*>(&from), sizeof from) == 0 &&
      ::connect(udp.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0;
  return ready ? std::move(udp) : Descriptor();
}

}  // namespace

std::optional<GigeRoute> route_to(in_addr camera) {
  const Descriptor udp = gvcp_socket({{INADDR_ANY}, camera});
  sockaddr_in host{};
  socklen_t size = sizeof host;
  if (!udp || ::getsockname(udp.get(), reinterpret_cast<sockaddr*>(&host), &size) != 0) {
    return std::nullopt;
  }
  return GigeRoute{host.sin_addr, camera};
}

bool answers(const GigeRoute& route) {
  constexpr int attempts = 3;
  constexpr int timeout_ms = 300;
  constexpr std::array<uint8_t, 12> read_version{0x42, 0x01,  // A GVCP command that wants an ack:
                                                 0x00, 0x80,  // READREG,
                                                 0x00, 0x04,  // with four bytes of data,
                                                 0x00, 0x01,  // request 1,
                                                 0x00, 0x00, 0x00, 0x00};

  const Descriptor udp = gvcp_socket(route);
  for (int i = 0; udp && i < attempts; ++i) {
    if (::send(udp.get(), read_version.data(), read_version.size(), 0) < 0) return false;
    if (wait_until_ready(udp, Direction::in, timeout_ms)) {
      uint8_t status = 0;  // Even an error status shows that the camera is there.
      return ::recv(udp.get(), &status, sizeof status, 0) > 0;
    }
  }
  return false;
}

}  // namespace fl::genicam
