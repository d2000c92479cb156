#include "wire.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

namespace percycle::allocators {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Totals, allocations, bytes, net_live, peak_live)
}

namespace percycle::probe {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scenario, name, family, occurrence, index, threads, fixed_iterations,
                                   min_seconds, warm_up_seconds, repetitions, manual_time, complexity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slice, iterations, real_seconds, cpu_seconds, loop_seconds, wall_seconds,
                                   threaded, only_preempted, label, counters, complexity_n, complexity_term,
                                   totals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, kind, scenario, iterations, library, file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, status, message, scenarios, malloc_library, slice)

namespace {

bool read_exactly(const Read& read, void* buffer, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const std::size_t count = read(static_cast<char*>(buffer) + done, size - done);
    if (count == 0) return false;
    done += count;
  }
  return true;
}

}  // namespace

template <class Message>
void send_message(int socket, const Message& message) {
  std::vector<std::uint8_t> bytes(sizeof(std::uint32_t));
  nlohmann::json::to_cbor(message, bytes);
  const auto length = static_cast<std::uint32_t>(bytes.size() - sizeof(std::uint32_t));
  std::memcpy(bytes.data(), &length, sizeof length);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL));
    if (count <= 0) return;
    done += count;
  }
}

template <class Message>
std::optional<Message> receive_message(const Read& read) {
  std::uint32_t length = 0;
  if (!read_exactly(read, &length, sizeof length)) return std::nullopt;
  std::vector<std::uint8_t> bytes(length);
  if (!read_exactly(read, bytes.data(), length)) return std::nullopt;
  return nlohmann::json::from_cbor(bytes).get<Message>();
}

template void send_message(int, const Request&);
template void send_message(int, const Reply&);
template std::optional<Request> receive_message(const Read&);
template std::optional<Reply> receive_message(const Read&);

}  // namespace percycle::probe
