#include "base/passwords.hpp"

#include <gtest/gtest.h>

namespace fl {
namespace {

TEST(Passwords, AreCutFromAnyAddressThatAMessageQuotes) {
  EXPECT_EQ(without_passwords("cannot open 'rtsp://me:hunter2@a/b': no"),
            "cannot open 'rtsp://***@a/b': no");
  for (const char* address :
       {"RTSP://me:hunter2@a/b", "rtps://me:hunter2@a", "rtsp:/me:hunter2@a/b",
        "/tmp/rtsp:/me:hunter2@a/b", "rtsp:me:hunter2@a/b", "me:hunter2@a/b", "me:hunter2@a:554",
        "rtsp://me:a@hunter2@a/b", "rtsp://me:a b'/hunter2@a/b", "rtsp://a/b?password=hunter2",
        "rtsp://a/user=me&Password=hunter2&channel=1", "rtsp://a/user=me_pwd=hunter2_channel=1"}) {
    const std::string message = without_passwords(std::string("cannot open '") + address + "'");
    EXPECT_EQ(message.find("hunter2"), std::string::npos) << message;
    EXPECT_TRUE(message.starts_with("cannot open '") && message.ends_with("'")) << message;
  }
}

TEST(Passwords, OtherTextIsLeftAlone) {
  for (const char* message :
       {"", "cannot open 'run@2x.raw': no such file", "'sim:clip@2x.y4m' has no frames",
        "cannot publish to rtsp://a:554/b: it does not answer", "what now? 'a@b/c'",
        "write it as rtsp://[USER:PASSWORD@]HOST[:PORT]/PATH"}) {
    EXPECT_EQ(without_passwords(message), message);
  }
}

}  // namespace
}  // namespace fl
