#pragma once

#include <array>
#include <optional>

#include "mux/fragment.hpp"
#include "mux/spool.hpp"

namespace fl::mp4 {

/// The longest that a sample can last, in ticks. Readers take the field to be signed.
inline constexpr int64_t max_sample_duration = INT32_MAX;

/// The index of an ordinary MP4: the tables of its `stbl` box. Each fragment is a chunk.
class SampleTable {
 public:
  explicit SampleTable(OutputFile& file);

  /// `position` is that of the first sample in the file.
  void add(const Fragment& fragment, int64_t position);

  /// To be called between fragments.
  void spill_if_full();

  /// No fragment may follow. Returns the size of the boxes, or nothing if they cannot hold the
  /// recording.
  std::optional<uint64_t> finish(int64_t end);

  /// Appends the boxes to the file, with OutputFile::write_part().
  void copy_out();

 private:
  enum Index { stts, stss, stsc, stsz, co64 };
  struct Table {
    std::string_view type;
    Spool spool;
    uint32_t entries = 0;
  };

  ByteWriter& new_entry(Index table);
  void add_duration(int64_t ticks);
  void end_run();
  static ByteWriter header_of(const Table& table);

  OutputFile& file_;
  std::array<Table, 5> tables_;
  int64_t last_time_ = 0;
  int64_t run_duration_ = 0;  ///< Of the latest samples that all last equally long.
  int64_t run_length_ = 0;
  size_t samples_in_last_chunk_ = 0;
  bool durations_fit_ = true;
};

}  // namespace fl::mp4
