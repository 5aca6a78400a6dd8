// FIFO channels between pinned actors, after the dataflow paper's five calls: connect, disconnect,
// read, write and end_of_transmission. An output with several connections broadcasts.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "placement/channels/channels.hpp"
#include "placement/work/team.hpp"

namespace numagauge::dataflow {

using Token = std::uint32_t;

// One buffer at the receiver; one at each end, with a channel that copies between them while the
// sender waits; or two at each end, so that it need not wait.
enum class Buffering { one_end, two_end, double_two_end };

// Each end polls the other's counter, or a copy of it in its own memory, which the other keeps up.
enum class Polling { direct, mirrored };

// One for each buffer of `double_two_end`.
inline constexpr std::size_t kLeastFifoWords = 4;

struct FifoDesign {
  Buffering buffering = Buffering::one_end;
  std::size_t words = kLeastFifoWords;  // in all of a connection's buffers together
  Polling polling = Polling::direct;
};

class Connection;

// A port belongs to one thread of the team; its buffers lie on that thread's bank.
struct OutputPort {
  int thread = 0;
  std::vector<std::shared_ptr<Connection>> connections = {};
};
struct InputPort {
  int thread = 0;
  std::shared_ptr<Connection> connection = nullptr;
};

// Neither port may be in use meanwhile. The team and the channels must outlive the connection,
// which the two ports own together. `disconnect` drops what has not been read.
void connect(OutputPort& from, InputPort& to, const FifoDesign& design, const Team& team,
             Channels& channels);
void disconnect(OutputPort& from, InputPort& to);

// These wait only while a buffer is full or empty. They throw Error if another thread of the team
// has thrown, since the wait might then never end.
void write(OutputPort& port, Token token);
// Nothing, once the transmission has ended and all of it has been read.
std::optional<Token> read(InputPort& port);
// Sends what is left in a part-filled buffer.
void end_of_transmission(OutputPort& port);

// Throws Invalid unless each end of the port's connection lies on its owner's node.
void check_banks(const InputPort& port);

}  // namespace numagauge::dataflow
