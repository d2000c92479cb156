#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <list>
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

/// A file's next content, beside it under another name.
class Draft {
 public:
  // Through a symbolic link, not over it.
  Draft(const fs::path& file, std::string_view content)
      : file_(file), target_(fs::weakly_canonical(fs::absolute(file))) {
    static std::atomic<int> drafts = 0;
    path_ = target_.parent_path() / fmt::format(".percycle-{}-{}.tmp", getpid(), drafts++);
    const File stream(std::fopen(path_.c_str(), "wbe"));
    struct stat old{};
    const bool written = stream &&
                         std::fwrite(content.data(), 1, content.size(), stream.get()) == content.size() &&
                         std::fflush(stream.get()) == 0 && fsync(fileno(stream.get())) == 0 &&
                         (stat(target_.c_str(), &old) != 0 || chmod(path_.c_str(), old.st_mode) == 0);
    if (written) return;
    const std::string cause = std::strerror(errno);
    unlink(path_.c_str());
    refuse("write", file, cause);
  }
  Draft(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void publish() const {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) refuse("write", file_);
  }

 private:
  fs::path file_;
  fs::path target_;
  fs::path path_;
};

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
    if (std::max<std::uintmax_t>(text.size(), no_size ? 0 : size) > size_limit_mib << 20U &&
        !text.starts_with(start_of_our_files)) {
      refuse("read", file,
             fmt::format("it is larger than the limit of {} MiB; write it in parts, with --benchmark_filter",
                         size_limit_mib));
    }
  }
  if (std::ferror(stream.get()) != 0) refuse("read", file);
  return text;
}

void replace_file(const fs::path& file, std::string_view content) { Draft(file, content).publish(); }

void replace_files(const Files& files) {
  std::list<Draft> drafts;
  for (const auto& [file, content] : files) drafts.emplace_back(file, content);
  for (const Draft& draft : drafts) draft.publish();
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
  const Draft trial(file, "");
}

}  // namespace percycle::reports
