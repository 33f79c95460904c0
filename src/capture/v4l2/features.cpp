#include "capture/v4l2/features.hpp"

#include <algorithm>
#include <cerrno>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "capture/v4l2/controls.hpp"

namespace fl::v4l2 {
namespace {

struct ListedControl {
  v4l2_query_ext_ctrl about;
  std::string name;
  Feature::Type type;
  std::string category;
};

/// "Exposure Time, Absolute" becomes "exposure_time_absolute".
std::string variable_name(std::string_view title) {
  std::string name;
  bool parted = false;
  for (const char letter : lower_case(title)) {
    const bool kept = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
    if (kept && parted && !name.empty()) name += '_';
    if (kept) name += letter;
    parted = !kept;
  }
  return name;
}

std::optional<Feature::Type> type_of(const v4l2_query_ext_ctrl& about) {
  if (about.nr_of_dims > 0 || (about.flags & V4L2_CTRL_FLAG_DISABLED) != 0) return std::nullopt;
  switch (about.type) {
    case V4L2_CTRL_TYPE_INTEGER:
    case V4L2_CTRL_TYPE_INTEGER64:
    case V4L2_CTRL_TYPE_BITMASK: return Feature::Type::integer;
    case V4L2_CTRL_TYPE_BOOLEAN: return Feature::Type::boolean;
    case V4L2_CTRL_TYPE_MENU:
    case V4L2_CTRL_TYPE_INTEGER_MENU: return Feature::Type::enumeration;
    case V4L2_CTRL_TYPE_STRING: return Feature::Type::string;
    case V4L2_CTRL_TYPE_BUTTON: return Feature::Type::command;
    default: return std::nullopt;
  }
}

std::vector<ListedControl> all_controls(const Device& device) {
  constexpr uint32_t next = V4L2_CTRL_FLAG_NEXT_CTRL | V4L2_CTRL_FLAG_NEXT_COMPOUND;
  std::vector<ListedControl> all;
  std::string category;
  for (uint32_t id = 0;;) {
    v4l2_query_ext_ctrl about{};
    about.id = id | next;
    const int error = device.attempt(VIDIOC_QUERY_EXT_CTRL, &about);
    if (error == ENODEV) device.refuse("list its controls", error);
    if (error != 0 || about.id <= id) return all;
    id = about.id;
    if (about.type == V4L2_CTRL_TYPE_CTRL_CLASS) category = text_of(about.name);
    if (const std::optional<Feature::Type> type = type_of(about)) {
      all.push_back({about, variable_name(text_of(about.name)), *type, category});
    }
  }
}

std::optional<ListedControl> control_named(const Device& device, const std::string& name) {
  const std::vector<ListedControl> all = all_controls(device);
  const auto found = std::ranges::find(all, variable_name(name), &ListedControl::name);
  return found != all.end() ? std::optional(*found) : std::nullopt;
}

/// By index. A driver may leave some out.
std::map<int64_t, std::string> menu_of(const Device& device, const ListedControl& control) {
  constexpr int64_t most_items = 1024;
  const v4l2_query_ext_ctrl& about = control.about;
  std::map<int64_t, std::string> items;
  for (int64_t i = about.minimum; i <= std::min<int64_t>(about.maximum, most_items); ++i) {
    v4l2_querymenu item{};
    item.id = about.id;
    item.index = i;
    if (device.attempt(VIDIOC_QUERYMENU, &item) != 0) continue;
    items[i] = about.type == V4L2_CTRL_TYPE_MENU ? text_of(item.name) : std::to_string(item.value);
  }
  return items;
}

/// Gets or sets one control. Returns 0, or errno.
int exchange_control(const Device& device, unsigned long request, const ListedControl& control,
                     v4l2_ext_control& entry) {
  entry.id = control.about.id;
  return device.exchange_control(request, entry);
}

std::string string_of(const Device& device, const ListedControl& control) {
  std::string text(control.about.elem_size, '\0');
  v4l2_ext_control entry{};
  entry.size = text.size();
  entry.string = text.data();
  if (exchange_control(device, VIDIOC_G_EXT_CTRLS, control, entry) != 0) return "";
  return text.substr(0, text.find('\0'));
}

Feature feature_of(const Device& device, const ListedControl& control) {
  const v4l2_query_ext_ctrl& about = control.about;
  // An inactive control accepts a value, but an automatic mode overrides it.
  constexpr uint32_t locked =
      V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_INACTIVE | V4L2_CTRL_FLAG_GRABBED;
  Feature feature{.name = control.name,
                  .type = control.type,
                  .unit = about.id == V4L2_CID_EXPOSURE_ABSOLUTE ? "100 us" : "",
                  .writable = (about.flags & locked) == 0,
                  .description = text_of(about.name),
                  .category = control.category};
  if (control.type == Feature::Type::command) return feature;
  if (control.type == Feature::Type::string) {
    feature.value = string_of(device, control);
    return feature;
  }
  const std::optional<int64_t> number = get(device, control.about);
  if (control.type == Feature::Type::boolean) {
    if (number) feature.value = *number != 0 ? "true" : "false";
  } else if (control.type == Feature::Type::enumeration) {
    for (const auto& [index, item] : menu_of(device, control)) {
      feature.choices.push_back(item);
      if (index == number) feature.value = item;
    }
  } else {
    if (number) feature.value = std::to_string(*number);
    const bool mask = about.type == V4L2_CTRL_TYPE_BITMASK;
    const int64_t most = mask ? about.maximum & UINT32_MAX : about.maximum;
    if (about.minimum != INT64_MIN) feature.minimum = static_cast<double>(about.minimum);
    if (most != INT64_MAX) feature.maximum = static_cast<double>(most);
    if (about.step > 0) feature.step = static_cast<double>(about.step);
  }
  return feature;
}

}  // namespace

std::vector<std::string> ControlMap::names() const {
  std::vector<std::string> all;
  for (const ListedControl& control : all_controls(device_)) all.push_back(control.name);
  return all;
}

std::optional<Feature> ControlMap::find(const std::string& name) const {
  const std::optional<ListedControl> control = control_named(device_, name);
  return control ? std::optional(feature_of(device_, *control)) : std::nullopt;
}

void ControlMap::write(const Feature& feature, const std::string& value) const {
  const std::string action = printable(fmt::format("set {} to '{}'", feature.name, value));
  const std::optional<ListedControl> control = control_named(device_, feature.name);
  if (!control) device_.refuse(action, EINVAL);

  int64_t number = parse_number<int64_t>(value).value_or(value == "true");
  if (feature.type == Feature::Type::enumeration) {
    for (const auto& [index, item] : menu_of(device_, *control)) {
      if (item == value) number = index;
    }
  }
  std::string text = value;
  v4l2_ext_control entry{};
  if (feature.type == Feature::Type::string) {
    entry.size = text.size() + 1;
    entry.string = text.data();
  } else if (control->about.type == V4L2_CTRL_TYPE_INTEGER64) {
    entry.value64 = number;
  } else {
    entry.value = static_cast<int32_t>(number);
  }
  const int error = exchange_control(device_, VIDIOC_S_EXT_CTRLS, *control, entry);
  if (error == EACCES) {
    fail(Fault::argument, "{} could not {}: another control locks it, and must be set first",
         camera(), action);
  }
  if (error != 0) device_.refuse(action, error == ERANGE ? EINVAL : error);
}

std::optional<std::string> ControlMap::choice_numbered(const Feature& feature,
                                                       int64_t number) const {
  const std::optional<ListedControl> control = control_named(device_, feature.name);
  if (!control) return std::nullopt;
  const std::map<int64_t, std::string> items = menu_of(device_, *control);
  return items.contains(number) ? std::optional(items.at(number)) : std::nullopt;
}

std::vector<Feature> ControlMap::list() const {
  std::vector<Feature> all;
  for (const ListedControl& control : all_controls(device_)) {
    all.push_back(feature_of(device_, control));
  }
  return all;
}

std::optional<int64_t> ControlMap::number(const std::string& name) const {
  const std::optional<ListedControl> control = control_named(device_, name);
  return control ? get(device_, control->about) : std::nullopt;
}

}  // namespace fl::v4l2
