#include "mux/write_behind.hpp"

#include <gtest/gtest.h>

#include <future>
#include <string>

#include "base/channel.hpp"
#include "support/failures.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;

/// It writes nothing until `resumed` is closed, and is full at the letter '!'.
class PausedDisk final : public Sink {
 public:
  void write(const Packet& packet) override {
    resumed.pop();
    if (packet.bytes[0] == '!') fail(Fault::io, "the disk is full");
    log += fmt::format("{:c}{}{} ", packet.bytes[0], packet.props.pts, packet.key ? "k" : "");
    kept_.add(packet);
  }
  void idle() override { log += "idle "; }
  void close(Outcome outcome) override {
    log += outcome == Outcome::damaged ? "damaged" : "closed";
  }

  Channel<bool> resumed{1};
  std::string log;
};

class WritingBehind : public testing::Test {
 protected:
  ~WritingBehind() override { disk->resumed.close(); }

  void write(char letter, bool key = false) {
    sink->write({SharedBytes::copy_of(bytes_of({&letter, 1})), key, {.pts = time_++}});
  }

  PausedDisk* disk = new PausedDisk;
  std::unique_ptr<Sink> sink = write_behind(std::unique_ptr<Sink>(disk), {100, 1});

 private:
  int64_t time_ = 0;
};

TEST_F(WritingBehind, KeepsThePacketsAndTheirOrder) {
  write('a', true);
  write('b');
  sink->idle();
  write('c');
  disk->resumed.close();
  sink->close(Outcome::complete);
  EXPECT_EQ(disk->log, "a0k b1 idle c2 closed");
}

TEST_F(WritingBehind, HoldsAQuarterOfASecondAndThenWaits) {
  for (int i = 0; i < 1 + 25; ++i) write('a');
  const std::future<void> one_more = std::async(std::launch::async, [&] { write('b'); });
  EXPECT_EQ(one_more.wait_for(50ms), std::future_status::timeout);
  disk->resumed.close();
  one_more.wait();
  sink->close(Outcome::complete);
  EXPECT_EQ(sink->kept().packets, 27);
}

TEST_F(WritingBehind, AFailureComesFromALaterWrite) {
  write('!');
  disk->resumed.close();
  EXPECT_FAULT(io, "full", for (int i = 0; i < 1 + 25; ++i) write('a'));
  EXPECT_FAULT(io, "full", sink->idle());
}

TEST_F(WritingBehind, AFailureOfTheLastWritesComesFromTheClose) {
  for (const char letter : {'a', '!', 'b'}) write(letter);
  disk->resumed.close();
  EXPECT_FAULT(io, "full", sink->close(Outcome::complete));
  sink->close(Outcome::damaged);
  EXPECT_EQ(disk->log, "a0 damaged");
  EXPECT_EQ(sink->kept().packets, 1);
}

}  // namespace
}  // namespace fl
