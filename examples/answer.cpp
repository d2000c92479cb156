#include <cstdio>
#include <percycle/completion.hpp>
#include <thread>

int main() {
  auto [source, task] = percycle::make_source<int>();
  const std::jthread producer([source = std::move(source)]() mutable { source.try_set_result(42); });
  std::printf("%d\n", task.get());
}
