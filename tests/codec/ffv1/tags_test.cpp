#include "codec/ffv1/tags.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/error.hpp"

namespace fl::ffv1 {
namespace {

TEST(Ffv1Tags, DefaultsAreLeftOut) {
  EXPECT_EQ(tags_of({&find_format("BayerRG12p")}),
            (NamedTexts{{"FRAMELANE_VERSION", "1"}, {"FRAMELANE_FORMAT", "rggb12_pfnc"}}));
  EXPECT_FALSE(read_tags({{"ENCODER", "another"}}));
}

TEST(Ffv1Tags, EveryOptionComesBackExactly) {
  const Look look{.black = 12.5F,
                  .white = 1e6F / 3,
                  .gains = {1.7686F, 1, 1 / 3.0F},
                  .automatic = {true, true, true},
                  .colour_matrix = {1.5F, -0.25F, -0.25F, 0, 1, 0, 1e-9F, 0, 1},
                  .gamma = Gamma::bt709,
                  .crop = {{1, 2}, {30, 40}},
                  .flip_x = true,
                  .flip_y = true};
  const NamedTexts tags = tags_of({&find_format("grbg10"), look, Demosaic::best});
  for (const NamedText& tag : NamedTexts{{"FRAMELANE_BLACK", "12.5"},
                                         {"FRAMELANE_GAMMA", "bt709"},
                                         {"FRAMELANE_DEMOSAIC", "best"},
                                         {"FRAMELANE_CROP", "1,2,30,40"}}) {
    EXPECT_EQ(std::ranges::count(tags, tag), 1) << tag.name;
  }
  const Tagged read = read_tags(tags).value();
  EXPECT_EQ(read.format->name, "grbg10");
  EXPECT_EQ(read.look, look);
  EXPECT_EQ(read.demosaic, Demosaic::best);
}

TEST(Ffv1Tags, AWrongOneIsNamed) {
  for (const NamedText& wrong : NamedTexts{{"FRAMELANE_VERSION", "2"},
                                           {"FRAMELANE_FORMAT", "xtrans"},
                                           {"FRAMELANE_BLACK", "nan"},
                                           {"FRAMELANE_WB", "1,2"},
                                           {"FRAMELANE_WB", "1,2,3,4"},
                                           {"FRAMELANE_GAMMA", "log"}}) {
    NamedTexts tags = tags_of({&find_format("gray8")});
    tags.insert(tags.begin(), wrong);
    try {
      read_tags(tags);
      ADD_FAILURE() << wrong.name;
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find("'" + wrong.value + "'"), std::string::npos);
    }
  }
}

}  // namespace
}  // namespace fl::ffv1
