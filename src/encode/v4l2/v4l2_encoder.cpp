#include "encode/v4l2/v4l2_encoder.hpp"

#include <algorithm>
#include <optional>

#include "encode/v4l2/dma_buf_inputs.hpp"
#include "encode/v4l2/jetson/plugin_driver.hpp"
#include "encode/v4l2/jetson/surfaces.hpp"
#include "encode/v4l2/kernel_driver.hpp"
#include "encode/v4l2/session.hpp"

namespace fl {
namespace {

using namespace v4l2;

using Opened = std::unique_ptr<Encoder>;

Opened open_jetson([[maybe_unused]] const EncoderConfig& config,
                   [[maybe_unused]] std::span<const std::string_view> nodes) {
  if constexpr (FRAMELANE_HAS_JETSON) {
    return open_session(config, jetson::open_plugin_driver(nodes, config),
                        jetson::allocate_surfaces);
  }
  fail(Fault::unavailable,
       "this build of framelane cannot use a Jetson's encoder; install "
       "nvidia-l4t-jetson-multimedia-api, and build it again");
}

Opened open_named(const EncoderConfig& config, std::string_view path) {
  if (path.empty()) fail(Fault::argument, "'v4l2:' needs a device, as in v4l2:/dev/video11");
  if (std::ranges::count(jetson::encoder_nodes, path) > 0) return open_jetson(config, {&path, 1});
  return open_session(config, open_kernel_driver(std::string(path), coding_for(config)),
                      allocate_dma_bufs);
}

/// It only queries the device, so a camera that is in use is not disturbed.
bool is_candidate(const std::string& path, const Coding& coding, std::string& remarks) try {
  return encodes(Device(path), coding);
} catch (const Error& error) {
  if (remarks.empty()) remarks = fmt::format(" ({})", error.what());
  return false;
}

}  // namespace

std::unique_ptr<Encoder> open_v4l2_encoder(const EncoderConfig& config) {
  const std::string_view choice = config.options.encoder;
  if (choice.starts_with(v4l2_prefix)) return open_named(config, choice.substr(v4l2_prefix.size()));
  if (jetson::has_plugin()) return open_jetson(config, jetson::encoder_nodes);

  const Coding coding = coding_for(config);
  std::string remarks;
  std::optional<Error> first_refusal;
  for (const std::string& path : device_paths()) {
    if (!is_candidate(path, coding, remarks)) continue;
    try {
      return open_named(config, path);
    } catch (const Error& refusal) {
      if (!first_refusal) first_refusal = refusal;
    }
  }
  if (first_refusal) throw Error(*first_refusal);
  throw NoV4l2Encoder(fmt::format("no /dev/video device encodes {}{}", coding.name, remarks));
}

}  // namespace fl
