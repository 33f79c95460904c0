// Random calls, wrong ones among them, against a model of what the header promises.
// FRAMELANE_FUZZ_ROUNDS and FRAMELANE_FUZZ_SEED go further than CI does.

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <deque>
#include <map>

#include "stress/model.hpp"
#include "stress/resources.hpp"
#include "support/needs.hpp"
#include "support/scratch.hpp"

namespace stress {
namespace {

using testing_support::setting;

/// The parameter is the device.
class Random : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() == FL_DEVICE_CPU) return;
    NEED_GPU();
  }

  /// Each round has a seed of its own, so that it can be repeated alone. A `cost` divides them.
  template <class Round>
  void for_each_seed(int cost, Round round) {
    const int first = setting("FRAMELANE_FUZZ_SEED", 1);
    const int rounds = std::max(setting("FRAMELANE_FUZZ_ROUNDS", 1000) / cost, 1);
    const int64_t buffers = Holdings::now().buffers;
    for (int seed = first; seed < first + rounds; ++seed) {
      Dice dice(seed, GetParam() != FL_DEVICE_CPU);
      EXPECT_NO_THROW(round(dice));
      must(fl_wait_for_releases());
      EXPECT_EQ(Holdings::now().buffers, buffers);
      EXPECT_EQ(Arena::alive, 0);
      ASSERT_FALSE(HasFailure()) << "repeat it with FRAMELANE_FUZZ_SEED=" << seed;
    }
  }
};

/// Whether the status is the one that the model predicts, and a success.
bool is(fl_status wanted, fl_status status) {
  EXPECT_EQ(status, wanted) << fl_last_error();
  return status == FL_OK && wanted == FL_OK;
}

/// Frames, regions, accesses, pools and read-backs, made, used and released in any order.
class FrameGame {
 public:
  explicit FrameGame(Dice& dice) : dice_(dice) {}

  void move() {
    using G = FrameGame;
    constexpr std::array moves{&G::create, &G::region,  &G::region,  &G::release, &G::release,
                               &G::open,   &G::close,   &G::close,   &G::copy,    &G::copy,
                               &G::stamp,  &G::acquire, &G::receive, &G::submit,  &G::start_anew};
    views_.empty() ? create() : (this->*dice_.pick(moves))();
    if (views_.empty()) return;
    const View& view = dice_.pick(views_);
    if (view.store->writers == 0) view.expect_as_modelled();
  }

 private:
  struct OpenAccess {
    std::shared_ptr<Store> store;
    int* count;
    Owned<fl_access> handle;
  };
  struct Lender {
    Shape shape{};
    int count = 0;
    std::vector<std::weak_ptr<Store>> out{};

    bool has_one_left() {
      std::erase_if(out, [](const auto& store) { return store.expired(); });
      return std::ssize(out) < count;
    }
  };

  void create() {
    // Few shapes, so that copies often fit.
    const Shape shape =
        views_.empty() || dice_.one_in(3) ? dice_.shape() : dice_.pick(views_).shape;
    fl_frame_spec spec = shape.spec();
    fl_frame* refused = nullptr;
    if (dice_.one_in(5)) {
      dice_.spoil(spec);
      is(FL_ERROR_ARGUMENT, fl_frame_create(&spec, &refused));
      EXPECT_EQ(refused, nullptr);
    } else {
      views_.push_back(dice_.frame(shape));
    }
  }

  void region() {
    const View& whole = dice_.pick(views_);
    const int x = dice_.edgy(whole.shape.width);
    const int y = dice_.edgy(whole.shape.height);
    const int width = dice_.edgy(whole.shape.width - std::clamp(x, 0, whole.shape.width));
    const int height = dice_.edgy(whole.shape.height - std::clamp(y, 0, whole.shape.height));
    fl_frame* part = nullptr;
    if (is(whole.shape.has_region(x, y, width, height) ? FL_OK : FL_ERROR_ARGUMENT,
           fl_frame_region(whole.frame.get(), x, y, width, height, &part))) {
      views_.push_back(whole.part(Owned<fl_frame>(part), x, y, width, height));
    }
  }

  void release() {
    std::swap(dice_.pick(views_), views_.back());
    views_.pop_back();
  }

  void open() {
    const View& view = dice_.pick(views_);
    Store& store = *view.store;
    const fl_access_mode mode = dice_.between(0, 4);
    const bool conflicts = store.writers > 0 || (mode != FL_READ && store.readers > 0);
    const bool wrong = mode == 0 || mode == 4 || store.memory == FL_MEMORY_DEVICE;
    std::array<fl_plane, FL_MAX_PLANES> planes{};
    fl_access* access = nullptr;
    if (!is(wrong       ? FL_ERROR_ARGUMENT
            : conflicts ? FL_ERROR_DEADLOCK
                        : FL_OK,
            fl_access_begin(view.frame.get(), mode, FL_HOST, planes.data(), &access)))
      return;
    int& count = mode == FL_READ ? store.readers : store.writers;
    ++count;
    accesses_.push_back({view.store, &count, Owned<fl_access>(access)});
    if (mode == FL_READ) return;
    const Bytes fresh = dice_.bytes(view.shape.bytes());
    view.shape.scatter(fresh, planes);
    view.model(fresh);
  }

