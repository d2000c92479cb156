// Messages on the socket: a length, then CBOR, which keeps any byte and any double whatever the locale.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>

#include "protocol.hpp"

namespace percycle::probe {

/// Reads up to `size` bytes. Returns 0 when no more will come.
using Read = std::function<std::size_t(void* buffer, std::size_t size)>;

/// For a Request or a Reply. A vanished peer shows at the next receive.
template <class Message>
void send_message(int socket, const Message& message);

template <class Message>
std::optional<Message> receive_message(const Read& read);

/// Hands two open files to the process at the other end.
void send_descriptors(int socket, const std::array<int, 2>& descriptors);
std::array<int, 2> receive_descriptors(int socket);

}  // namespace percycle::probe
