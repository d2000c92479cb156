// Seeded random graphs of futures, against a sequential model.
#include <array>
#include <functional>
#include <random>

#include "percycle/completion/combinators.hpp"
#include "support.hpp"

namespace {

using namespace percycle;
using support::reset;

/// Builds a random graph of futures beside a model of it. The model is a list of rules, each of which says
/// what a node becomes, given the nodes before it. A number that is not negative stands for a value.
class random_graph {
 public:
  explicit random_graph(unsigned seed) : random_(seed) { add_root(); }

  /// A callback that holds a future upstream of itself is a cycle, which only a completion breaks.
  ~random_graph() {
    for (const node& each : nodes_) {
      if (each.is_root) each.real.cancel();
    }
  }

  void step() {
    const int choice = pick(10);
    choice < 6 ? grow() : choice < 9 ? complete_one() : drop_one();
    while (loop_.tick() > 0) {
    }
    for (node& each : nodes_) {
      if (each.expected == pending) each.expected = each.rule();
      if (each.real.valid()) {
        ASSERT_EQ(each.real.ready() ? code_of(each.real.wait()) : pending, each.expected);
      }
    }
  }

 private:
  static constexpr int pending = -1, canceled = -2, error = -3, exception = -4;

  struct node {
    future<int> real;
    std::function<int()> rule;
    int expected = pending;
    bool is_root = false;
  };

  static int code_of(const outcome<int>& given) {
    if (given.has_value()) return given.value();
    return given.status() == status::canceled ? canceled
           : given.status() == status::error  ? error
                                              : exception;
  }

  int pick(std::size_t limit) { return static_cast<int>(random_() % limit); }
  int at(int index) const { return nodes_[index].expected; }

  int pick_held() {
    for (;;) {
      const int index = pick(nodes_.size());
      if (nodes_[index].real.valid()) return index;
    }
  }

  void add(future<int> real, std::function<int()> rule) {
    nodes_.push_back({std::move(real), std::move(rule)});
  }

  void add_root() {
    add(future<int>(), [] { return pending; });
    nodes_.back().is_root = true;
  }

  void complete_one() {
    node& target = nodes_[pick_held()];
    const int with = std::array{pick(100), pick(100), pick(100), canceled, error}[pick(5)];
    const bool won = with >= 0       ? target.real.complete(with)
                     : with == error ? target.real.fail(reset)
                                     : target.real.cancel();
    ASSERT_EQ(won, target.expected == pending);
    if (won) target.expected = with;
  }

  /// Consumes a derived future's handle, which takes the sealed path if it is pending.
  void drop_one() {
    const int a = pick_held();
    if (nodes_[a].is_root) return;
    add(std::move(nodes_[a].real).then([](int value) { return value; }), [=, this] { return at(a); });
  }

  void grow() {
    const int a = pick_held();
    const int b = pick_held();
    const future<int> x = nodes_[a].real;
    future<int> y = nodes_[b].real;
    const placement where = pick(3) == 0 ? placement(loop_) : placement();
    const auto mix = [](int left, int right) { return (left * 31 + right) % 1000; };
    const auto both = [=, this] {
      if (at(a) == pending || at(b) == pending) return pending;
      return at(a) < 0 ? at(a) : at(b) < 0 ? at(b) : mix(at(a), at(b));
    };
    switch (pick(11)) {
      case 0:
        return add(
            x.then([](int value) { return value % 3 == 0 ? throw std::range_error("") : value + 1; }, where),
            [=, this] { return at(a) < 0        ? at(a)
                               : at(a) % 3 == 0 ? exception
                                                : at(a) + 1; });
      case 1:
        return add(x.compose([y] { return y; }, where), [=, this] { return at(a) < 0 ? at(a) : at(b); });
      case 2:
        return add(x.handle([](const outcome<int>& given) { return code_of(given) + 10; }, where),
                   [=, this] { return at(a) == pending ? pending : at(a) + 10; });
      case 3:
        return add(x.exceptionally([](const failure&) { return 7; }, where),
                   [=, this] { return at(a) < pending ? 7 : at(a); });
      case 4:
        return add(x.exceptionally_compose([y](const failure&) { return y; }, where),
                   [=, this] { return at(a) < pending ? at(b) : at(a); });
      case 5:
        return add(x.when_complete([](const outcome<int>&) {}, where), [=, this] { return at(a); });
      case 6:
        return add(combine(x, y, mix, where), both);
      case 7:
        return add(all_of(std::array{x, y}).then([=](const values<int>& all) { return mix(all[0], all[1]); }),
                   both);
      case 8:
        return add_any_of(a, b);
      default:
        return add_root();
    }
  }

  /// When one step completes both inputs, either may win, so the model accepts the real choice between them.
  void add_any_of(int a, int b) {
    const future<int> first = any_of(nodes_[a].real, nodes_[b].real);
    const bool both_were_ready = at(a) != pending && at(b) != pending;
    add(first, [=, this] {
      if (at(a) == pending) return at(b);
      const bool b_won =
          !both_were_ready && at(b) != pending && first.ready() && code_of(first.wait()) == at(b);
      return b_won ? at(b) : at(a);
    });
  }

  std::mt19937 random_;
  run_loop loop_;
  std::vector<node> nodes_;
};

TEST(RandomGraphs, AgreeWithASequentialModel) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    random_graph graph(seed);
    for (int step = 0; step < 100; ++step) ASSERT_NO_FATAL_FAILURE(graph.step());
  }
}

}  // namespace
