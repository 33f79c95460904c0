// The receivers here are sockets of the test's own, on the loopback address.

#include "net/publisher.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <future>
#include <random>

#include "base/channel.hpp"
#include "base/log.hpp"
#include "mux/clip.hpp"
#include "net/authorization.hpp"
#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {
namespace {

using namespace testing_support;
using namespace std::chrono_literals;

constexpr int default_timeout_ms = 20'000;

/// A datagram or a piece of a stream; nothing at the end, or if none comes in time.
std::string receive(const Descriptor& socket, int timeout_ms = default_timeout_ms) {
  std::array<char, 4096> buffer{};
  if (!wait_until_ready(socket, Direction::in, timeout_ms)) return {};
  const ssize_t count = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

void answer(const Descriptor& client, const std::string& status) {
  const std::string reply = "RTSP/1.0 " + status + "\r\n\r\n";
  ::send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
}

class Publishing : public testing::Test {
 protected:
  Publishing() {
    set_log_handler([this](LogLevel, std::string message) { log_.push(message); });
  }
  ~Publishing() override { set_log_handler(nullptr); }

  /// Binds the receiver to a free port, and returns its address.
  std::string bind(int type) {
    receiver = Descriptor(::socket(AF_INET, type, 0));
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(receiver.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ::getsockname(receiver.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
  }

  /// A publisher that has had one frame, and the server's end of its connection.
  std::pair<std::unique_ptr<Publisher>, Descriptor> connect(const std::string& user = "",
                                                            const PublishOptions& options = {}) {
    auto sink =
        open_publisher("rtsp://" + user + bind(SOCK_STREAM) + "/a", clip.track(10), options);
    ::listen(receiver.get(), 1);
    clip.write(*sink, 0, 1);
    return {std::move(sink), Descriptor(::accept(receiver.get(), nullptr, nullptr))};
  }

  static void accept_session(const Descriptor& client) {
    for (const char* method : {"OPTIONS", "ANNOUNCE", "SETUP", "RECORD"}) {
      EXPECT_TRUE(receive(client).starts_with(method));
      answer(client, "200 OK\r\nSession: 1;timeout=1");
    }
  }

  /// Frames with filler, far more than the sockets and the queue hold.
  void flood(Sink& sink) const {
    for (int frame = 1; frame < 100; ++frame) {
      Packet packet = clip.at(frame, frame * 10 * millisecond);
      std::vector<uint8_t> bytes(packet.bytes.begin(), packet.bytes.end());
      bytes.insert(bytes.end(), {0, 0, 1, 12});
      bytes.resize(1 << 20, 0xFF);
      packet.bytes = SharedBytes(std::move(bytes));
      sink.write(packet);
    }
  }

  std::string next_message(int timeout_ms = default_timeout_ms) {
    flush_log();
    return log_.pop(Deadline::after_ms(timeout_ms)).value_or("");
  }

  const Clip& clip = Clip::of();
  Descriptor receiver;

 private:
  Channel<std::string> log_{100};
};

#define EXPECT_SAYS(text, words) EXPECT_PRED_FORMAT2(testing::IsSubstring, words, std::string(text))

TEST_F(Publishing, UdpCarriesEveryQueuedFrameInWholeDatagrams) {
  for (const Codec codec : {Codec::h264, Codec::hevc}) {
    Track track = Clip::of(codec).track();
    track.headers = {};
    const auto sink = open_publisher("udp://" + bind(SOCK_DGRAM), track);
    Clip::of(codec).write(*sink, 45, 60);  // Only those from the key frame at 50 are of use.
    Clip::of(codec).write(*sink, 100, 110);
    sink->close(Outcome::complete);

    std::string stream;
    for (std::string datagram; !(datagram = receive(receiver, 0)).empty(); stream += datagram) {
      EXPECT_EQ(datagram.size(), 1316U);
    }
    const std::vector<int64_t> times = play(Scratch().write("a.ts", stream)).times;
    ASSERT_EQ(times.size(), 20U);
    EXPECT_EQ(times[10] - times[9], 410 * millisecond);
    EXPECT_EQ(next_message(0), "");
  }
}

TEST_F(Publishing, AnAbsentServerIsReportedOnceAndOnlyInOurLog) {
  testing::internal::CaptureStderr();
  const auto sink = open_publisher("rtsp://me:secret@" + bind(SOCK_STREAM) + "/a", clip.track());
  clip.write(*sink, 0, 1);
  const std::string message = next_message();
  std::this_thread::sleep_for(300ms);
  clip.write(*sink, 50, 51);
  sink->close(Outcome::complete);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_SAYS(message, "cannot publish to rtsp://127.0.0.1:");
  EXPECT_EQ(next_message(0), "");
}

TEST_F(Publishing, AServerThatNeverAnswersOrReadsHoldsNothingUp) {
  for (const bool answers : {false, true}) {
    const auto [sink, client] = connect();
    if (answers) accept_session(client);
    flood(*sink);
    const Clock::time_point start = Clock::now();
    sink->close(Outcome::complete);
    EXPECT_LT(Clock::now() - start, 2s);
    EXPECT_SAYS(next_message(0), answers ? "takes no data" : "does not answer");
  }
}

TEST_F(Publishing, ASlowServerResumesAtAKeyFrame) {
  const auto [sink, client] = connect();
  EXPECT_TRUE(wait_until_ready(client, Direction::in, default_timeout_ms));
  clip.write(*sink, 1, 30);  // Twenty fit into the queue.
  accept_session(client);

  std::string stream;
  std::vector<uint32_t> times;
  const auto read_frames = [&, socket = &client](size_t count) {
    const auto byte = [&](size_t at) -> uint32_t { return static_cast<uint8_t>(stream[at]); };
    while (times.size() < count) {
      while (stream.size() < 4 || stream.size() < 4 + (byte(2) << 8 | byte(3))) {
        const std::string more = receive(*socket);
        ASSERT_FALSE(more.empty());
        stream += more;
      }
      const bool ends_frame = byte(1) == 0 && byte(5) >= 0x80;
      if (ends_frame) times.push_back(byte(8) << 24 | byte(9) << 16 | byte(10) << 8 | byte(11));
      stream.erase(0, 4 + (byte(2) << 8 | byte(3)));
    }
  };
  read_frames(21);
  clip.write(*sink, 30, 52);
  read_frames(23);
  EXPECT_EQ(times.at(20) - times[0], 20U * 900);
  EXPECT_EQ(times.at(21) - times[0], 50U * 900);
  EXPECT_SAYS(next_message(), "too slow");
}

TEST_F(Publishing, ASlowServerIsWaitedForIfAsked) {
  const auto [sink, client] = connect("", {.waits = true});
  accept_session(client);
  const std::future<void> server = std::async(std::launch::async, [socket = &client] {
    std::this_thread::sleep_for(1500ms);
    for (std::string piece; !(piece = receive(*socket)).empty();) {
      if (piece.find("TEARDOWN") != std::string::npos) break;
    }
    ::shutdown(socket->get(), SHUT_RDWR);
  });
  flood(*sink);
  sink->close(Outcome::complete);
  server.wait();
  EXPECT_EQ(sink->kept().packets, 100);
  sink->fail_unless_delivered();
  EXPECT_EQ(next_message(0), "");
}

TEST_F(Publishing, AServerThatDiesWithFramesUnreadIsAFailure) {
  auto [sink, client] = connect("", {.waits = true});
  accept_session(client);
  clip.write(*sink, 1, 10);
  const std::future<void> death = std::async(std::launch::async, [socket = &client] {
    std::this_thread::sleep_for(300ms);
    socket->close();
  });
  sink->close(Outcome::complete);
  death.wait();
  EXPECT_FAULT(io, "has not read the video to its end", sink->fail_unless_delivered());
}

TEST_F(Publishing, AnIdleLinkIsKeptAliveAndAsksForAKeyFrame) {
  const auto [sink, client] = connect();
  accept_session(client);
  for (int requests = 0; requests < 4;) {
    const std::string piece = receive(client);
    ASSERT_FALSE(piece.empty());
    if (piece.find("OPTIONS rtsp://") == std::string::npos) continue;
    answer(client, "200 OK");
    ++requests;
  }
  EXPECT_TRUE(sink->take_key_frame_request());
  EXPECT_FALSE(sink->take_key_frame_request());
}

TEST_F(Publishing, AServerThatHangsUpIsCalledAgainWithoutAFrame) {
  auto [sink, client] = connect();
  accept_session(client);
  client.close();
  ASSERT_TRUE(wait_until_ready(receiver, Direction::in, default_timeout_ms));
  const Descriptor second(::accept(receiver.get(), nullptr, nullptr));
  accept_session(second);
  EXPECT_SAYS(receive(second), "OPTIONS");
  EXPECT_TRUE(sink->take_key_frame_request());
}

TEST_F(Publishing, NothingArrivedIsAFailure) {
  for (const bool rtsp : {true, false}) {
    const std::string url = rtsp ? "rtsp://" + bind(SOCK_STREAM) : "udp://" + bind(SOCK_DGRAM);
    receiver.close();
    const auto sink = open_publisher(url, clip.track());
    clip.write(*sink, 0, 60);
    sink->close(Outcome::complete);
    EXPECT_FAULT(io, "no frame reached", sink->fail_unless_delivered()) << url;
  }
}

TEST_F(Publishing, ThePasswordMayComeFromTheEnvironment) {
  ::setenv("FRAMELANE_RTSP_PASSWORD", "secret", 1);
  const auto [sink, client] = connect("me@");
  ::unsetenv("FRAMELANE_RTSP_PASSWORD");
  receive(client);
  answer(client, "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"r\"");
  EXPECT_SAYS(receive(client), "\r\nAuthorization: Basic bWU6c2VjcmV0\r\n");
}

TEST_F(Publishing, AnAnswerOfAnotherProtocolIsReported) {
  const auto [sink, client] = connect();
  const std::string_view reply = "HTTP/1.1 400 Bad Request\r\n\r\n";
  ::send(client.get(), reply.data(), reply.size(), 0);
  EXPECT_SAYS(next_message(), "not RTSP");
}

TEST_F(Publishing, MutatedAnswersEndInAReportWithoutThePassword) {
  const std::string valid =
      "RTSP/1.0 401 No\r\nWWW-Authenticate: Digest realm=\"r\", nonce=\"n\", qop=auth\r\n\r\n"
      "RTSP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nab"
      "RTSP/1.0 200 OK\r\n\r\n"
      "RTSP/1.0 200 OK\r\nSession: 12;timeout=60\r\n\r\n";  // RECORD is left without an answer.
  const std::string alphabet = "019 \t\r\n:;,=\"$-\xff";
  std::mt19937 random(1);
  int other_protocol = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text = valid;
    for (int edit = 0; edit < 2; ++edit) {
      const size_t at = random() % text.size();
      const size_t removed = random() % 8;
      const size_t added = random() % 3;
      text.replace(at, removed, added, alphabet[random() % alphabet.size()]);
    }
    SCOPED_TRACE(text);
    const auto [sink, client] = connect("me:secret@");
    ::send(client.get(), text.data(), text.size(), MSG_NOSIGNAL);
    ::shutdown(client.get(), SHUT_WR);
    const std::string message = next_message();
    ASSERT_TRUE(message.starts_with("cannot publish to rtsp://127.0.0.1:")) << message;
    EXPECT_EQ(message.find("secret"), std::string::npos);
    if (message.find("not RTSP") != std::string::npos) ++other_protocol;
  }
  EXPECT_GT(other_protocol, 30);
  EXPECT_LT(other_protocol, 270);
}

TEST_F(Publishing, APasswordIsSentOnlyOnDemand) {
  const auto [sink, client] = connect("me:secret@");
  EXPECT_EQ(receive(client).find("Authorization"), std::string::npos);
  const std::string demand = "401 Unauthorized\r\nwww-authenticate:  Basic realm=\"r\"";
  answer(client, demand);
  EXPECT_SAYS(receive(client), "\r\nAuthorization: Basic bWU6c2VjcmV0\r\n");
  answer(client, demand);
  EXPECT_SAYS(next_message(), "valid user and password");
}

TEST_F(Publishing, DigestIsPreferred) {
  Authorization authorization("me", "secret");
  ASSERT_TRUE(authorization.meet({"Basic realm=\"r\"", "Digest nonce=\"x\", algorithm=SHA-256",
                                  "Digest realm=\"r\", nonce=\"n\""}));
  EXPECT_SAYS(authorization.header("SETUP", "rtsp://a/b"),
              "response=\"54a046857b1552658934820fea93cef9\"");
}

TEST_F(Publishing, NeedsVideo) {
  Track track = clip.track();
  track.codec = Codec::raw;
  EXPECT_FAULT(argument, "H.264 or HEVC", open_publisher("udp://" + bind(SOCK_DGRAM), track));
}

}  // namespace
}  // namespace fl
