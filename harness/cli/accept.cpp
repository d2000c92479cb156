#include "cli/accept.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/storage.hpp"

namespace percycle::harness {
namespace {

using namespace reports;

// Without what differs from run to run.
Row lean(const Row& row, bool with_time) {
  return {.key = row.key,
          .status = row.status,
          .own_error = row.own_error,
          .message = row.message,
          .toolchain = row.toolchain,
          .counters = row.counts ? std::map<std::string, double>{} : row.counters,
          .threaded = row.threaded,
          .time = with_time || !row.counts ? row.time : std::nullopt,
          .counts = row.counts,
          .instructions = row.instructions};
}

std::optional<std::string> what_is_lost(const Row* before, const Row& after, const Options& options) {
  if (after.status != Status::ok) return std::nullopt;
  if (!after.instructions && (options.goals.instructions || (before != nullptr && before->instructions)))
    return "has no instructions" +
           (after.warnings.empty() ? ", which need valgrind" : " (" + after.warnings.back() + ")");
  if (before == nullptr || !before->counts) return std::nullopt;
  if (!after.counts) return "has no counts";
  if (options.gate.stored_times && before->time && !after.time) return "has no time";
  if (after.counts->cycles * options.policy.same_length >= before->counts->cycles || after.counts->first_call)
    return std::nullopt;
  return fmt::format("was counted over {} cycles, and the baseline over {}", after.counts->cycles,
                     before->counts->cycles);
}

// A scenario that has never run here, and says so itself, is no reason to store nothing.
bool blocks(const Row* before, const Row& after) {
  return after.unfinished || (after.status == Status::failed &&
                              (!after.own_error || (before != nullptr && before->status == Status::ok)));
}

}  // namespace

bool keeps_times(const Results& baseline) {
  return std::ranges::any_of(baseline.rows,
                             [](const Row& row) { return row.counts && row.time && row.samples.empty(); });
}

void accept(Verdict& verdict, const Sides& sides, const Options& options) {
  const std::string& file = options.gate.baseline;
  verdict.baseline = file;
  verdict.acceptance = Verdict::Acceptance::refused;
  if (sides.after.interrupted) return;
  if (sides.after.rows.empty())
    throw InputError("nothing was selected, so there is nothing to accept; widen the selection");
  if (verdict.unrelated) {
    throw InputError("--accept would replace every selected row of " + file +
                     ", which is from another suite; if you mean that, delete the file first");
  }
  std::map<RowKey, const Row*> replaced;
  for (const Row& row : sides.before.rows) replaced[row.key] = &row;
  for (const Row& after : sides.after.rows) {
    const Row* before = replaced.contains(after.key) ? replaced[after.key] : nullptr;
    if (blocks(before, after)) return;
    if (const std::optional<std::string> loss = what_is_lost(before, after, options)) {
      throw InputError(fmt::format(
          "--accept would weaken {}: {} {}; leave it out with --exclude, or delete the file to begin anew",
          file, after.key.text(), *loss));
    }
  }

  // Read again, since another --accept may have finished while we measured.
  const UpdateLock lock(file);
  std::map<RowKey, Row> rows;
  for (Row& row : fs::exists(file) ? read_results(file).rows : std::vector<Row>{}) {
    if (!replaced.contains(row.key))
      rows[row.key] = lean(row, options.gate.stored_times || row.samples.empty());
  }
  for (const Row& row : sides.after.rows) rows[row.key] = lean(row, options.gate.stored_times);
  Results results;
  for (auto& [key, row] : rows) results.rows.push_back(std::move(row));
  replace_file(file, to_json(results));
  verdict.acceptance = Verdict::Acceptance::written;
}

}  // namespace percycle::harness
