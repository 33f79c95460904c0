#include "mux/mp4_sample_table.hpp"

#include <utility>

#include "mux/mp4_box.hpp"

namespace fl::mp4 {

SampleTable::SampleTable(OutputFile& file)
    : file_(file),
      tables_{{{"stts", {file, free_header}},
               {"stss", {file, free_header}},
               {"stsc", {file, free_header}},
               {"stsz", {file, free_header}},
               {"co64", {file, free_header}}}} {}

ByteWriter& SampleTable::new_entry(Index table) {
  ++tables_[table].entries;
  return tables_[table].spool.tail();
}

void SampleTable::add(const Fragment& fragment, int64_t position) {
  new_entry(co64).u64(position);
  const size_t samples = fragment.samples.size();
  if (std::exchange(samples_in_last_chunk_, samples) != samples) {
    ByteWriter& entry = new_entry(stsc);
    entry.u32(tables_[co64].entries);  // Chunks and samples count from 1.
    entry.u32(samples);
    entry.u32(1);  // The sample entry.
  }
  for (const Sample& sample : fragment.samples) {
    if (tables_[stsz].entries > 0) add_duration(sample.time - last_time_);
    last_time_ = sample.time;
    new_entry(stsz).u32(sample.size);
    if (sample.key) new_entry(stss).u32(tables_[stsz].entries);
  }
}

void SampleTable::add_duration(int64_t ticks) {
  durations_fit_ &= ticks <= max_sample_duration;
  if (ticks != run_duration_) end_run();
  run_duration_ = ticks;
  ++run_length_;
}

void SampleTable::end_run() {
  if (run_length_ == 0) return;
  ByteWriter& entry = new_entry(stts);
  entry.u32(std::exchange(run_length_, 0));
  entry.u32(run_duration_);
}

void SampleTable::spill_if_full() {
  for (Table& table : tables_) table.spool.spill_if_full();
}

ByteWriter SampleTable::header_of(const Table& table) {
  ByteWriter out;
  const auto counts = [&] {
    if (table.type == "stsz") out.u32(0);  // The samples have no common size.
    out.u32(table.entries);
  };
  full_box(out, {table.type}, counts, table.spool.size());
  return out;
}

std::optional<uint64_t> SampleTable::finish(int64_t end) {
  add_duration(std::min(end - last_time_, max_sample_duration));
  end_run();
  uint64_t size = 0;
  for (const Table& table : tables_) size += header_of(table).size() + table.spool.size();
  if (!durations_fit_ || size > INT32_MAX) return std::nullopt;
  return size;
}

void SampleTable::copy_out() {
  for (Table& table : tables_) {
    file_.write_part(header_of(table).bytes());
    table.spool.copy_out();
  }
}

}  // namespace fl::mp4
