#include "claims.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <string_view>

#include "session.hpp"
#include "wire.hpp"

namespace percycle::probe::claims {
namespace {

constinit std::atomic<bool> claimed = false;
constinit std::atomic<int> exemptions = 0;

// By system call, since open and flock are hooked below.
void take_token() {
  const long token = syscall(SYS_openat, AT_FDCWD, session().token.data(), O_RDONLY | O_CLOEXEC);
  if (syscall(SYS_flock, token, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  Reply reply;
  reply.ended = true;
  reply.ending.cause = reports::Cause::crowded;
  send_message(session().channel, reply);
  _exit(0);
}

void claim() {
  if (claimed || exemptions > 0 || session().harness == 0) return;
  static constinit std::mutex first;
  const std::lock_guard lock(first);
  if (!claimed) take_token();
  claimed = true;
}

bool is_sink(long path) {
  const std::string_view name = path != 0 ? reinterpret_cast<const char*>(path) : "";
  return name == "/dev/null" || name == "/dev/zero" || name == "/dev/stdout" || name == "/dev/stderr";
}

bool writes(long path, long flags) { return (flags & (O_WRONLY | O_RDWR | O_CREAT)) != 0 && !is_sink(path); }

bool writes_stream(long path, long mode) {
  return std::strpbrk(reinterpret_cast<const char*>(mode), "wa+") != nullptr && !is_sink(path);
}

[[gnu::constructor]] void watch_forks() { pthread_atfork(claim, nullptr, nullptr); }

}  // namespace

bool any() { return claimed; }
Exemption::Exemption() { ++exemptions; }
Exemption::~Exemption() { --exemptions; }

// All of these take up to six integers or pointers, which x86-64 and aarch64 pass in registers. So one
// signature passes each call on unchanged.
#define WATCH(name, is_claim)                                                                          \
  [[gnu::visibility("default")]] long watch_##name(long, long, long, long, long, long) __asm__(#name); \
  long watch_##name(long a, long b, long c, long d, long e, long f) {                                  \
    static const auto original = reinterpret_cast<decltype(&watch_##name)>(dlsym(RTLD_NEXT, #name));   \
    if (is_claim) claim();                                                                             \
    return original(a, b, c, d, e, f);                                                                 \
  }

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier): the C library's own names
WATCH(open, writes(a, b))          WATCH(open64, writes(a, b))
WATCH(__open_2, writes(a, b))      WATCH(__open64_2, writes(a, b))
WATCH(openat, writes(b, c))        WATCH(openat64, writes(b, c))
WATCH(__openat_2, writes(b, c))    WATCH(__openat64_2, writes(b, c))
WATCH(fopen, writes_stream(a, b))  WATCH(fopen64, writes_stream(a, b))
WATCH(freopen, writes_stream(a, b)) WATCH(freopen64, writes_stream(a, b))
WATCH(creat, !is_sink(a))          WATCH(creat64, !is_sink(a))
WATCH(truncate, true)  WATCH(truncate64, true)
WATCH(mkdir, true)     WATCH(mkdirat, true)    WATCH(rmdir, true)      WATCH(mkfifo, true)
WATCH(mkdtemp, true)   WATCH(mkstemp, true)    WATCH(mkstemp64, true)  WATCH(mkostemp, true)   WATCH(mkostemp64, true)
WATCH(link, true)      WATCH(linkat, true)     WATCH(symlink, true)    WATCH(symlinkat, true)
WATCH(rename, true)    WATCH(renameat, true)   WATCH(renameat2, true)
WATCH(unlink, true)    WATCH(unlinkat, true)   WATCH(remove, true)
WATCH(flock, true)     WATCH(bind, true)       WATCH(connect, true)
WATCH(shm_open, true)  WATCH(shm_unlink, true) WATCH(sem_open, true)   WATCH(sem_unlink, true)
WATCH(mq_open, true)   WATCH(mq_unlink, true)  WATCH(shmget, true)     WATCH(semget, true)   WATCH(msgget, true)
WATCH(system, true)    WATCH(popen, true)      WATCH(posix_spawn, true) WATCH(posix_spawnp, true)
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

}  // namespace percycle::probe::claims
