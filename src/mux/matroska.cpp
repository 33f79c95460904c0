// Matroska, as RFC 9559 lays it out. A fragment is a cluster.

#include <bit>

#include "mux/fragment.hpp"
#include "mux/spool.hpp"

namespace fl {
namespace {

enum class Id : uint32_t {
  ebml = 0x1A45DFA3,
  doc_type = 0x4282,
  doc_type_version = 0x4287,
  doc_type_read_version = 0x4285,
  ebml_void = 0xEC,
  segment = 0x18538067,
  seek_head = 0x114D9B74,
  seek = 0x4DBB,
  seek_id = 0x53AB,
  seek_position = 0x53AC,
  info = 0x1549A966,
  timestamp_scale = 0x2AD7B1,
  duration = 0x4489,
  date_utc = 0x4461,
  muxing_app = 0x4D80,
  writing_app = 0x5741,
  tracks = 0x1654AE6B,
  track_entry = 0xAE,
  track_number = 0xD7,
  track_uid = 0x73C5,
  track_type = 0x83,
  flag_lacing = 0x9C,
  language = 0x22B59C,
  default_duration = 0x23E383,
  codec_id = 0x86,
  codec_private = 0x63A2,
  video = 0xE0,
  flag_interlaced = 0x9A,
  pixel_width = 0xB0,
  pixel_height = 0xBA,
  colour = 0x55B0,
  matrix_coefficients = 0x55B1,
  chroma_siting_horz = 0x55B7,
  chroma_siting_vert = 0x55B8,
  range = 0x55B9,
  transfer_characteristics = 0x55BA,
  primaries = 0x55BB,
  cluster = 0x1F43B675,
  timestamp = 0xE7,
  simple_block = 0xA3,
  cues = 0x1C53BB6B,
  cue_point = 0xBB,
  cue_time = 0xB3,
  cue_track_positions = 0xB7,
  cue_track = 0xF7,
  cue_cluster_position = 0xF1,
  tags = 0x1254C367,
  tag = 0x7373,
  targets = 0x63C0,
  target_type_value = 0x68CA,
  simple_tag = 0x67C8,
  tag_name = 0x45A3,
  tag_string = 0x4487,
};

constexpr int track_number = 1;

/// The usual TimestampScale of a millisecond is too coarse for a camera. A block's 16-bit relative
/// timestamp still spans 0.32 s of these ticks.
constexpr int ticks_per_second = 100'000;

// Sizes and numbers have fixed widths, so that the header keeps its size when they change.
constexpr int size_width = 5;
constexpr int segment_size_width = 8;

void write_id(ByteWriter& out, Id id) {
  const auto value = static_cast<uint32_t>(id);
  out.number(static_cast<int>(std::bit_width(value) + 7) / 8, value);
}

/// An EBML variable-size integer (VINT), whose leading 1 bit gives its width.
uint64_t vint(uint64_t size, int width = size_width) {
  return uint64_t{1} << 7 * width | size;
}

template <class Content>
void element(ByteWriter& out, Id id, Content content) {
  write_id(out, id);
  const size_t field = out.size();
  out.zeros(size_width);
  content();
  out.patch(field, size_width, vint(out.size() - field - size_width));
}

void element_header(ByteWriter& out, Id id, size_t content_size) {
  write_id(out, id);
  out.number(size_width, vint(content_size));
}

void void_header(ByteWriter& out, size_t content_size) {
  element_header(out, Id::ebml_void, content_size);
}

/// Fills `out` up to `size` with a Void element. `size` must leave room for that element's header.
void pad_to(ByteWriter& out, size_t size) {
  element(out, Id::ebml_void, [&] { out.zeros(size - out.size()); });
}

void number(ByteWriter& out, Id id, uint64_t value, int width = 8) {
  write_id(out, id);
  out.u8(vint(width, 1));
  out.number(width, value);
}

/// For fewer than 127 bytes.
void text(ByteWriter& out, Id id, std::string_view value) {
  write_id(out, id);
  out.u8(vint(value.size(), 1));
  out.text(value);
}

void write_tags(ByteWriter& out, const NamedTexts& tags) {
  constexpr int whole_movie = 50;
  element(out, Id::tags, [&] {
    element(out, Id::tag, [&] {
      element(out, Id::targets, [&] { number(out, Id::target_type_value, whole_movie, 1); });
      for (const NamedText& tag : tags) {
        element(out, Id::simple_tag, [&] {
          element(out, Id::tag_name, [&] { out.text(tag.name); });
          element(out, Id::tag_string, [&] { out.text(tag.value); });
        });
      }
    });
  });
}

const char* codec_id_of(Codec codec) {
  return codec == Codec::ffv1   ? "V_FFV1"
         : codec == Codec::hevc ? "V_MPEGH/ISO/HEVC"
                                : "V_MPEG4/ISO/AVC";
}

void write_colour(ByteWriter& out, const ImageSpec& spec) {
  constexpr int limited = 1;
  constexpr int full = 2;
  // What a sensor's samples or RGB mean is not known.
  if (spec.format->raw() || spec.format->family == Family::rgb) return number(out, Id::range, full);
  const ColourCodes codes(spec.colour);
  number(out, Id::matrix_coefficients, codes.matrix);
  constexpr int collocated = 1;
  constexpr int half = 2;
  const Siting siting = spec.colour.siting;
  number(out, Id::chroma_siting_horz, siting == Siting::center ? half : collocated);
  number(out, Id::chroma_siting_vert, siting == Siting::top_left ? collocated : half);
  number(out, Id::range, spec.colour.range == Range::full ? full : limited);
  number(out, Id::transfer_characteristics, codes.transfer);
  number(out, Id::primaries, codes.primaries);
}

/// All that comes before the segment's content, from which positions are counted.
/// Returns its size.
size_t preamble(ByteWriter& out, int64_t file_size) {
  write_id(out, Id::ebml);
  out.u8(0);  // Programs that sniff a file's type expect a short size here.
  const size_t start = out.size();
  text(out, Id::doc_type, "matroska");
  number(out, Id::doc_type_version, 4, 1);
  number(out, Id::doc_type_read_version, 2, 1);
  out.patch(start - 1, 1, vint(out.size() - start, 1));

  constexpr uint64_t unknown = (uint64_t{1} << 7 * segment_size_width) - 1;
  write_id(out, Id::segment);
  const uint64_t size = file_size > 0 ? file_size - out.size() - segment_size_width : unknown;
  out.number(segment_size_width, vint(size, segment_size_width));
  return out.size();
}

class Matroska final : public FragmentWriter {
 public:
  Matroska(OutputFile& file, const Track& track)
      : file_(file), codec_(track.codec), spec_(track.spec), cues_(file, void_header) {}

