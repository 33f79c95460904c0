#include <thread>

#include "api/support.hpp"

namespace {

using namespace framelane;

fl_frame_spec small_spec() {
  fl_frame_spec spec;
  fl_frame_spec_init(&spec, sizeof spec);
  spec.format = "gray8";
  spec.width = spec.height = 4;
  return spec;
}

TEST(Boundary, NullArgumentsGetAStatus) {
  const Frame real({.size = {4, 4}, .format = "gray8"});
  const fl_frame_spec spec = small_spec();
  fl_frame_spec out_spec;
  fl_frame* frame = real.get();
  fl_access* access = nullptr;
  fl_source* source = nullptr;
  fl_recorder* recorder = nullptr;
  std::array<fl_plane, FL_MAX_PLANES> planes{};
  const auto expect_null = [](const char* name, fl_status status) {
    EXPECT_STATUS(FL_ERROR_ARGUMENT, std::string("'") + name + "' is null", status);
  };
  expect_null("spec", fl_frame_create(nullptr, &frame));
  EXPECT_EQ(frame, nullptr);
  expect_null("frame", fl_frame_create(&spec, nullptr));
  expect_null("frame", fl_frame_get_spec(nullptr, &out_spec, sizeof out_spec));
  expect_null("frame", fl_frame_get_stamp(nullptr, nullptr, nullptr));
  expect_null("frame", fl_frame_set_stamp(nullptr, 0, 0));
  expect_null("frame", fl_access_begin(nullptr, FL_READ, FL_HOST, planes.data(), &access));
  expect_null("planes", fl_access_begin(real.get(), FL_READ, FL_HOST, nullptr, &access));
  expect_null("access", fl_access_end(nullptr));
  expect_null("target", fl_copy(real.get(), nullptr, FL_HOST));
  expect_null("pool", fl_pool_acquire(nullptr, 0, &frame));
  expect_null("developer", fl_develop(nullptr, real.get(), real.get(), FL_HOST));
  expect_null("name", fl_source_open(nullptr, nullptr, &source));
  expect_null("source", fl_source_read(nullptr, 0, &frame));
  EXPECT_STATUS(FL_ERROR_ARGUMENT, "needs a path",
                fl_recorder_open(nullptr, &spec, nullptr, &recorder));
  expect_null("recorder", fl_recorder_push_frame(nullptr, real.get()));
  expect_null("recorder", fl_recorder_finish(nullptr));
  fl_pin* pin = nullptr;
  expect_null("planes", fl_frame_wrap(&spec, nullptr, 1, nullptr, nullptr, &frame));
  expect_null("planes[].data", fl_frame_wrap(&spec, planes.data(), 1, nullptr, nullptr, &frame));
  expect_null("frame", fl_frame_region(nullptr, 0, 0, 1, 1, &frame));
  expect_null("frame", fl_frame_continuous(nullptr, FL_MEMORY_HOST, FL_HOST, &frame));
  expect_null("frame", fl_frame_wait(nullptr));
  expect_null("data", fl_pin_create(nullptr, 1, 0, &pin));
  expect_null("readback", fl_readback_submit(nullptr, real.get(), 0));
  expect_null("readback", fl_readback_receive(nullptr, 0, &frame));
  fl_pin_release(nullptr);
  fl_readback_release(nullptr);
  expect_null("fl_counters", fl_get_counters(nullptr, sizeof(fl_counters)));
  fl_frame_release(nullptr);
  fl_pool_release(nullptr);
  fl_developer_release(nullptr);
  fl_source_release(nullptr);
  fl_recorder_release(nullptr);
}

TEST(Boundary, AStructFromAnOlderHeaderGetsDefaultsForTheRest) {
  struct Older {
    size_t struct_size;
    const char* format;
    int32_t width, height;
  };
  const auto older = std::make_unique<Older>();  // On the heap, where a sanitizer sees its end.
  auto* const spec = reinterpret_cast<fl_frame_spec*>(older.get());
  ASSERT_EQ(fl_frame_spec_init(spec, sizeof(Older)), FL_OK);
  *older = {older->struct_size, "BayerBG8", 6, 4};
  fl_frame* handle = nullptr;
  ASSERT_EQ(fl_frame_create(spec, &handle), FL_OK);
  const Frame frame(handle);
  EXPECT_EQ(frame.read().pitch(), 16U);
  ASSERT_EQ(fl_frame_get_spec(handle, spec, sizeof(Older)), FL_OK);
  EXPECT_STREQ(older->format, "bggr8");
}

TEST(Boundary, AStructFromANewerHeaderWorksUntilItUsesANewField) {
  struct Newer {
    fl_develop_options known;
    int64_t novelty = -1;
  } newer{};
  ASSERT_EQ(fl_develop_options_init(&newer.known, sizeof newer), FL_OK);
  fl_developer* developer = nullptr;
  EXPECT_EQ(fl_developer_create(FL_DEVICE_CPU, &newer.known, &developer), FL_OK);
  fl_developer_release(developer);
  newer.novelty = 1;
  EXPECT_STATUS(FL_ERROR_UNAVAILABLE, "newer",
                fl_developer_create(FL_DEVICE_CPU, &newer.known, &developer));
}

TEST(Boundary, StraySizesAndValuesAreNamed) {
  fl_frame* frame = nullptr;
  fl_frame_spec spec = small_spec();
  for (const size_t size : {size_t{0}, sizeof(void*), sizeof spec - 1, SIZE_MAX}) {
    spec.struct_size = size;
    EXPECT_STATUS(FL_ERROR_ARGUMENT, "_init", fl_frame_create(&spec, &frame));
  }
  spec = small_spec();
  spec.memory = 17;
  EXPECT_STATUS(FL_ERROR_ARGUMENT, "17 is not a value of fl_memory",
                fl_frame_create(&spec, &frame));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "not 0", Pool({.size = {4, 4}, .format = "rgb"}, 0));
  EXPECT_ERROR(FL_ERROR_UNAVAILABLE, "GPU", Developer({}, 99));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "4x4 rgb into 4x4 bgr",
               copy(Frame({{4, 4}, "rgb"}), Frame({{4, 4}, "bgr"})));
}

TEST(Boundary, EachThreadHasItsOwnMessage) {
  fl_access_end(nullptr);
  std::thread([] { fl_recorder_finish(nullptr); }).join();
  EXPECT_STREQ(fl_last_error(), "the argument 'access' is null");
}

}  // namespace
