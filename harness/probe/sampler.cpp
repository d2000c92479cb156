// Each benchmark thread gets a timer on the monotonic clock, whose signal records its stack. That needs no
// privileges, and the unwinder, the compiler's own, reads the tables that exceptions use and not frame
// pointers.
#include "sampler.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <iterator>
#include <optional>

namespace percycle::probe {
namespace {

using allocators::Role;

// A sample takes some 20 µs. The interval is prime, so as not to keep step with a loop that reads the clock.
constexpr long interval_ns = 199'999;
constexpr std::size_t most_samples = 1U << 18U;
// The handler, and the kernel's way back from it.
constexpr int own_frames = 2;

struct Sample {
  int weight;
  int depth;
  void* addresses[127];
};

void (*receiver)(void* const*, int, int) = nullptr;
Sample* samples = nullptr;
std::atomic<std::size_t> taken = 0;
std::atomic<bool> active = false;
thread_local std::atomic<Role> role = Role::other;
thread_local std::optional<timer_t> timer;

void take_sample(int, siginfo_t* info, void*) {
  if (role != Role::running) return;
  const int error = errno;
  Sample sample;
  // It stands also for those that could not be delivered meanwhile.
  sample.weight = 1 + info->si_overrun;
  sample.depth = backtrace(sample.addresses, static_cast<int>(std::size(sample.addresses)));
  if (receiver != nullptr) {
    receiver(sample.addresses + own_frames, sample.depth - own_frames, sample.weight);
  } else if (const std::size_t place = taken++; place < most_samples) {
    samples[place] = sample;
  }
  errno = error;
}

void start_timer() {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event._sigev_un._tid = gettid();
  timer_create(CLOCK_MONOTONIC, &event, &timer.emplace());
  const itimerspec period{{0, interval_ns}, {0, interval_ns}};
  timer_settime(*timer, 0, &period, nullptr);
}

void set_role(Role next) {
  role = next;
  if (next == Role::running && active && !timer) start_timer();
  if (next != Role::waiting || !timer) return;
  timer_delete(*timer);
  timer.reset();
}

void start(decltype(receiver) given) {
  receiver = given;
  if (samples == nullptr) {
    samples = static_cast<Sample*>(mmap(nullptr, most_samples * sizeof(Sample), PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  }
  if (samples == MAP_FAILED) return;
  // Its first call loads the unwinder, which a signal handler must not.
  backtrace(samples[0].addresses, 1);
  struct sigaction action{};
  action.sa_sigaction = take_sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  taken = 0;
  active = true;
}

void stop(const char* file) {
  active = false;
  std::FILE* stream = std::fopen(file, "we");
  if (stream == nullptr) return;
  for (std::size_t i = 0; i < std::min(taken.load(), most_samples); ++i) {
    std::fprintf(stream, "%x", samples[i].weight);
    for (int frame = own_frames; frame < samples[i].depth; ++frame)
      std::fprintf(stream, " %p", samples[i].addresses[frame]);
    std::fputc('\n', stream);
  }
  std::fclose(stream);
}

class Undisturbed {
 public:
  Undisturbed() {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &ours, &before_);
  }
  Undisturbed(const Undisturbed&) = delete;
  ~Undisturbed() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

extern "C" [[gnu::visibility("default")]] const Sampler percycle_sampler{set_role, start, stop};

// A signal would end these waits early, whatever its flags say. Held back, it arrives at their end with the
// weight of the whole wait. claims.cpp explains the signature.
#define SHIELD(name)                                                                                    \
  [[gnu::visibility("default")]] long shield_##name(long, long, long, long, long, long) __asm__(#name); \
  long shield_##name(long a, long b, long c, long d, long e, long f) {                                  \
    static const auto original = reinterpret_cast<decltype(&shield_##name)>(dlsym(RTLD_NEXT, #name));   \
    const Undisturbed undisturbed;                                                                      \
    return original(a, b, c, d, e, f);                                                                  \
  }

// clang-format off
SHIELD(sleep) SHIELD(usleep) SHIELD(nanosleep) SHIELD(clock_nanosleep) SHIELD(poll) SHIELD(ppoll) SHIELD(select)
SHIELD(pselect) SHIELD(epoll_wait) SHIELD(epoll_pwait) SHIELD(sem_timedwait) SHIELD(sem_clockwait)
// clang-format on

}  // namespace percycle::probe