  int timescale() const override { return ticks_per_second; }

  void sample_header(Fragment& fragment) const override {
    const Sample& sample = fragment.samples.back();
    ByteWriter& out = fragment.body;
    element_header(out, Id::simple_block, 4 + sample.size);
    out.u8(vint(track_number, 1));
    out.u16(sample.time - fragment.start());
    out.u8(sample.key ? 0x80 : 0);
  }

  ByteWriter empty_file(const Summary& summary) override {
    first_header(summary);
    return out_;
  }

  void append(const Fragment& fragment, const Summary& summary) override {
    out_.clear();
    if (file_.size() == 0) first_header(summary);
    const int64_t position = file_.size() + std::ssize(out_.bytes());
    constexpr size_t timestamp_size = 10;
    element_header(out_, Id::cluster, timestamp_size + fragment.body.size());
    number(out_, Id::timestamp, fragment.start());
    file_.write(out_.bytes(), fragment.body.bytes());
    if (fragment.samples[0].key && file_.seekable()) add_cue(fragment.start(), position);
  }

  void update_header(const Summary& summary) override {
    header(summary);
    file_.write_at(0, out_.bytes());
    cues_.spill_if_full();
  }

  void write_index(const Summary& summary) override {
    const int64_t position = file_.size();
    out_.clear();
    element_header(out_, Id::cues, cues_.size());
    file_.write_part(out_.bytes());
    cues_.copy_out();
    file_.commit();
    file_.sync();  // The index must be on the disk before the header points to it.
    header(summary, position);
    file_.write_at(0, out_.bytes());
  }

