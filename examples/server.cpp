// A loopback server on Asio, and its client. Each request asks three backends, which may be too slow.
// `harness --exec=./server` shows that a request allocates nothing.
#include <array>
#include <chrono>
#include <cstdio>
#include <percycle/asio.hpp>
#include <percycle/completion.hpp>
#include <percycle/region.hpp>

// After ours, which gives Asio 1.22 a header that it lacks.
#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>

using namespace std::chrono_literals;
using asio::ip::tcp;
using percycle::cancel_token;
using percycle::task;
using percycle::use_task;
using executor = percycle::asio_executor<asio::io_context::executor_type>;

constexpr int too_slow = -1;

/// Stands for a call to another service, which hangs on one question in ten.
task<int> ask_backend(asio::io_context& context, int question, cancel_token stop) {
  asio::steady_timer answer(context, question % 10 == 0 ? 1h : 0h);
  co_await answer.async_wait(use_task(stop)).or_return();
  co_return question;
}

task<int> answer(asio::io_context& context, int question, cancel_token stop) {
  const auto ask = [&](const cancel_token& until) { return ask_backend(context, question, until); };
  const auto [a, b, c] = co_await percycle::when_all(stop, ask, ask, ask).or_return();
  co_return a + b + c;
}

task<> serve(asio::io_context& context, tcp::socket socket, cancel_token stop) {
  const executor home(context.get_executor());
  for (int message = 0;;) {
    const auto buffer = asio::buffer(&message, sizeof(message));
    const auto request = co_await asio::async_read(socket, buffer, use_task(stop)).as_outcome();
    if (!request.has_value()) co_return;  // the client has left, or the server is stopping

    const auto work = [&](const cancel_token& until) { return answer(context, message, until); };
    const auto reply = co_await percycle::with_timeout(home, 2ms, work, stop).as_outcome();
    message = reply.has_value() ? reply.value() : too_slow;
    co_await asio::async_write(socket, buffer, use_task(stop)).or_return();
  }
}

task<> listen(asio::io_context& context, tcp::acceptor& acceptor, percycle::scope& connections) {
  for (;;) {
    tcp::socket socket = co_await acceptor.async_accept(use_task(connections.token())).or_return();
    connections.spawn(serve(context, std::move(socket), connections.token()));
  }
}

struct report {
  int answers = 0;
  int timeouts = 0;
};

task<report> send_requests(tcp::socket& socket, int count) {
  report made;
  for (int question = 0; question < count; ++question) {
    int message = question;
    const auto buffer = asio::buffer(&message, sizeof(message));
    co_await asio::async_write(socket, buffer, use_task);
    co_await asio::async_read(socket, buffer, use_task);
    made.answers += message == 3 * question;
    made.timeouts += message == too_slow;
  }
  co_return made;
}

task<report> client(asio::io_context& context, tcp::endpoint address) {
  tcp::socket socket(context);
  co_await socket.async_connect(address, use_task);
  co_await send_requests(socket, 200);  // the pool grows to what the server needs

  // A region stays open while its coroutine is suspended, so this one takes in the server too.
  const percycle::region steady("1000 requests");
  percycle::budget_bytes(steady, 0);
  co_return co_await send_requests(socket, 1000);
}

task<report> run(asio::io_context& context) {
  tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
  percycle::scope server;
  server.spawn(listen(context, acceptor, server));
  task<report> finished = co_await client(context, acceptor.local_endpoint()).when_ready();
  server.request_stop();
  co_await server.join();
  co_return finished.take();
}

int main() {
  percycle::reserve_blocks(64, 2, 1024);
  asio::io_context context;
  task<report> running = run(context);
  context.run();
  const report made = running.take();
  std::printf("%d answers, %d timeouts\n", made.answers, made.timeouts);
  return made.answers + made.timeouts == 1000 && made.timeouts >= 100 ? 0 : 1;
}