  void close() {
    if (accesses_.empty()) return;
    OpenAccess& access = dice_.pick(accesses_);
    --*access.count;
    is(FL_OK, fl_access_end(access.handle.release()));
    std::erase_if(accesses_, [](const OpenAccess& open) { return !open.handle; });
  }

  void copy() {
    const View& from = dice_.pick(views_);
    const View* to = &dice_.pick(views_);
    for (int i = 0; i < 4 && (to->shape != from.shape || to == &from); ++i)
      to = &dice_.pick(views_);
    const bool wrong = from.shape != to->shape || from.store == to->store;
    const bool conflicts = from.store->writers + to->store->writers + to->store->readers > 0;
    if (is(wrong       ? FL_ERROR_ARGUMENT
           : conflicts ? FL_ERROR_DEADLOCK
                       : FL_OK,
           fl_copy(from.frame.get(), to->frame.get(), dice_.stream()))) {
      to->model(from.modelled());
      to->store->sequence = from.store->sequence;
    }
  }

  void stamp() {
    const View& view = dice_.pick(views_);
    view.store->sequence = dice_.between(1, 1000);
    is(FL_OK, fl_frame_set_stamp(view.frame.get(), 0, view.store->sequence));
  }

  /// Frames that are still out outlive the old pool and the old ring.
  void start_anew() {
    if (pool_ && !dice_.one_in(3)) {
      finished_ = finished_ || (dice_.one_in(3) && is(FL_OK, fl_readback_finish(ring_.get())));
      return;
    }
    pooled_ = ringed_ = {dice_.pick(views_).shape, dice_.between(1, 3)};
    const fl_frame_spec spec = pooled_.shape.spec(dice_.memory());
    pool_ = made<fl_pool>(fl_pool_create, &spec, pooled_.count);
    ring_ = made<fl_readback>(fl_readback_create, &spec, ringed_.count);
    in_flight_.clear();
    finished_ = false;
  }

