#include "wire.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

namespace percycle::allocators {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Totals, allocations, bytes, net_live, peak_live, others_allocations,
                                   others_bytes, late_bytes, bypassed)
}

namespace percycle::reports {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ending, cause, text, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scenario, name, batch, family, occurrence, index, threads,
                                   fixed_iterations, min_seconds, warm_up_seconds, repetitions, manual_time,
                                   real_time, has_unit, unit, complexity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CounterUnit, rate, inverted, binary, of_cpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, iterations, real_seconds, cpu_seconds, waiting_seconds,
                                   pausing_seconds, loop_seconds, set_up_seconds, other_threads_seconds,
                                   other_processes_seconds, label, counters, units, complexity_n,
                                   complexity_term, totals, has_each_cycle, cycle_durations, steady_durations,
                                   clock_ns)
}  // namespace percycle::reports

namespace percycle::probe {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, kind, scenario, iterations, cpu, confined, tentative_seconds,
                                   tentative_loop, times_each_cycle, library, file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, ended, ending, claims, scenarios, forkable, waited_seconds, process,
                                   malloc_library, call)

namespace {

bool read_exactly(const Read& read, void* buffer, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const std::size_t count = read(static_cast<char*>(buffer) + done, size - done);
    if (count == 0) return false;
    done += count;
  }
  return true;
}

// Descriptors travel beside a byte of ordinary data.
struct Parcel {
  using Descriptors = std::array<int, 2>;
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};

  cmsghdr* header() { return reinterpret_cast<cmsghdr*>(control.data()); }
};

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

void send_descriptors(int socket, const std::array<int, 2>& descriptors) {
  Parcel parcel;
  parcel.header()->cmsg_len = CMSG_LEN(sizeof descriptors);
  parcel.header()->cmsg_level = SOL_SOCKET;
  parcel.header()->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(parcel.header()), descriptors.data(), sizeof descriptors);
  TEMP_FAILURE_RETRY(sendmsg(socket, &parcel.message, MSG_NOSIGNAL));
}

std::array<int, 2> receive_descriptors(int socket) {
  Parcel parcel;
  std::array<int, 2> descriptors{-1, -1};
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.message, 0)) > 0 &&
      parcel.header()->cmsg_len == CMSG_LEN(sizeof descriptors)) {
    std::memcpy(descriptors.data(), CMSG_DATA(parcel.header()), sizeof descriptors);
  }
  return descriptors;
}

template void send_message(int, const Request&);
template void send_message(int, const Reply&);
template std::optional<Request> receive_message(const Read&);
template std::optional<Reply> receive_message(const Read&);

}  // namespace percycle::probe
