#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "net/libav_muxer.hpp"
#include "net/link.hpp"

namespace fl {
namespace {

constexpr int ts_packet_size = 188;
constexpr int datagram_size = 7 * ts_packet_size;  // The most that fit an Ethernet frame.

/// A key frame in one burst would overflow a receiver's socket, which holds about 90 datagrams by
/// default. This many a millisecond still allow about 300 Mbit/s.
constexpr int burst_datagrams = 32;

class UdpLink final : public Link {
 public:
  UdpLink(const Address& address, const Track& track, const Waiting& waiting)
      : socket_(address, waiting),
        muxer_("mpegts", track,
               {.write = [this](auto packets) { send_datagram(packets); },
                .packet_size = datagram_size}) {
    // The time that a receiver is given between a frame's arrival and its showing.
    muxer_.context().max_delay = AV_TIME_BASE / 10;
  }

  void send(const Packet& packet) override {
    datagrams_of_frame_ = 0;
    muxer_.write(packet);
    muxer_.flush();
    unconfirmed_.add(packet);
    if (refusal_deadline_.passed()) arrived_ += std::exchange(unconfirmed_, {});
  }

  /// An ICMP refusal of the last datagram shows only in the next call on the socket, so one is
  /// made.
  void finish() override {
    std::array<char, 1> nothing{};
    socket_.receive(nothing);
    arrived_ += std::exchange(unconfirmed_, {});
  }

  Tally arrived() override { return arrived_; }

 private:
  /// Null packets fill a frame's last datagram, which then need not wait for the next frame.
  void send_datagram(std::span<const uint8_t> packets) {
    constexpr std::array<uint8_t, 4> null_header{0x47, 0x1F, 0xFF, 0x10};
    std::array<uint8_t, datagram_size> datagram{};
    std::ranges::copy(packets, datagram.begin());
    for (size_t at = packets.size(); at < datagram.size(); at += ts_packet_size) {
      std::ranges::copy(null_header, &datagram[at]);
    }
    socket_.send(datagram);
    if (++datagrams_of_frame_ % burst_datagrams == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  Socket socket_;
  LibavMuxer muxer_;
  int datagrams_of_frame_ = 0;
  Deadline refusal_deadline_ = Deadline::after_ms(refusal_timeout_ms);
  Tally unconfirmed_;  ///< Sent, but an ICMP refusal may still come.
  Tally arrived_;
};

}  // namespace

std::unique_ptr<Link> open_udp_link(const Address& address, const Track& track,
                                    const Waiting& waiting) {
  return std::make_unique<UdpLink>(address, track, waiting);
}

}  // namespace fl
