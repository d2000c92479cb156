#include "project/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "model/storage.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;

constexpr double usual_gigabytes = 10;
constexpr std::string_view slot_prefix = "slot-";

fs::path cache_folder() {
  const std::string own = environment_variable("PERCYCLE_CACHE");
  const std::string common = environment_variable("XDG_CACHE_HOME");
  const std::string home = environment_variable("HOME");
  if (own.empty() && common.empty() && home.empty())
    throw InputError("there is no folder for our builds: set PERCYCLE_CACHE or HOME");
  const fs::path folder = !own.empty()      ? own
                          : !common.empty() ? common + "/percycle"
                                            : home + "/.cache/percycle";
  // Backup tools pass over a folder with this file, and so does our own copying.
  const fs::path tag = folder / "builds/CACHEDIR.TAG";
  try {
    reports::require_writable(tag);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; set PERCYCLE_CACHE to another folder for our builds", error.what()));
  }
  if (!fs::exists(tag)) reports::replace_file(tag, "Signature: 8a477f597d28d172789f06886806bc55\n");
  return fs::canonical(tag.parent_path());
}

double size_limit() {
  const std::string text = environment_variable("PERCYCLE_CACHE_GB");
  char* end = nullptr;
  const double gigabytes = text.empty() ? usual_gigabytes : std::strtod(text.c_str(), &end);
  if ((end != nullptr && *end != '\0') || !(gigabytes >= 0))
    throw InputError("PERCYCLE_CACHE_GB=" + text + ": expected a number of gigabytes");
  return gigabytes * 1e9;
}

fs::file_time_type last_use(const fs::path& slot) {
  std::error_code never;
  return fs::last_write_time(slot / "revision", never);
}

// The one that was used longest ago comes first.
std::vector<fs::path> slots_in(const fs::path& cache) {
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache)) {
    if (entry.path().filename().native().starts_with(slot_prefix)) dated.emplace_back(last_use(entry), entry);
  }
  std::ranges::sort(dated);
  std::vector<fs::path> slots(dated.size());
  std::ranges::transform(dated, slots.begin(), [](const auto& slot) { return slot.second; });
  return slots;
}

}  // namespace

std::string read_note(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

std::unique_ptr<Slot> Slot::try_lock(const fs::path& path) {
  const int lock = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  std::unique_ptr<Slot> slot(new Slot(path, lock));
  // Its last holder may have removed it.
  return flock(lock, LOCK_EX | LOCK_NB) == 0 && fs::exists(path) ? std::move(slot) : nullptr;
}

Slot::~Slot() { close(lock_); }

std::unique_ptr<Slot> Slot::take(const std::string& project, const std::string& revision) {
  // What this run has used, it may need again.
  static const fs::file_time_type start = fs::file_time_type::clock::now() - std::chrono::milliseconds(10);
  size_limit();
  const fs::path cache = cache_folder();
  const std::string prefix = fmt::format("{}{}-", slot_prefix, project);
  std::unique_ptr<Slot> slot;
  for (const bool takes_over : {false, true}) {
    for (const fs::path& path : slots_in(cache)) {
      if (slot || !path.filename().native().starts_with(prefix)) continue;
      const std::string held = read_note(path / "revision");
      const bool is_spare = revision != working_tree && held != working_tree && last_use(path) < start;
      if (takes_over ? is_spare : held == revision) slot = try_lock(path);
    }
  }
  while (!slot) {
    std::string path = cache / (prefix + "XXXXXX");
    if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path);
    slot = try_lock(path);
  }
  reports::replace_file(slot->path_ / "revision", revision);
  return slot;
}

void Slot::make_room() const {
  std::uintmax_t bytes = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(path_, fs::directory_options::skip_permission_denied))
    bytes += !entry.is_symlink() && entry.is_regular_file() ? entry.file_size() : 0;
  reports::replace_file(path_ / "bytes", std::to_string(bytes));

  const auto size_of = [](const fs::path& slot) {
    return std::strtod(read_note(slot / "bytes").c_str(), nullptr);
  };
  const std::vector<fs::path> slots = slots_in(path_.parent_path());
  double excess = -size_limit();
  for (const fs::path& slot : slots) excess += size_of(slot);
  for (const fs::path& path : slots) {
    const std::unique_ptr<Slot> unused = excess > 0 ? try_lock(path) : nullptr;
    if (!unused) continue;
    excess -= size_of(path);
    // Without its manifest, what an interrupt leaves of it is taken for nothing.
    fs::remove(path / "manifest");
    std::error_code left_for_later;
    fs::remove_all(path, left_for_later);
  }
}

}  // namespace percycle::harness