 private:
  /// The Tags follow the part that is written again, as they may be long and never change.
  void first_header(const Summary& summary) {
    header_elements(summary, 0);
    header_size_ = out_.size() + header_slack;
    header(summary);
    if (!summary.tags.empty()) write_tags(out_, summary.tags);
  }

  /// Writes the header, which has the same size each time. Given the position of the Cues, it is
  /// the final header of a closed file.
  void header(const Summary& summary, int64_t cues_position = 0) {
    header_elements(summary, cues_position);
    pad_to(out_, header_size_);
  }

  void header_elements(const Summary& summary, int64_t cues_position) {
    const bool tagged = !summary.tags.empty();
    const size_t seek_head_room = tagged ? 144 : 112;
    const size_t info_room = tagged ? 88 : 72;
    const size_t info_position = segment_start_ + seek_head_room;
    const size_t tracks_position = info_position + info_room;
    out_.clear();
    preamble(out_, cues_position > 0 ? file_.size() : 0);
    // GStreamer follows the SeekHead's entries in order, and needs TimestampScale before the Cues.
    element(out_, Id::seek_head, [&] {
      seek_entry(Id::info, info_position);
      seek_entry(Id::tracks, tracks_position);
      if (tagged) seek_entry(Id::tags, header_size_);
      if (cues_position > 0) seek_entry(Id::cues, cues_position);
    });
    pad_to(out_, info_position);
    element(out_, Id::info, [&] {
      number(out_, Id::timestamp_scale, nanoseconds_per_second / ticks_per_second);
      text(out_, Id::muxing_app, "framelane");
      text(out_, Id::writing_app, "framelane");
      constexpr int64_t from_1970_to_2001 = 978'307'200 * nanoseconds_per_second;
      if (summary.utc_ns != unknown) number(out_, Id::date_utc, summary.utc_ns - from_1970_to_2001);
      if (!file_.seekable() || summary.duration == 0) return;
      number(out_, Id::duration, std::bit_cast<uint64_t>(static_cast<double>(summary.duration)));
    });
    pad_to(out_, tracks_position);
    element(out_, Id::tracks,
            [&] { element(out_, Id::track_entry, [&] { track_entry(out_, summary); }); });
  }

  void seek_entry(Id id, size_t position) {
    element(out_, Id::seek, [&] {
      number(out_, Id::seek_id, static_cast<uint32_t>(id), 4);
      number(out_, Id::seek_position, position - segment_start_);
    });
  }

  void add_cue(int64_t time, int64_t position) {
    ByteWriter& out = cues_.tail();
    element(out, Id::cue_point, [&] {
      number(out, Id::cue_time, time);
      element(out, Id::cue_track_positions, [&] {
        number(out, Id::cue_track, track_number, 1);
        number(out, Id::cue_cluster_position, position - segment_start_);
      });
    });
  }

  void track_entry(ByteWriter& out, const Summary& summary) const {
    constexpr int video = 1;
    constexpr int progressive = 2;
    number(out, Id::track_number, track_number);
    number(out, Id::track_uid, track_number);
    number(out, Id::track_type, video);
    number(out, Id::flag_lacing, 0);
    text(out, Id::language, "und");
    number(out, Id::default_duration, summary.rate.duration_of(1));
    text(out, Id::codec_id, codec_id_of(codec_));
    element(out, Id::codec_private, [&] { out.append(summary.record.bytes); });
    element(out, Id::video, [&] {
      number(out, Id::flag_interlaced, progressive);
      number(out, Id::pixel_width, spec_.size.width);
      number(out, Id::pixel_height, spec_.size.height);
      element(out, Id::colour, [&] { write_colour(out, spec_); });
    });
  }

  OutputFile& file_;
  Codec codec_;
  ImageSpec spec_;
  Spool cues_;
  ByteWriter out_;  ///< Scratch, kept for its memory.
  size_t segment_start_ = preamble(out_, 0);
  size_t header_size_ = 0;
};

}  // namespace

std::unique_ptr<FragmentWriter> matroska_writer(OutputFile& file, const Track& track) {
  return std::make_unique<Matroska>(file, track);
}

}  // namespace fl
