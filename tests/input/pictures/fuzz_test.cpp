// Mutated inputs must be read or refused: no crash, no other kind of failure, and no large frame
// from a small file. FRAMELANE_FUZZ_ROUNDS and FRAMELANE_FUZZ_SEED go further than CI does.

#include <array>
#include <random>

#include "input/pictures/fixture.hpp"
#include "net/address.hpp"
#include "support/needs.hpp"

namespace fl {
namespace {

using testing_support::setting;

class Fuzz : public PictureTest {
 protected:
  /// Runs `use` on mutations of the seeds, each of which must itself be accepted. A `cost`
  /// divides the rounds.
  void fuzz(const std::vector<std::string>& seeds,
            const std::function<void(const std::string&)>& use, int cost = 1) {
    for (const std::string& seed : seeds) ASSERT_NO_THROW(use(seed)) << seed;
    const int rounds = setting("FRAMELANE_FUZZ_ROUNDS", 1000) / cost;
    int refused = 0;
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      std::string input = seeds[below(seeds.size())];
      for (size_t left = 1 + below(3); left > 0 && !input.empty(); --left) mutate(input, seeds);
      try {
        use(input);
      } catch (const Error& error) {
        ++refused;
        EXPECT_TRUE(error.fault() == Fault::input || error.fault() == Fault::argument)
            << error.what();
      }
      EXPECT_FALSE(HasFailure()) << "round " << round << ": " << testing::PrintToString(input);
    }
    // Either extreme would mean that the mutations miss the parser.
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, rounds);
  }

  void fuzz_files(const std::vector<std::string>& seeds) {
    fuzz(seeds, [&](const std::string& content) {
      const auto source = open(content, {.buffers = 1});
      EXPECT_LE(Layout::continuous(source->info().spec).bytes(), 64U << 20);
      for (size_t frames = 0; source->read({});) ASSERT_LT(++frames, content.size());
    });
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  void mutate(std::string& text, const std::vector<std::string>& seeds) {
    static const std::array<std::string, 14> tokens{
        "0", "-1", "32768",   "65536", "4294967297", "99999999999999999999", " ", "\n",
        "#", "%",  "{frame}", "\0\0"s, "\xff\x7f",   "\xff\xff\xff\xff"};
    const size_t at = below(text.size());
    const std::string& token = tokens[below(tokens.size())];
    const std::string& other = seeds[below(seeds.size())];
    switch (below(10)) {
      case 0: text.resize(at); break;
      case 1: text.replace(at, below(4), below(2) ? token : ""); break;
      case 2: text.insert(at, other, below(other.size()), below(16)); break;
      // The rest keep the length, without which a file of offsets is refused at once.
      case 3:
      case 4: text.replace(at, token.size(), token); break;
      case 5:
      case 6: text[at] = static_cast<char>(text[at] ^ 1 << below(8)); break;
      case 7: text[at] = static_cast<char>(text[at] + below(5) - 2); break;
      default: text[at] = static_cast<char>(random_());
    }
  }

  std::mt19937 random_{static_cast<unsigned>(setting("FRAMELANE_FUZZ_SEED", 1))};
};

TEST_F(Fuzz, Y4m) {
  fuzz_files({"YUV4MPEG2 W2 H2 F25:1 Ip A1:1 C420jpeg XCOLORRANGE=FULL\nFRAME\nabcdefFRAME\nghijkl",
              "YUV4MPEG2 W3 H1\nFRAME Xa\nabcdefgFRAME\nabcdefg"});
}

TEST_F(Fuzz, Pnm) {
  fuzz_files({"P5\n# note\n2 2\n255\nabcdP5 2 2 255 efgh", "P6 1 1 65535\r\nabcdef",
              "P2 2 2 1023 1 20 300 # note\n1000\n", "P3 1 1 9 1 2 3"});
}

#if FRAMELANE_HAS_FFMPEG
TEST_F(Fuzz, Png) {
  const std::string grey = png({2, 2}, 16, 0, "\0abcd\0efgh"s);
  fuzz_files({grey + grey, png({2, 1}, 4, 3, "\0\1"s, "abcdef"), png({1, 1}, 8, 6, "\0abcd"s)});
}
#endif

#if FRAMELANE_HAS_TIFF
TEST_F(Fuzz, Tiff) {
  const Page strips{.size = {3, 4}, .bits = 12, .segment = {3, 3}};
  fuzz_files({tiff({strips, strips}, true), tiff({{.size = {2, 2}, .channels = 3, .planar = true}}),
              tiff({{.size = {18, 2}, .bits = 2, .segment = {16, 16}, .tiled = true}})});
}
#endif

#if FRAMELANE_HAS_DNG
TEST_F(Fuzz, Dng) {
  const Fields levels{{50712, {word, {9, 99, 999}}},
                      {50713, {word, {1, 2}}},
                      {50714, {fraction, {1, 1, 5, 2}}},
                      {50716, {signed_fraction, {1, 1, -1, 1}}},
                      {50717, {word, {900}}},
                      {50829, {dword, {1, 1, 3, 4}}}};
  const Fields shot{
      {274, {word, {3}}},
      {50721, {signed_fraction, {1, 1, 0, 1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 1, 0, 1, 1, 1}}},
      {50728, {fraction, {1, 2, 1, 1, 2, 3}}},
      {51044, {signed_fraction, {25, 1}}}};
  fuzz_files({dng({.size = {4, 4}, .bits = 10, .fields = levels}, shot),
              dng({.size = {4, 4}, .bits = 12, .segment = {4, 2}, .jpeg_components = 2}, {}, true),
              dng({.size = {2, 2}, .channels = 3, .fields = {{262, {word, {34892}}}}})});
}
#endif

TEST_F(Fuzz, SequenceNames) {
  for (const char* name :
       {"a1.pgm", "a02.pgm", "a99999999999999999999.pgm", "%7", "18446744073709551615", "0"}) {
    scratch_.write(name, "P5 1 1 255 a");
  }
  fuzz({"a{frame}.pgm", "a%04d.pgm", "%%%d", "%d"}, [&](std::string name) {
    std::erase(name, '/');  // Stays in the folder.
    EXPECT_FALSE(samples_of(open_named(name)).empty());
  });
}

TEST_F(Fuzz, Addresses) {
  fuzz({"rtsp://me:se%2Fcret@[::1]:8554/a/b?c=d", "rtsp://camera.local/x", "udp://127.0.0.1:5000"},
       [](const std::string& url) {
         const Address address = parse_address(url);
         EXPECT_TRUE(address.port > 0 && address.port < 65536);
         // These go into a request's first line.
         EXPECT_EQ((address.shown() + address.query).find_first_of("\r\n "), std::string::npos);
       });
}

TEST_F(Fuzz, FormatNames) {
  fuzz(
      {"rggb10_shift6", "BayerRG12p", "SRGGB10_CSI2P", "pRAA", "gray16be", "Y8"},
      [](const std::string& name) {
        const PixelFormat& format = find_format(name);
        EXPECT_EQ(&find_format(format.name), &format);
      },
      5);
}

}  // namespace
}  // namespace fl