  /// A call that must succeed may have to wait for the GPU, and one that must not would wait in
  /// vain.
  static int limit_for(fl_status wanted) { return wanted == FL_ERROR_TIMEOUT ? 0 : 60'000; }

  void acquire() {
    const fl_status wanted = !pool_                   ? FL_ERROR_ARGUMENT
                             : pooled_.has_one_left() ? FL_OK
                                                      : FL_ERROR_TIMEOUT;
    fl_frame* frame = nullptr;
    if (!is(wanted, fl_pool_acquire(pool_.get(), limit_for(wanted), &frame))) return;
    views_.push_back(dice_.painted(Owned<fl_frame>(frame), pooled_.shape));
    pooled_.out.push_back(views_.back().store);
  }

  void submit() {
    const View* view = &dice_.pick(views_);
    for (int i = 0; i < 4 && view->shape != ringed_.shape; ++i) view = &dice_.pick(views_);
    const fl_status wanted = !ring_ || finished_            ? FL_ERROR_ARGUMENT
                             : !ringed_.has_one_left()      ? FL_ERROR_TIMEOUT
                             : view->shape != ringed_.shape ? FL_ERROR_ARGUMENT
                             : view->store->writers > 0     ? FL_ERROR_DEADLOCK
                                                            : FL_OK;
    if (!is(wanted, fl_readback_submit(ring_.get(), view->frame.get(), limit_for(wanted)))) return;
    in_flight_.push_back(View::whole(nullptr, view->shape, view->modelled()));
    in_flight_.back().store->sequence = view->store->sequence;
    ringed_.out.push_back(in_flight_.back().store);
  }

  void receive() {
    const fl_status wanted = !ring_                ? FL_ERROR_ARGUMENT
                             : !in_flight_.empty() ? FL_OK
                             : finished_           ? FL_END
                                                   : FL_ERROR_TIMEOUT;
    fl_frame* frame = nullptr;
    if (!is(wanted, fl_readback_receive(ring_.get(), limit_for(wanted), &frame))) return;
    views_.push_back(std::move(in_flight_.front()));
    in_flight_.pop_front();
    views_.back().frame.reset(frame);
    views_.back().expect_as_modelled();
  }

  Dice& dice_;
  std::vector<View> views_;
  std::vector<OpenAccess> accesses_;
  Owned<fl_pool> pool_;
  Lender pooled_;
  Owned<fl_readback> ring_;
  Lender ringed_;
  std::deque<View> in_flight_;
  bool finished_ = false;
};

TEST_P(Random, CallsOnFramesDoWhatTheModelSays) {
  for_each_seed(5, [](Dice& dice) {
    FrameGame game(dice);
    for (int i = 0; i < 150 && !HasFailure(); ++i) game.move();
  });
}

fl_develop_options any_options(Dice& dice, const Shape& source) {
  auto options = filled<fl_develop_options>(fl_develop_options_init);
  options.demosaic = dice.between(FL_DEMOSAIC_BILINEAR, FL_DEMOSAIC_BEST);
  if (dice.one_in(2)) return options;  // These have code of their own.
  options.gamma = dice.between(FL_GAMMA_NONE, FL_GAMMA_BT709);
  options.flip = dice.between(FL_FLIP_NONE, FL_FLIP_BOTH);
  options.wb[0] = 1.5F;
  options.crop_width = dice.between(2, source.width);
  options.crop_height = dice.between(2, source.height);
  options.crop_x = dice.between(0, source.width - options.crop_width);
  options.crop_y = dice.between(0, source.height - options.crop_height);
  return options;
}

/// A frame of that shape, in the middle of a larger one.
View inside_another(Dice& dice, const Shape& shape, std::vector<View>& surroundings) {
  const int x = 4 * dice.between(0, 3);
  const int y = 2 * dice.between(0, 2);
  const bool can_go_on = shape.width % 4 == 0 && shape.height % 2 == 0;
  const int more = can_go_on ? dice.between(0, 5) : 0;
  const View& whole = surroundings.emplace_back(
      dice.frame({shape.format, x + shape.width + more, y + shape.height + more}));
  return whole.part(
      made<fl_frame>(fl_frame_region, whole.frame.get(), x, y, shape.width, shape.height), x, y,
      shape.width, shape.height);
}

TEST_P(Random, DevelopingDependsOnThePixelsAlone) {
  constexpr std::array sources{"bggr8", "rggb8", "grbg12", "gbrg10_mipi", "rggb12_pfnc",
                               "gray8", "bgra",  "rgb",    "nv12",        "i420"};
  constexpr std::array targets{"rgb", "bgra", "nv12", "i420", "gray8", "rgb_planar"};
  for_each_seed(2, [&](Dice& dice) {
    const Shape from{dice.pick(sources), dice.between(4, dice.one_in(8) ? 600 : 70),
                     dice.between(4, 20)};
    fl_develop_options options = any_options(dice, from);
    Shape to{dice.pick(targets), options.crop_width > 0 ? options.crop_width : from.width,
             options.crop_width > 0 ? options.crop_height : from.height};
    if (to.info().subsampled) to = {to.format, to.width & ~1, to.height & ~1};
    SCOPED_TRACE(fmt::format("{}x{} {} to {}", from.width, from.height, from.format, to.format));

    std::vector<View> surroundings;
    const View source = inside_another(dice, from, surroundings);
    const View target = inside_another(dice, to, surroundings);
    const View tight_source = View::tight(from, source.modelled());
    const View tight_target = View::tight(to, Bytes(to.bytes()));
    const auto developer = made<fl_developer>(fl_developer_create, GetParam(), &options);
    must(fl_develop(developer.get(), tight_source.frame.get(), tight_target.frame.get(), FL_HOST));
    options.threads = dice.between(1, 3);
    must(fl_developer_set_options(developer.get(), &options));
    must(fl_develop(developer.get(), source.frame.get(), target.frame.get(), dice.stream()));

    // A GPU has other kernels for some alignments, and they may round the other way.
    const int tolerance = GetParam() == FL_DEVICE_CPU ? 0 : 1;
    const Bytes developed = target.actual();
    EXPECT_TRUE(std::ranges::equal(developed, tight_target.actual(),
                                   [&](int a, int b) { return std::abs(a - b) <= tolerance; }));
    target.model(developed);
    for (const View& whole : surroundings) whole.expect_as_modelled();
  });
}

/// NV12 in and NV12 out, so the file must hold the very bytes of the pushes that succeeded.
class RecorderGame {
 public:
  RecorderGame(Dice& dice, int device)
      : dice_(dice), shape_{"nv12", 2 * dice.between(1, 20), 2 * dice.between(1, 8)} {
    Recipe recipe(device);
    recipe.options.encode = nullptr;
    const fl_frame_spec spec = shape_.spec();
    const std::string path = folder_.write("a.nv12", "old");
    recorder_ = made<fl_recorder>(fl_recorder_open, path.c_str(), &spec, &recipe.options);
  }

