#include "claims.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <string_view>

#include "model/system_files.hpp"
#include "session.hpp"
#include "wire.hpp"

namespace percycle::probe::claims {
namespace {

enum class Use : std::uint8_t { none, read, append, claim };

constinit std::atomic<bool> claimed = false;
constinit std::atomic<bool> in_call = false;
constinit std::atomic<bool> tentative = false;
constinit std::atomic<int> shared_lock = -1;
constinit std::atomic<int> exemptions = 0;
constinit std::mutex mutex;

[[noreturn]] void stop() {
  Reply reply;
  reply.ended = true;
  reply.ending.cause = reports::Cause::crowded;
  send_message(session().channel, reply);
  _exit(0);
}

// By system call, since open and flock are hooked below.
int lock_token(int how) {
  const auto token =
      static_cast<int>(syscall(SYS_openat, AT_FDCWD, session().token.data(), O_RDONLY | O_CLOEXEC));
  if (syscall(SYS_flock, token, how | LOCK_NB) != 0 && errno == EWOULDBLOCK) stop();
  return token;
}

void stop_sharing() {
  if (shared_lock >= 0) close(shared_lock.exchange(-1));
}

void note(Use use) {
  if (use == Use::none || exemptions > 0) return;
  if (tentative && use != Use::read) stop();
  const bool needs_lock = use == Use::claim || (use == Use::read && in_call && shared_lock < 0);
  if (claimed || !needs_lock || session().harness == 0) return;
  const std::lock_guard lock(mutex);
  if (claimed || (use == Use::read && shared_lock >= 0)) return;
  stop_sharing();
  const int token = lock_token(use == Use::read ? LOCK_SH : LOCK_EX);
  if (use == Use::read) shared_lock = token;
  claimed = use == Use::claim;
}

Use use_of(long path, bool writes, bool appends) {
  const std::string_view name = path != 0 ? reinterpret_cast<const char*>(path) : "";
  if (name == "/dev/null" || name == "/dev/zero" || name == "/dev/stdout" || name == "/dev/stderr")
    return Use::none;
  if (writes) return appends ? Use::append : Use::claim;
  // No scenario rewrites these.
  if (reports::is_in_system_library_folder(name)) return Use::none;
  for (const char* folder : {"/proc", "/sys/", "/usr/share/", "/etc/", "/dev/urandom", "/dev/random"}) {
    if (name.starts_with(folder)) return Use::none;
  }
  return Use::read;
}

Use use_by_flags(long path, long flags) {
  return use_of(path, (flags & (O_WRONLY | O_RDWR | O_CREAT)) != 0,
                (flags & (O_APPEND | O_RDWR | O_TRUNC | O_EXCL)) == O_APPEND);
}

Use use_by_mode(long path, long mode) {
  const auto* letters = reinterpret_cast<const char*>(mode);
  return use_of(path, std::strpbrk(letters, "wa+") != nullptr, std::strpbrk(letters, "w+x") == nullptr);
}

Use use_by_command(long command) {
  const auto is = [&](int name) { return static_cast<int>(command) == name; };
  return is(F_SETLK) || is(F_SETLKW) || is(F_OFD_SETLK) || is(F_OFD_SETLKW) ? Use::claim : Use::none;
}

[[gnu::constructor]] void watch_forks() {
  pthread_atfork([] { note(Use::claim); }, nullptr, nullptr);
}

}  // namespace

bool any() { return claimed; }

void begin_call(bool is_tentative) {
  in_call = true;
  tentative = is_tentative;
}

void end_tentative_part() { tentative = false; }

void end_call() {
  in_call = false;
  stop_sharing();
}

Exemption::Exemption() { ++exemptions; }
Exemption::~Exemption() { --exemptions; }

// All of these take up to six integers or pointers, which x86-64 and aarch64 pass in registers. So one
// signature passes each call on unchanged.
#define WATCH(name, use)                                                                               \
  [[gnu::visibility("default")]] long watch_##name(long, long, long, long, long, long) __asm__(#name); \
  long watch_##name(long a, long b, long c, long d, long e, long f) {                                  \
    static const auto original = reinterpret_cast<decltype(&watch_##name)>(dlsym(RTLD_NEXT, #name));   \
    note(use);                                                                                         \
    return original(a, b, c, d, e, f);                                                                 \
  }

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier): the C library's own names
WATCH(open, use_by_flags(a, b))        WATCH(open64, use_by_flags(a, b))
WATCH(__open_2, use_by_flags(a, b))    WATCH(__open64_2, use_by_flags(a, b))
WATCH(openat, use_by_flags(b, c))      WATCH(openat64, use_by_flags(b, c))
WATCH(__openat_2, use_by_flags(b, c))  WATCH(__openat64_2, use_by_flags(b, c))
WATCH(creat, use_by_flags(a, O_CREAT)) WATCH(creat64, use_by_flags(a, O_CREAT))
WATCH(fopen, use_by_mode(a, b))        WATCH(fopen64, use_by_mode(a, b))
WATCH(freopen, use_by_mode(a, b))      WATCH(freopen64, use_by_mode(a, b))
WATCH(fcntl, use_by_command(b))        WATCH(fcntl64, use_by_command(b))
#define CLAIM(name) WATCH(name, Use::claim)
CLAIM(truncate) CLAIM(truncate64) CLAIM(ftruncate) CLAIM(ftruncate64) CLAIM(mkdir) CLAIM(mkdirat) CLAIM(rmdir)
CLAIM(mkdtemp) CLAIM(mkstemp) CLAIM(mkstemp64) CLAIM(mkostemp) CLAIM(mkostemp64) CLAIM(mkfifo)
CLAIM(link) CLAIM(linkat) CLAIM(symlink) CLAIM(symlinkat) CLAIM(rename) CLAIM(renameat) CLAIM(renameat2)
CLAIM(unlink) CLAIM(unlinkat) CLAIM(remove) CLAIM(flock) CLAIM(lockf) CLAIM(lockf64) CLAIM(bind) CLAIM(connect)
CLAIM(shm_open) CLAIM(shm_unlink) CLAIM(sem_open) CLAIM(sem_unlink) CLAIM(mq_open) CLAIM(mq_unlink)
CLAIM(shmget) CLAIM(semget) CLAIM(msgget) CLAIM(system) CLAIM(popen) CLAIM(posix_spawn) CLAIM(posix_spawnp)
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

}  // namespace percycle::probe::claims
