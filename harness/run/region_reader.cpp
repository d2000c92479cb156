#include "run/region_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <span>

#include "probe/region_file.hpp"
#include "symbols/symbols.hpp"

namespace percycle::harness {
namespace {

using namespace reports;
namespace regions = probe::regions;

/// What all threads have tallied for one label.
struct Merged {
  regions::Sums all{};
  const regions::Tally* earliest = nullptr;
  std::uint64_t recorded_entries = 0;
  regions::Tally declarations{};
  int threads = 0;
  std::uint64_t most_unfinished = 0;
  bool overlapped = false;
  bool left_on_other_thread = false;
  std::vector<const regions::Stack*> stacks;

  void add(const regions::Tally& tally) {
    all.add(tally.all);
    if (tally.all.entries > 0 && (earliest == nullptr || tally.first_start_ns < earliest->first_start_ns))
      earliest = &tally;
    threads += tally.served_several_threads ? 2 : 1;
    most_unfinished = std::max(most_unfinished, tally.unfinished);
    recorded_entries += tally.recorded_entries;
    for (std::size_t i = 0; i < tally.declared.size(); ++i) {
      if (tally.has_declared.at(i)) declarations.declare(i, tally.declared.at(i));
    }
    overlapped = overlapped || tally.overlapped;
    left_on_other_thread = left_on_other_thread || tally.left_on_other_thread;
  }
};

Call call_of(const regions::Sums& sums, const regions::Header& header) {
  const double overhead = static_cast<double>(sums.outermost) * header.ns_inside +
                          static_cast<double>(sums.nested) * header.ns_around;
  Call call;
  call.iterations = static_cast<std::int64_t>(sums.entries);
  call.loop_seconds = static_cast<double>(sums.ns) * 1e-9;
  call.pausing_seconds = overhead * 1e-9;
  call.real_seconds = std::max(static_cast<double>(sums.ns) - overhead, 1.0) * 1e-9;
  call.totals = sums.totals;
  call.totals.bypassed = header.bypassed;
  return call;
}

std::vector<Stack> region_stacks(const Merged& label, Symbols& symbols) {
  std::map<std::vector<Frame>, Stack> by_frames;
  for (const regions::Stack* record : label.stacks) {
    std::vector<const Code*> codes;
    for (const std::uint64_t address :
         std::span(reinterpret_cast<const std::uint64_t*>(record + 1), record->length)) {
      // But for where a sample fell, these are return addresses, which may already belong to the next line.
      codes.push_back(&symbols.at(record->samples > 0 && codes.empty() ? address : address - 1).code);
    }
    Stack& stack = by_frames[frames_of(codes)];
    stack.allocations += record->allocations;
    stack.bytes += record->allocated_bytes;
    stack.samples += record->samples;
  }
  return heaviest_first(by_frames);
}

RegionRun::Label conclude_label(const Merged& merged, const regions::Header& header, double seconds) {
  if (merged.left_on_other_thread) return {{}, {}, Ending{Cause::region_changed_thread}};
  // Entries that ended inside an open one would be lost with it.
  if (merged.earliest == nullptr || merged.most_unfinished > 1)
    return {{}, {}, Ending{Cause::region_not_left}};
  Call call = call_of(merged.all, header);
  call.set_up_seconds = std::max(seconds - call.loop_seconds, 0.0);
  for (std::size_t i = 0; i < regions::declaration_names.size(); ++i) {
    if (merged.declarations.has_declared.at(i))
      call.counters[regions::declaration_names.at(i)] = merged.declarations.declared.at(i);
  }
  call.on_several_threads = merged.threads > 1;
  call.lost_an_entry = merged.most_unfinished > 0;
  for (const auto& [entries, allocations, bytes] : merged.earliest->beginnings) {
    if (entries > 0 && merged.threads == 1)
      call.beginnings.push_back({entries, {allocations, allocations}, {bytes, bytes}});
  }
  call.overlapped = merged.overlapped;
  call.first_entry = std::make_shared<const Call>(call_of(merged.earliest->first, header));
  return {call, {call}, {}};
}

}  // namespace

RegionRun read_regions(const std::filesystem::path& file, const std::filesystem::path& binary,
                       Instrument instrument, double seconds) {
  std::ifstream stream(file, std::ios::binary);
  regions::Header header{};
  stream.read(reinterpret_cast<char*>(&header), sizeof header);
  if (header.overflowed) {
    throw InputError(
        fmt::format("{} has more than the limit of {} labels of regions; a label names a kind of work, not "
                    "one piece of it",
                    binary.string(), regions::most_labels));
  }
  std::vector<std::uint64_t> words(header.used / sizeof(std::uint64_t));
  stream.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(header.used));

  RegionRun run{{}, {}, header.malloc_library.data(), {}};
  if (header.uncountable_route[0] != '\0') run.ending = {Cause::uncountable, header.uncountable_route.data()};
  std::map<std::string, Merged> merged;
  std::map<std::uint64_t, Merged*> by_place;
  for (std::uint64_t place = 0; place < header.used;) {
    const auto* const record =
        reinterpret_cast<const regions::Record*>(&words[place / sizeof(std::uint64_t)]);
    if (record->kind == regions::Record::Kind::tally) {
      const auto* const tally = static_cast<const regions::Tally*>(record);
      const auto [label, is_new] =
          merged.try_emplace({reinterpret_cast<const char*>(tally + 1), tally->length});
      if (is_new) run.order.push_back(label->first);
      (by_place[place] = &label->second)->add(*tally);
    } else {
      const auto* const stack = static_cast<const regions::Stack*>(record);
      by_place.at(stack->tally)->stacks.push_back(stack);
    }
    place += record->bytes;
  }

  std::optional<Symbols> symbols;
  if (instrument == Instrument::stacks || instrument == Instrument::sampler)
    symbols.emplace(std::filesystem::path(file.string() + ".maps"), binary);
  for (const auto& [name, tallies] : merged) {
    RegionRun::Label& label = run.labels[name] = conclude_label(tallies, header, seconds);
    if (symbols) label.recording.stacks = region_stacks(tallies, *symbols);
    if (instrument == Instrument::stacks)
      label.recording.call.iterations = static_cast<std::int64_t>(tallies.recorded_entries);
  }
  return run;
}

}  // namespace percycle::harness
