// A game loop. Guards patrol, wait for orders that may come too late, and die.
// `harness --exec=./game` shows that a frame allocates nothing.
#include <array>
#include <chrono>
#include <cstdio>
#include <optional>
#include <percycle/completion.hpp>
#include <percycle/region.hpp>

using namespace std::chrono_literals;
using percycle::cancel_token;
using percycle::task;

struct score {
  int steps = 0;
  int orders = 0;
  int timeouts = 0;
  int deaths = 0;
  int on_patrol = 0;
};

class guard {
 public:
  guard(percycle::run_loop& loop, score& total) : loop_(loop), total_(total) {
    life_.spawn(think(life_.token()));
  }

  void give_order() { has_order_ = true; }

 private:
  task<> think(cancel_token stop) {
    for (;;) {
      co_await patrol(stop).or_return();
      const auto listen = [this](const cancel_token& until) {
        return percycle::wait_until(loop_, [this] { return std::exchange(has_order_, false); }, until);
      };
      const auto order = co_await percycle::with_timeout(loop_, 200ms, listen, stop).as_outcome();
      if (order.status() == percycle::status::canceled) co_return;
      ++(order.has_value() ? total_.orders : total_.timeouts);
    }
  }

  task<> patrol(cancel_token stop) {
    struct counted {
      explicit counted(int& of) : count(++of) {}
      ~counted() { --count; }
      int& count;
    } const on_patrol(total_.on_patrol);

    for (int step = 0; step < 5; ++step) {
      co_await percycle::yield(loop_, stop).or_return();
      ++total_.steps;
    }
    co_await percycle::delay(loop_, 100ms, stop).or_return();
  }

  percycle::run_loop& loop_;
  score& total_;
  bool has_order_ = false;
  percycle::scope life_;  // last, so that the coroutines end before the members that they use
};

int main() {
  percycle::run_loop loop;
  percycle::run_loop::clock::time_point game_time;
  score total;
  static std::array<std::optional<guard>, 1000> guards;

  for (int number = 0; number < 2000; ++number) {
    const bool warm = number >= 1000;  // until then, the pool grows to what the game needs
    const percycle::region frame(warm ? "frame" : "warm-up");
    if (warm) percycle::budget_bytes(frame, 0);

    const bool paused = number % 100 >= 90;
    if (!paused) game_time += 16ms;
    loop.tick(game_time);
    for (std::size_t i = number % 50; i < guards.size(); i += 50) {
      if (guards[i] && i % 4 != 0) {
        guards[i]->give_order();
      } else {
        total.deaths += guards[i].has_value() ? 1 : 0;
        guards[i].emplace(loop, total);
      }
    }
  }
  for (auto& each : guards) each.reset();

  std::printf("%d steps, %d orders, %d timeouts, %d deaths\n", total.steps, total.orders, total.timeouts,
              total.deaths);
  const bool all_happened = total.orders > 0 && total.timeouts > 0 && total.deaths > 0;
  return all_happened && total.on_patrol == 0 ? 0 : 1;
}
