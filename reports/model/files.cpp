#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "model/storage.hpp"

namespace percycle::reports {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t size_limit_mib = 256;

using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

[[noreturn]] void refuse(const char* verb, const fs::path& file,
                         std::string_view cause = std::strerror(errno)) {
  throw InputError(fmt::format("cannot {} {}: {}", verb, file.string(), cause));
}

fs::path draft_of(const fs::path& file) {
  return file.parent_path() / fmt::format(".percycle-{}.tmp", getpid());
}

}  // namespace

std::string read_file(const fs::path& file) {
  const File stream(std::fopen(file.c_str(), "rbe"));
  if (!stream) refuse("read", file);
  std::string text;
  std::array<char, 1U << 16U> buffer{};
  // A pipe has no size to ask for, so the limit is checked on the way too.
  std::error_code no_size;
  const std::uintmax_t size = fs::file_size(file, no_size);
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), stream.get())) {
    text.append(buffer.data(), count);
    if (std::max<std::uintmax_t>(text.size(), no_size ? 0 : size) > size_limit_mib << 20U) {
      refuse("read", file, fmt::format("it is larger than the limit of {} MiB", size_limit_mib));
    }
  }
  if (std::ferror(stream.get()) != 0) refuse("read", file);
  return text;
}

void replace_file(const fs::path& file, std::string_view content) {
  // Through a symbolic link, not over it.
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  const fs::path draft = draft_of(target);
  const File stream(std::fopen(draft.c_str(), "wbe"));
  struct stat old{};
  const bool written = stream &&
                       std::fwrite(content.data(), 1, content.size(), stream.get()) == content.size() &&
                       std::fflush(stream.get()) == 0 && fsync(fileno(stream.get())) == 0 &&
                       (stat(target.c_str(), &old) != 0 || chmod(draft.c_str(), old.st_mode) == 0) &&
                       std::rename(draft.c_str(), target.c_str()) == 0;
  if (written) return;
  const std::string cause = std::strerror(errno);
  unlink(draft.c_str());
  refuse("write", file, cause);
}

// On the folder, since the file itself is replaced.
UpdateLock::UpdateLock(const fs::path& file)
    : folder_(open(fs::weakly_canonical(fs::absolute(file)).parent_path().c_str(), O_RDONLY | O_CLOEXEC)) {
  TEMP_FAILURE_RETRY(flock(folder_, LOCK_EX));
}

UpdateLock::~UpdateLock() { close(folder_); }

void require_writable(const fs::path& file) {
  const fs::path folder = fs::absolute(file).parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse("create the folder", folder, error.message());
  if (fs::is_directory(file)) refuse("write", file, "it is a folder");
  const fs::path draft = draft_of(fs::absolute(file));
  if (!File(std::fopen(draft.c_str(), "wbe"))) refuse("write in", folder);
  unlink(draft.c_str());
}

}  // namespace percycle::reports