  void move() {
    using G = RecorderGame;
    constexpr std::array moves{&G::push_pointer, &G::push_frame, &G::push_lent, &G::adjust};
    dice_.one_in(25) ? end() : (this->*dice_.pick(moves))();
    const auto stats = filled<fl_recorder_stats>(fl_recorder_get_stats, recorder_.get());
    EXPECT_EQ(stats.frames_in * shape_.bytes(), pushed_.size());
    EXPECT_TRUE(state_ == State::open || stats.frames_out == stats.frames_in);
  }

  void expect_its_files() {
    recorder_.reset();
    std::map<std::string, std::string> wanted{{"a.nv12", "old"}};
    if (state_ == State::finished && !pushed_.empty()) wanted["a.nv12"] = pushed_;
    if (state_ != State::finished && !pushed_.empty()) wanted["a.partial.nv12"] = pushed_;
    EXPECT_EQ(folder_.names().size(), wanted.size());
    for (const auto& [name, content] : wanted) EXPECT_TRUE(folder_.read(name) == content) << name;
  }

 private:
  enum class State { open, finished, abandoned };

  /// `push` takes the timestamp.
  template <class Push>
  void offer(const Bytes& pixels, bool wrong, Push push) {
    constexpr int64_t second = 1'000'000'000;
    constexpr int64_t longest_gap = 3600 * second;
    const int64_t step = dice_.pick(
        std::array<int64_t, 8>{-second, 0, 1, 1, second, second, longest_gap, longest_gap + 1});
    if (is(wrong || state_ != State::open ? FL_ERROR_ARGUMENT : FL_OK, push(timestamp_ + step))) {
      timestamp_ += step;
      pushed_.append(pixels.begin(), pixels.end());
    }
  }

  void offer(const View& view) {
    offer(view.modelled(), view.shape != shape_, [&](int64_t timestamp) {
      must(fl_frame_set_stamp(view.frame.get(), timestamp, 0));
      return fl_recorder_push_frame(recorder_.get(), view.frame.get());
    });
    dice_.paint(view);  // The recorder must have read it first.
  }

  void push_pointer() {
    const Bytes pixels = dice_.bytes(shape_.bytes());
    const size_t width = shape_.width;
    const size_t pitch = width + dice_.between(-1, 9);
    const size_t rows = pixels.size() / width;
    Bytes padded = dice_.bytes(pitch * (rows - 1) + width);
    for (size_t y = 0; y < rows; ++y) std::memcpy(&padded[y * pitch], &pixels[y * width], width);
    offer(pixels, pitch < width, [&](int64_t timestamp) {
      return fl_recorder_push(recorder_.get(), padded.data(), pitch, timestamp);
    });
  }

  void push_frame() {
    std::vector<View> surroundings;
    offer(dice_.one_in(2) ? inside_another(dice_, shape_, surroundings)
                          : dice_.frame(dice_.one_in(3) ? dice_.shape() : shape_));
  }

  void push_lent() {
    offer(dice_.painted(made<fl_frame>(fl_recorder_acquire, recorder_.get(), 60'000), shape_));
  }

  void adjust() {
    auto options = filled<fl_develop_options>(fl_develop_options_init);
    const bool wrong = dice_.one_in(2);
    options.crop_width = options.crop_height = wrong ? 100 : 0;
    is(wrong ? FL_ERROR_ARGUMENT : FL_OK,
       fl_recorder_set_develop_options(recorder_.get(), &options));
    is(FL_ERROR_ARGUMENT, fl_recorder_set_bitrate(recorder_.get(), 1'000'000));
    is(FL_OK, fl_recorder_request_key_frame(recorder_.get()));
  }

  void end() {
    const bool finishes = !dice_.one_in(3);
    is(finishes && state_ == State::abandoned ? FL_ERROR_ARGUMENT : FL_OK,
       (finishes ? fl_recorder_finish : fl_recorder_abandon)(recorder_.get()));
    if (state_ == State::open) state_ = finishes ? State::finished : State::abandoned;
  }

  Dice& dice_;
  Shape shape_;
  testing_support::Scratch folder_;
  Owned<fl_recorder> recorder_;
  State state_ = State::open;
  std::string pushed_;
  int64_t timestamp_ = 0;
};

TEST_P(Random, ARecordingHoldsJustThePushesThatSucceeded) {
  for_each_seed(10, [](Dice& dice) {
    RecorderGame game(dice, GetParam());
    for (int left = dice.between(0, 40); left > 0 && !HasFailure(); --left) game.move();
    game.expect_its_files();
  });
}

INSTANTIATE_TEST_SUITE_P(Stress, Random, testing::Values(FL_DEVICE_CPU, 0), device_name);

}  // namespace
}  // namespace stress
