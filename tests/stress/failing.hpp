#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "stress/handles.hpp"
#include "stress/resources.hpp"
#include "support/needs.hpp"

/// Runs a job again and again, and each time fails another of its calls to the outside.
namespace stress::failures {

constexpr int side = 32;
constexpr size_t area = size_t{side} * side;
constexpr int frames = 4;

constexpr uint8_t level_of(int frame) {
  return 40 * (frame + 1);
}

/// Ends a job whose service stays down.
struct GiveUp {};

/// Makes a job's calls, and holds each failure against the plan.
class Caller {
 public:
  explicit Caller(const Plan& plan) : plan_(plan) {}

  bool failed() const { return failed_; }

  template <class Function, class... Args>
  fl_status call(Function function, Args... args) {
    const fl_status status = (Exposure(), function(args...));
    if (status < 0) judge(status, fl_last_error());
    return status;
  }

  /// A call that failed has done no harm, so it can be repeated.
  template <class Function, class... Args>
  void insist(Function function, Args... args) {
    if (call(function, args...) >= 0 || call(function, args...) >= 0) return;
    EXPECT_TRUE(plan_.lasting) << "it failed a second time: " << fl_last_error();
    throw GiveUp();
  }

  template <class Handle, class Function, class... Args>
  Owned<Handle> make(Function function, Args... args) {
    Handle* handle = nullptr;
    insist(function, args..., &handle);
    return Owned<Handle>(handle);
  }

  /// Whether every byte of a one-plane frame's rows is `level`.
  bool is_flat(fl_frame* frame, size_t row_bytes, uint8_t level) {
    const auto on_host = make<fl_frame>(fl_frame_continuous, frame, FL_MEMORY_HOST, FL_HOST);
    std::array<fl_plane, FL_MAX_PLANES> planes{};
    const auto access =
        make<fl_access>(fl_access_begin, on_host.get(), FL_READ, FL_HOST, planes.data());
    return std::memcmp(planes[0].data, Bytes(row_bytes * side, level).data(), row_bytes * side) ==
           0;
  }

  Owned<fl_frame> flat_mosaic(uint8_t level, fl_memory memory) {
    const fl_frame_spec spec = spec_of("bggr8", side, side);
    const auto frame = make<fl_frame>(fl_frame_create, &spec);
    std::array<fl_plane, FL_MAX_PLANES> planes{};
    auto access = make<fl_access>(fl_access_begin, frame.get(), FL_WRITE, FL_HOST, planes.data());
    std::memset(planes[0].data, level, area);
    access.reset();
    return make<fl_frame>(fl_frame_continuous, frame.get(), memory, FL_HOST);
  }

 private:
  void judge(fl_status status, std::string_view message) {
    failed_ = true;
    const auto is = [&](fl_status wanted, std::string_view words) {
      return status == wanted && message.find(words) != message.npos;
    };
    const std::array fits{
        is(FL_ERROR_MEMORY, "memory"), is(FL_ERROR_MEMORY, "thread"),
        is(FL_ERROR_IO, "No space left") || is(FL_ERROR_INPUT, "No space left"),
        is(FL_ERROR_GPU, "CUDA could not") || is(FL_ERROR_MEMORY, "CUDA could not")};
    EXPECT_TRUE(Sabotage::victim() && fits.at(static_cast<size_t>(plan_.service)))
        << "status " << status << ": " << message;
  }

  Plan plan_;
  bool failed_ = false;
};

struct Setting {
  int device;
  Service service;
  bool lasting;
};

/// If making a member of an aggregate throws, GCC 11 does not destroy those before it (bug 66139).
#if defined(__clang__) || __GNUC__ >= 12
inline constexpr bool leaks_parts_of_aggregates = false;
#else
inline constexpr bool leaks_parts_of_aggregates = true;
#endif

class Failing : public testing::TestWithParam<Setting> {
 protected:
  using Job = std::function<void(Caller&)>;

  void SetUp() override {
    if (!on_gpu()) return;
    NEED_GPU();
    start_gpu();
  }

  static int device() { return GetParam().device; }
  static bool on_gpu() { return device() != FL_DEVICE_CPU; }
  static fl_memory work_memory() { return on_gpu() ? FL_MEMORY_DEVICE : FL_MEMORY_HOST; }
  /// The default stream leaves GPU work in flight when a call returns.
  static fl_stream stream() { return on_gpu() ? nullptr : FL_HOST; }

  /// Fails each call of each thread in turn. The job must not need the services that it `lacks`,
  /// and must need the others.
  static void sweep(const Job& job, std::initializer_list<Service> lacks = {}) {
    Plan plan{GetParam().service, GetParam().lasting, Exposure::spared};
    run(job, plan);  // What the first use makes for good is no leak.
    const int last_thread = Sabotage::threads_started();
    int failures = 0;
    for (plan.thread = 0; plan.thread <= last_thread; ++plan.thread) {
      for (plan.call = 0; !HasFailure(); ++plan.call, ++failures) {
        const Holdings before = Holdings::now();
        run(job, plan);
        const bool excused = leaks_parts_of_aggregates && plan.service == Service::memory;
        const Holdings after = HasFailure() || excused ? before : Holdings::settled(before);
        EXPECT_EQ(after, before);
        const char* const victim = Sabotage::victim();
        ASSERT_FALSE(HasFailure()) << "when call " << plan.call << " of thread " << plan.thread
                                   << " failed: " << (victim ? victim : "none");
        if (!victim) break;
      }
    }
    EXPECT_EQ(failures == 0, std::ranges::count(lacks, plan.service) > 0) << failures;
    RecordProperty("failed_calls", failures);
  }

 private:
  static void run(const Job& job, const Plan& plan) {
    try {
      const Sabotage sabotage(plan);
      Caller caller(plan);
      job(caller);
    } catch (const GiveUp&) {
      // What counts now is that everything was given back.
    }
    must(fl_wait_for_releases());
    if (on_gpu()) destroy_gpu_spares();
  }
};

inline std::vector<Setting> settings() {
  std::vector<Setting> all;
  for (const int device : {int{FL_DEVICE_CPU}, 0}) {
    for (const Service service :
         {Service::memory, Service::threads, Service::files, Service::cuda}) {
      if (device == FL_DEVICE_CPU && service == Service::cuda) continue;
      all.insert(all.end(), {{device, service, false}, {device, service, true}});
    }
  }
  return all;
}

inline std::string name_of(const testing::TestParamInfo<Setting>& test) {
  constexpr std::array services{"Memory", "Threads", "Files", "Cuda"};
  const auto [device, service, lasting] = test.param;
  return fmt::format("{}{}{}", services.at(static_cast<size_t>(service)),
                     lasting ? "ForGood" : "Once", device == FL_DEVICE_CPU ? "Cpu" : "Gpu");
}

}  // namespace stress::failures
