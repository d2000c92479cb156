#include "threads.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <optional>

namespace percycle::probe::threads {
namespace {

using Routine = void* (*)(void*);

std::optional<cpu_set_t> when_free;
std::atomic<bool> spreading = false;
std::atomic<int> spread_so_far = 0;

int create(pthread_t* thread, const pthread_attr_t* attributes, Routine routine, void* argument) {
  static auto* const original =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return original(thread, attributes, routine, argument);
}

// On the creator's stack. The thread's own code waits until its affinity is back to what it was.
struct Handshake {
  Routine routine;
  void* argument;
  cpu_set_t allowed{};
  sem_t placed{};
  sem_t running{};
};

void* begin_when_placed(void* pointer) {
  auto& handshake = *static_cast<Handshake*>(pointer);
  TEMP_FAILURE_RETRY(sem_wait(&handshake.placed));
  sched_setaffinity(0, sizeof handshake.allowed, &handshake.allowed);
  const Routine routine = handshake.routine;
  void* argument = handshake.argument;
  sem_post(&handshake.running);
  return routine(argument);
}

cpu_set_t only(int cpu) {
  cpu_set_t one{};
  CPU_SET(cpu, &one);
  return one;
}

cpu_set_t next_cpu(const cpu_set_t& allowed) {
  int cpu = sched_getcpu();
  for (int steps = spread_so_far++ % CPU_COUNT(&allowed) + 1; steps > 0;) {
    cpu = (cpu + 1) % CPU_SETSIZE;
    if (CPU_ISSET(cpu, &allowed)) --steps;
  }
  return only(cpu);
}

int create_on_next_cpu(pthread_t* thread, const pthread_attr_t* attributes, Routine routine, void* argument) {
  Handshake handshake{routine, argument};
  sem_init(&handshake.placed, 0, 0);
  sem_init(&handshake.running, 0, 0);
  if (const int error = create(thread, attributes, begin_when_placed, &handshake)) return error;
  if (pthread_getaffinity_np(*thread, sizeof handshake.allowed, &handshake.allowed) == 0) {
    const cpu_set_t one = next_cpu(handshake.allowed);
    pthread_setaffinity_np(*thread, sizeof one, &one);
  }
  sem_post(&handshake.placed);
  TEMP_FAILURE_RETRY(sem_wait(&handshake.running));
  return 0;
}

}  // namespace

void rest_on(int cpu) {
  if (!when_free) sched_getaffinity(0, sizeof(cpu_set_t), &when_free.emplace());
  const cpu_set_t one = only(cpu);
  if (CPU_ISSET(cpu, &*when_free)) sched_setaffinity(0, sizeof one, &one);
}

void stop_resting() {
  if (when_free) sched_setaffinity(0, sizeof(cpu_set_t), &*when_free);
  when_free.reset();
}

void leave_single_threaded_mode() {
  pthread_t thread{};
  if (create(&thread, nullptr, [](void* nothing) { return nothing; }, nullptr) == 0)
    pthread_join(thread, nullptr);
}

void spread_new_ones(bool on) {
  spread_so_far = 0;
  spreading = on;
}

extern "C" [[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                             const pthread_attr_t* attributes,
                                                             Routine routine, void* argument) noexcept {
  return (spreading ? create_on_next_cpu : create)(thread, attributes, routine, argument);
}

}  // namespace percycle::probe::threads
