#include "net/address.hpp"

#include "net/publisher.hpp"
#include "support/failures.hpp"

namespace fl {
namespace {

TEST(Address, IsToldFromAPath) {
  for (const char* url : {"rtsp://a/b", "UDP://a:1", "srt://a:1", "rtsp://"})
    EXPECT_TRUE(is_url(url));
  for (const char* path : {"", "-", "a.mp4", "udp:a.mp4", "./rtsp://a.mp4", "://a.mp4"}) {
    EXPECT_FALSE(is_url(path)) << path;
  }
}

TEST(Address, IsShownWithoutItsSecrets) {
  const Address address = parse_address("RTSP://me:p%2F@s:%@camera.test/a/b?token=1");
  EXPECT_EQ(address.user, "me");
  EXPECT_EQ(address.password, "p/@s:%");
  EXPECT_EQ(address.query, "?token=1");
  EXPECT_EQ(address.shown(), "rtsp://camera.test:554/a/b");
  EXPECT_EQ(parse_address("udp://[::1]:5000?pkt_size=1316").host, "::1");
  EXPECT_EQ(parse_address("udp://[::1]:5000/").shown(), "udp://[::1]:5000");
}

TEST(Address, AFlawIsNamedWithoutQuotingAPassword) {
  const std::vector<std::pair<const char*, const char*>> flawed{
      {"file:///secret", "cannot publish to file://"},
      {"rtmp://me:secret@a/b", "cannot publish to rtmp://"},
      {"me:secret@a/b", "without a scheme"},
      {"rtsp://", "no valid host"},
      {"rtsp://me:secret@/b", "no valid host"},
      {"rtsp://[::1/b", "no valid host"},
      {"rtsp://a,b/c", "no valid host"},
      {"rtsp://me:secret/b", "no port"},
      {"rtsp://a:65536/b", "no port"},
      {"rtsp://me:1/secret@a/b", "%2F"},
      {"rtsp://a/b\r\nsecret", "control character"},
      {"rtsp://me%0A:secret@a/b", "no valid user"},
      {"udp://a", "no port"},
      {"udp://a:0", "no port"},
      {"udp://a:1?localaddr=secret", "no user, path or options"},
  };
  for (const auto& [url, flaw] : flawed) {
    const auto parse = [text = url] { parse_address(text); };
    EXPECT_FAULT(argument, flaw, parse()) << url;
    EXPECT_FALSE(testing_support::fails(Fault::argument, "secret", parse)) << url;
  }
}

}  // namespace
}  // namespace fl
