#include "encode/v4l2/jetson/surfaces.hpp"

#include <nvbufsurface.h>

#include "develop/developer.hpp"
#include "encode/v4l2/fixture.hpp"
#include "pipeline/recorder.hpp"
#include "support/needs.hpp"
#include "support/simulated_gpu.hpp"

#if FRAMELANE_HAS_CUDA
#include "support/kernels.hpp"
#endif

namespace {

using namespace fl;

/// In place of CUDA's EGL interop, which needs a real EGLImage, this page-locks the double's
/// memory.
class LockedImage final : public Storage {
 public:
  LockedImage(plugin_double::Surface& surface, size_t chroma_pitch, Gpu& gpu)
      : Storage({Memory::device, &gpu}, planes(surface, chroma_pitch)), surface_(surface) {
    gpu.lock_pages(surface_.data, surface_.bytes);
    surface_.registered = true;
  }

  ~LockedImage() override {
    place().gpu->unlock_pages(surface_.data);
    surface_.registered = false;
  }

  static std::unique_ptr<Storage> share(void* image, const gl::Content& content, Gpu& gpu) {
    if (plugin_double::state().fails()) fail(Fault::gpu, "CUDA refuses the NvBufSurface");
    return std::make_unique<LockedImage>(*static_cast<plugin_double::Surface*>(image),
                                         content.chroma_pitch, gpu);
  }

 private:
  /// Like CUDA, it knows only the first plane's pitch.
  static Planes planes(const plugin_double::Surface& surface, size_t chroma_pitch) {
    Planes all = testing_support::planes_of(surface);
    all[1].pitch = chroma_pitch;
    return all;
  }

  plugin_double::Surface& surface_;
};

class JetsonSurfaces : public testing_support::PluginFixture {
 protected:
  JetsonSurfaces() {
    allocate = [](const v4l2::InputRequest& request) {
      return v4l2::jetson::allocate_shared_surfaces(request, LockedImage::share);
    };
  }
};

TEST_F(JetsonSurfaces, ARecorderChoosesTheBoardAndMapsEachSurfaceOnce) {
  Recorder recorder({config.image, {}},
                    {.rate = config.rate, .device = device_cpu, .outputs = {{.on_packet = keep}}});
  EXPECT_STREQ(recorder.branch(0).encoder_name(), "v4l2");
  for (int i = 0; i < 50; ++i) {
    recorder.push(reinterpret_cast<const uint8_t*>(pixels(i).data()), 0, {});
  }
  recorder.finish(Outcome::complete);
  expect_packets(50, {0});
  EXPECT_EQ(record.mappings_made, record.surfaces.size());
}

TEST_F(JetsonSurfaces, AutoSaysWhyABoardWithoutAnEncoderIsPassedOver) {
  NEED_FFMPEG();
  behaviour.node = "";
  EXPECT_STREQ(open_encoder(config)->name(), "software");
  EXPECT_NE(notices.find("v4l2: this Jetson offers no encoder"), std::string::npos) << notices;
}

TEST_F(JetsonSurfaces, CarryTheColourTags) {
  open();
  EXPECT_EQ(record.surface_format, NVBUF_COLOR_FORMAT_NV12_709);
  config.image.colour = {Matrix::bt601, Range::full};
  open();
  EXPECT_EQ(record.surface_format, NVBUF_COLOR_FORMAT_NV12_ER);
  config = {Codec::hevc, {&find_format("p010"), config.image.size}};
  open();
  EXPECT_EQ(record.surface_format, NVBUF_COLOR_FORMAT_NV12_10LE_709);
  send(1);
  encoder->flush(keep);
  expect_packets(1, {0});
}

TEST_F(JetsonSurfaces, EachStepCanFail) {
  const int on_cpu = fail_each_step_of_opening();
  EXPECT_GE(on_cpu, 40);
  testing_support::SimulatedGpu gpu;
  config.gpu = &gpu;
  behaviour = {};
  record = {};
  EXPECT_EQ(fail_each_step_of_opening(), on_cpu + 10);
}

TEST_F(JetsonSurfaces, AStreamWritesStraightIntoThem) {
  testing_support::SimulatedGpu gpu;
  config.gpu = &gpu;
  open();
  const Stream stream{&gpu, gpu.take_stream()};
  for (int i = 0; i < 25; ++i) {
    const Frame frame = encoder->inputs().acquire();
    std::string bytes = pixels(i);
    copy_image(image_of(bytes), Access(frame, Mode::write, stream).image(), stream);
    gpu.run(stream);
    encoder->encode(frame, {}, {}, keep);
  }
  encoder->flush(keep);
  expect_packets(25, {0});
  EXPECT_EQ(record.mappings_made, record.surfaces.size());
  expect_tidy();
}

#if FRAMELANE_HAS_CUDA
TEST_F(JetsonSurfaces, TheDevelopKernelHasFinishedBeforeAFrameIsQueued) {
  NEED_GPU();
  config.gpu = &open_gpu(0);
  open();
  {
    const testing_support::CudaStream stream;
    Developer developer({}, config.gpu);
    const Frame source = Frame::allocate(config.image, Place::host_for(config.gpu));
    for (int i = 0; i < 25; ++i) {
      std::string bytes = pixels(i);
      copy_image(image_of(bytes), Access(source, Mode::write).image());
      const Frame frame = encoder->inputs().acquire();
      testing_support::stall(stream, 2000);
      developer.develop(source, frame, cudaStream_t{stream});
      encoder->encode(frame, {}, {}, keep);
    }
  }
  encoder->flush(keep);
  expect_packets(25, {0});
  encoder.reset();
  accept_open_descriptors();
}
#endif

}  // namespace
