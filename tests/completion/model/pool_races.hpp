// The races of the work-stealing deque, and of the sleep and wake of a pool's workers.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "model.hpp"
#include "percycle/completion/detail/scheduler.hpp"

namespace model {

/// Reads what its sender wrote just before sending it.
struct probe final : percycle::job {
  probe& written() {
    sent.add(1);
    return *this;
  }
  job* step(job* rest) noexcept override {
    runs.add(sent.get());
    if (action) action();
    return rest;
  }
  datum sent;
  datum runs;
  std::function<void()> action;
};

template <class Test, int Threads>
struct deque_race : race<Test, Threads> {  // NOLINT(bugprone-crtp-constructor-accessibility)
  static bool run(percycle::job* taken) {
    if (taken != nullptr) taken->run();
    return taken != nullptr;
  }
  void push(int count) {
    while (count-- > 0) deque.push(jobs.at(pushed++).written());
  }
  void after() {
    while (run(deque.pop())) {
    }
    for (std::size_t i = 0; i < pushed; ++i) RL_ASSERT(jobs.at(i).runs.get() == 1);
  }
  percycle::detail::work_deque deque{2};
  std::array<probe, 5> jobs;
  std::size_t pushed = 0;
};

struct each_job_is_taken_once : deque_race<each_job_is_taken_once, 3> {
  void thread(unsigned index) {
    if (index == 0) push(3), run(deque.pop()), run(deque.pop()), push(2), run(deque.pop());
    if (index != 0) run(deque.steal()), run(deque.steal());
  }
};

struct a_pop_against_two_thefts : deque_race<a_pop_against_two_thefts, 2> {
  void before() { push(2); }
  void thread(unsigned index) { index == 0 ? run(deque.pop()) : run(deque.steal()) && run(deque.steal()); }
};

/// A thief reads a cell before it takes the top. Relacy never lets a load see a later store, so a plain datum
/// stands for that read.
struct a_cell_is_reused_after_its_thief : deque_race<a_cell_is_reused_after_its_thief, 2> {
  void before() { push(2); }
  void thread(unsigned index) {
    if (index == 1) read_of_cell.get(), run(deque.steal());
    if (index == 0) push(1);
    if (index == 0 && deque.capacity() == 2) read_of_cell.add(1);
  }
  datum read_of_cell;
};

/// Thefts happen in one order that all threads see. The flag is outside the model, and orders nothing.
struct a_later_thief_gets_the_next_job : deque_race<a_later_thief_gets_the_next_job, 2> {
  void before() { push(2); }
  void thread(unsigned index) {
    if (index == 0) first_is_done = run(deque.steal());
    while (index == 1 && !first_is_done) rl::yield(1, RL_INFO);
    if (index == 1) RL_ASSERT(run(deque.steal()));
  }
  bool first_is_done = false;
};

/// The sender waits for a last job, so Relacy reports a deadlock if a job is left lying.
template <class Test, std::size_t Parallelism, std::size_t MaxThreads>
struct pool_race : race<Test, 1> {  // NOLINT(bugprone-crtp-constructor-accessibility)
  using scheduler = percycle::detail::scheduler;
  static constexpr rl::thread_id_t dynamic_thread_count = 2 * MaxThreads + 2;

  struct signal {
    signal() { posts.init(false, 0, 8, RL_INFO); }
    ~signal() { posts.deinit(RL_INFO); }
    void post() {
      unsigned before = 0;
      posts.post(1, before, RL_INFO);
    }
    void wait() { posts.wait(false, false, RL_INFO); }
    rl::semaphore<void> posts;
  };

  /// Lets the others get ahead, as random scheduling alone rarely would. A yield would also show this thread
  /// their latest stores.
  static void dawdle(unsigned most = 64) {
    for (unsigned steps = rl::rand(most); steps > 0; --steps) rl::ctx().sched();
  }

  void send(probe& work) {
    dawdle();
    senders.lock();
    const bool calls = pool->submit(work.written());
    senders.unlock();
    if (calls) pool->call_worker();
  }
  scheduler::worker& worker() { return *scheduler::worker_of(this); }

  void thread(unsigned /*index*/) {
    static_cast<Test*>(this)->send_and_wait();
    pool->close([] {});
    for (const probe& each : jobs) RL_ASSERT(each.runs.get() == each.sent.get());
  }

  percycle::detail::spin_lock senders;
  std::shared_ptr<scheduler> pool = std::make_shared<scheduler>(this, senders, Parallelism, MaxThreads, 4);
  std::array<probe, 4> jobs;
  signal finished;
};

struct a_job_from_outside_against_sleep : pool_race<a_job_from_outside_against_sleep, 1, 1> {
  void send_and_wait() {
    for (probe& each : jobs) {
      each.action = [this] { finished.post(); };
      send(each);
      finished.wait();
    }
  }
};

/// The forking job stays busy, so only a thief can run what it forks.
struct a_fork_against_sleep : pool_race<a_fork_against_sleep, 2, 2> {
  void send_and_wait() {
    jobs[0].action = [this] {
      for (std::size_t i = 1; i < jobs.size(); ++i) {
        jobs.at(i).action = [this] { stolen.post(); };
        dawdle();
        worker().fork(jobs.at(i).written());
        stolen.wait();
      }
      finished.post();
    };
    send(jobs[0]);
    finished.wait();
  }
  signal stolen;
};

struct a_new_worker_against_a_thief : pool_race<a_new_worker_against_a_thief, 2, 2> {
  void send_and_wait() {
    jobs[0].action = [this] { finished.post(), dawdle(); };
    jobs[1].action = [] { dawdle(1024); };  // a new worker takes a step for each cell of its deque
    send(jobs[0]);
    finished.wait();
    send(jobs[1]);
  }
};

/// Two jobs need each other, so one worker who takes the first must call another.
struct two_jobs_at_once : pool_race<two_jobs_at_once, 2, 2> {
  void send_and_wait() {
    jobs[0].action = [this] { second_ran.wait(), finished.post(); };
    jobs[1].action = [this] { second_ran.post(); };
    send(jobs[0]);
    send(jobs[1]);
    finished.wait();
  }
  signal second_ran;
};

struct a_job_against_a_worker_who_blocks : pool_race<a_job_against_a_worker_who_blocks, 1, 2> {
  void send_and_wait() {
    jobs[0].action = [this] {
      worker().block();
      second_ran.wait();
      worker().unblock();
      finished.post();
    };
    jobs[1].action = [this] { second_ran.post(); };
    send(jobs[0]);
    send(jobs[1]);
    finished.wait();
    send(jobs[2]);
  }
  signal second_ran;
};

inline bool pool_races_hold(std::ostream& log) {
  return all_hold<each_job_is_taken_once, a_pop_against_two_thefts, a_cell_is_reused_after_its_thief,
                  a_later_thief_gets_the_next_job, a_job_from_outside_against_sleep, a_fork_against_sleep,
                  a_new_worker_against_a_thief, two_jobs_at_once, a_job_against_a_worker_who_blocks>(log);
}

}  // namespace model
