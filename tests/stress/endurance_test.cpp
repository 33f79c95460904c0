// Long runs and many threads leave nothing behind.

#include "stress/endurance.hpp"

#include <fmt/format.h>

#include <functional>
#include <future>

namespace stress {
namespace {

using testing_support::endurance_frames;

TEST_P(Endurance, ALiveRecordingHoldsNoMoreAtItsEndThanAtItsStart) {
  constexpr int64_t warm_up = 2000;
  constexpr int64_t gop = 200;
  constexpr int64_t mebibyte = 1 << 20;
  const int64_t frames = endurance_frames();
  const auto [width, height] = on_gpu() ? std::pair(320, 240) : std::pair(64, 48);
  Recording recording(folder.path("a.mp4"), width, height, GetParam(), true);
  const auto sample = [&] {
    recording.drain();
    return std::tuple(Holdings::now(), filled<fl_counters>(fl_get_counters), malloc_bytes(),
                      resident_bytes(), on_gpu() ? gpu_bytes() : 0);
  };
  recording.push(warm_up);
  const auto [held, counted, heap, resident, gpu] = sample();
  recording.push(frames);
  const auto [held_now, counted_now, heap_now, resident_now, gpu_now] = sample();
  const fl_recorder_stats stats = recording.finish();

  // The seek index takes 16 bytes a key frame, in a vector that doubles, until it has 32,768.
  const int64_t index = 32 * std::min<int64_t>(recording.key_frames(), 16'384);
  EXPECT_LE(held_now.new_bytes,
            held.new_bytes + index + mebibyte / 32);  // A fragment may be larger.
  EXPECT_LE(heap_now, heap + index + mebibyte / 4);
  if (!sanitized()) {  // Sanitizers keep what is freed.
    EXPECT_LE(resident_now, resident + index + 4 * mebibyte);
  }
  EXPECT_LE(gpu_now, gpu + 2 * mebibyte);
  // A buffer makes an event when reads on two streams first overlap.
  EXPECT_LE(held_now.cuda_objects, held.cuda_objects + 32);
  EXPECT_EQ(held_now.descriptors, held.descriptors);
  EXPECT_EQ(held_now.threads, held.threads);
  EXPECT_EQ(counted_now.allocations, counted.allocations);
  EXPECT_EQ(counted_now.registrations, counted.registrations);
  fmt::print("{} frames at {:.0f} a second added {} bytes of heap, {} resident and {} on the GPU\n",
             frames, stats.fps, heap_now - heap, resident_now - resident, gpu_now - gpu);
  expect_to_play(folder.path("a.mp4"), warm_up + frames, warm_up + frames - 2 * gop);
}

TEST_P(Endurance, ManyThreadsOpenAndCloseAtOnce) {
  constexpr int threads = 8;
  const int rounds = std::clamp(endurance_frames() / 10, 100, 1000) / threads;
  const auto name_of = [&](int thread) {
    return folder.path(fmt::format("{}.{}", thread, thread % 4 < 2 ? "mp4" : "mkv"));
  };
  const auto open_and_close = [&](int thread, int count) {
    for (int round = count - 1; round >= 0; --round) {
      std::filesystem::remove(name_of(thread));
      Recording recording(name_of(thread), 32, 32, GetParam(), thread % 2 == 1);
      recording.push((round + 2) % 4);
      if (round % 3 == 0) recording.finish();
    }
  };
  expect_no_leak([&](bool first) {
    std::array<std::future<void>, threads> done;
    for (int i = 0; i < threads; ++i) {
      done.at(i) = std::async(std::launch::async, open_and_close, i, first ? 1 : rounds);
    }
    for (std::future<void>& one : done) one.get();
  });
  for (int i = 0; i < threads; ++i) expect_to_play(name_of(i), 2);
}

void on_new_thread(const std::function<void()>& step) {
  std::async(std::launch::async, step).get();
}

template <class Function, class... Args>
void call(Function function, Args... args) {
  on_new_thread([&] { must(function(args...)); });
}

template <class Handle>
void anew(void (*function)(Handle*), Handle* handle) {
  on_new_thread([&] { function(handle); });
}

/// It leaves out OpenGL's, which need their context's thread, and those that only fill a struct.
TEST_P(Endurance, EachCallMayComeFromANewThread) {
  Bytes pixels(size_t{32} * 32, level_of(0));
  const fl_plane plane{pixels.data(), 0};
  const fl_frame_spec ours = spec_of("bggr8", 32, 32, FL_MEMORY_AUTO);
  const fl_frame_spec raw = spec_of("bggr8", 32, 32, on_gpu() ? FL_MEMORY_DEVICE : FL_MEMORY_HOST);
  const std::string input = folder.write("a.raw", std::string(pixels.size(), level_of(2)));
  const std::string output = folder.path("a.mp4");
  auto reading = filled<fl_source_options>(fl_source_options_init);
  reading.format = raw.format;
  reading.width = reading.height = 32;
  reading.device = GetParam();
  Recipe recipe(GetParam());
  recipe.encode.bitrate = 1'000'000;

  expect_no_leak([&](bool /*first*/) {
    fl_pin* pin = nullptr;
    fl_pool* pool = nullptr;
    fl_readback* ring = nullptr;
    fl_developer* developer = nullptr;
    fl_source* source = nullptr;
    fl_recorder* recorder = nullptr;
    fl_access* access = nullptr;
    std::array<fl_frame*, 8> frames{};
    auto& [wrapped, created, pooled, part, packed, received, lent, read] = frames;
    std::array<fl_plane, FL_MAX_PLANES> planes{};

    std::ranges::fill(pixels, level_of(0));
    if (on_gpu()) call(fl_pin_create, pixels.data(), pixels.size(), 0, &pin);
    call(fl_frame_wrap, &ours, &plane, 1, nullptr, nullptr, &wrapped);
    call(fl_frame_create, &raw, &created);
    call(fl_pool_create, &raw, 1, &pool);
    call(fl_pool_acquire, pool, FL_FOREVER, &pooled);
    call(fl_copy, wrapped, created, nullptr);
    call(fl_access_begin, created, FL_READ, on_gpu() ? nullptr : FL_HOST, planes.data(), &access);
    call(fl_access_end, access);
    call(fl_copy, created, pooled, FL_HOST);
    call(fl_frame_wait, wrapped);
    call(fl_frame_region, pooled, 0, 0, 32, 32, &part);
    call(fl_frame_continuous, part, FL_MEMORY_HOST, FL_HOST, &packed);
    call(fl_readback_create, &raw, 1, &ring);
    call(fl_readback_submit, ring, packed, FL_FOREVER);
    call(fl_readback_finish, ring);
    call(fl_readback_receive, ring, FL_FOREVER, &received);
    call(fl_recorder_open, output.c_str(), &raw, &recipe.options, &recorder);
    call(fl_recorder_acquire, recorder, FL_FOREVER, &lent);
    call(fl_developer_create, GetParam(), nullptr, &developer);
    call(fl_developer_set_options, developer, nullptr);
    call(fl_develop, developer, received, lent, nullptr);
    call(fl_recorder_push_frame, recorder, lent);
    call(fl_recorder_request_key_frame, recorder);
    call(fl_recorder_set_bitrate, recorder, 2'000'000);
    call(fl_recorder_set_develop_options, recorder, nullptr);
    std::ranges::fill(pixels, level_of(1));
    call(fl_recorder_push, recorder, pixels.data(), 0, FL_NO_TIMESTAMP);
    call(fl_source_open, input.c_str(), &reading, &source);
    call(fl_source_read, source, FL_FOREVER, &read);
    call(fl_recorder_push_frame, recorder, read);
    call(fl_recorder_finish, recorder);
    call(fl_recorder_abandon, recorder);
    anew(fl_source_stop, source);
    anew(fl_source_release, source);
    anew(fl_recorder_release, recorder);
    anew(fl_developer_release, developer);
    anew(fl_readback_release, ring);
    anew(fl_pool_release, pool);
    anew(fl_pin_release, pin);
    for (fl_frame* frame : frames) anew(fl_frame_release, frame);
    call(fl_wait_for_releases);
    expect_to_play(output, 3);
  });
}

INSTANTIATE_TEST_SUITE_P(Stress, Endurance, testing::Values(FL_DEVICE_CPU, 0), device_name);

}  // namespace
}  // namespace stress
