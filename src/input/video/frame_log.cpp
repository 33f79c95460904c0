#include "input/video/frame_log.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/path.hpp"
#include "base/text.hpp"

namespace fl::video {
namespace {

constexpr std::array<std::string_view, 6> column_names{"index",     "status",  "frame_id",
                                                       "camera_ns", "host_ns", "utc_ns"};
using Places = std::array<size_t, column_names.size()>;
using Fields = std::vector<std::string_view>;

/// Without its ending, a byte order mark, or the zeros in which a file may end after a power cut.
std::string_view read_line(std::istream& file, char ending, std::string& buffer) {
  file.getline(buffer.data(), std::ssize(buffer), ending);
  std::string_view line(buffer.data(), buffer.find('\0'));
  if (file.fail() && !file.eof()) {
    if (file.bad() || line.size() + 1 == buffer.size()) {
      fail(Fault::input, "it is too long, or cannot be read");
    }
    file.setstate(std::ios::eofbit);
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

/// Without the spaces and quotes around them.
void split_fields(std::string_view line, Fields& fields) {
  constexpr std::string_view wrapping = " \t\r\"";
  fields.clear();
  bool is_quoted = false;
  for (size_t start = 0, at = 0; at <= line.size(); ++at) {
    if (at < line.size() && line[at] == '"') is_quoted = !is_quoted;
    if (at < line.size() && (is_quoted || line[at] != ',')) continue;
    std::string_view field = line.substr(start, at - start);
    field.remove_prefix(std::min(field.find_first_not_of(wrapping), field.size()));
    fields.push_back(field.substr(0, field.find_last_not_of(wrapping) + 1));
    start = at + 1;
  }
}

Places places_of_columns(const Fields& header) {
  Places places{};
  for (size_t i = 0; i < places.size(); ++i) {
    const auto found = std::ranges::find(header, column_names[i], lower_case);
    if (found == header.end()) {
      fail(Fault::input, "the header is not {}, with commas", fmt::join(column_names, ","));
    }
    places[i] = found - header.begin();
  }
  return places;
}

LogRow parse_row(const Fields& fields, const Places& places, int64_t index_before) {
  if (fields.size() <= std::ranges::max(places)) fail(Fault::input, "it has too few columns");
  const auto refuse = [&](size_t column, std::string_view expected) {
    fail(Fault::input, "{} is '{}', and not {}", column_names[column],
         printable(fields[places[column]].substr(0, 40)), expected);
  };
  const auto number = [&](size_t column) {
    const std::string_view text = fields[places[column]];
    const std::optional<int64_t> value = text.empty() ? unknown : parse_number<int64_t>(text);
    if (!value) refuse(column, "a whole number");
    return value.value();
  };
  const std::string status = lower_case(fields[places[1]]);
  const LogRow row{{number(0), number(2), number(3), number(4), number(5)}, status == "ok"};
  if (row.identity.index <= index_before || row.identity.index > INT64_MAX / 2) {
    refuse(0, "the number of a later frame");
  }
  if (!row.is_ok && status != "camera" && status != "corrupt" && status != "queue") {
    refuse(1, "ok, camera, corrupt or queue");
  }
  return row;
}

/// For a last line without its ending, which a crash or an editor may have left off.
bool is_whole(const Fields& fields, const Places& places) {
  constexpr size_t utc_digits = 19;  // From 2001 until 2262.
  return fields.size() > std::ranges::max(places) && fields[places.back()].size() >= utc_digits;
}

}  // namespace

std::optional<std::string> find_frame_log(const std::string& video) {
  // Of two outputs with one stem, the later keeps its extension in the name of its log.
  for (const std::string& stem : {video, text_of(path_of(video).replace_extension())}) {
    std::string log = stem + ".frames.csv";
    if (kind_of(path_of(log)) == FileKind::regular) return log;
  }
  return std::nullopt;
}

std::vector<LogRow> read_frame_log(const std::string& path) {
  std::ifstream file(path_of(path), std::ios::binary);
  if (!file) fail(Fault::input, "cannot open '{}': {}", path, last_system_error());
  std::vector<LogRow> rows;
  std::optional<Places> places;
  Fields fields;
  std::string buffer(1 << 16, 0);
  file.read(buffer.data(), std::ssize(buffer));
  const char ending = buffer.find('\n') == std::string::npos ? '\r' : '\n';
  file.clear();
  file.seekg(0);
  int64_t number = 0;
  try {
    while (!file.eof()) {
      ++number;
      split_fields(read_line(file, ending, buffer), fields);
      if (std::ranges::all_of(fields, [](std::string_view field) { return field.empty(); }))
        continue;
      if (!places) {
        places = places_of_columns(fields);
      } else if (!file.eof() || is_whole(fields, *places)) {
        rows.push_back(parse_row(fields, *places, rows.empty() ? -1 : rows.back().identity.index));
      }
    }
  } catch (const Error& error) {
    fail(Fault::input, "'{}', line {}: {}", path, number, error.what());
  }
  return rows;
}

}  // namespace fl::video
