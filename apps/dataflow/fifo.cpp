// The two ends of a connection count tokens: the sender those that it has written, the receiver
// those that it has read. Each publishes its count with release order and polls the other's with
// acquire order, so that tokens are written before they are read, and read before they are
// overwritten. With one buffer a count is published after every token, and otherwise after every
// buffer.
#include "apps/dataflow/fifo.hpp"

#include "placement/pages/census.hpp"

namespace numagauge::dataflow {

class Connection {
 public:
  Connection(const FifoDesign& design, const Team& team, Channels& channels, int sender,
             int receiver)
      : team_(team),
        channels_(channels),
        one_end_(design.buffering == Buffering::one_end),
        mirrored_(design.polling == Polling::mirrored),
        double_buffered_(design.buffering == Buffering::double_two_end),
        buffer_words_(buffer_words(design)),
        ring_words_(double_buffered_ ? 2 * buffer_words_ : buffer_words_),
        seats_{team.seats()[sender], team.seats()[receiver]},
        channel_(channels.for_bank(team.mapping().bank_of(seats_.back().cluster), receiver)),
        memory_(
            make_scratchpads(team.mapping(), seats_, sizeof(End) + ring_words_ * sizeof(Token))),
        sender_(*new (memory_.front().data()) End),
        receiver_(*new (memory_.back().data()) End) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    for (const Transfer& transfer : receiver_.transfers) transfer.wait();
  }

  void write(Token token) {
    if (one_end_) {
      await_room(1);
      ring(receiver_)[sender_.position] = token;
      advance(sender_);
      publish(sender_, receiver_);
      return;
    }
    // The channel may still be copying what this buffer held before.
    if (sender_.in_buffer == 0) transfer_at(sender_.position).wait();
    ring(sender_)[sender_.position] = token;
    advance(sender_);
    ++sender_.in_buffer;
    if (sender_.in_buffer == buffer_words_) send_buffer();
  }

  void end_transmission() {
    if (sender_.in_buffer > 0) send_buffer();
    publish(sender_, receiver_, kEnded);
  }

  std::optional<Token> read() {
    if (!has_tokens()) {
      poll_until(receiver_, sender_, [this] { return receiver_.seen != receiver_.count; });
      const bool has_ended = !has_tokens();
      if (has_ended) return std::nullopt;
    }
    // A buffer is announced when its copy starts.
    if (!one_end_ && receiver_.in_buffer == 0) transfer_at(receiver_.position).wait();
    const Token token = ring(receiver_)[receiver_.position];
    advance(receiver_);
    ++receiver_.in_buffer;
    if (one_end_ || receiver_.in_buffer == buffer_words_) {
      receiver_.in_buffer = 0;
      publish(receiver_, sender_);
    }
    return token;
  }

  void check_banks() const {
    for (std::size_t end = 0; end < seats_.size(); ++end) {
      const NodeBytes found = Census(memory_[end].bytes()).count();
      const int home = team_.mapping().node_of_cluster(seats_[end].cluster);
      if (found.size() == 1 && found.contains(home)) continue;
      throw Invalid(
          "a FIFO's buffer is not on its owner's bank (found {}); make sure that nothing else "
          "moves pages",
          describe(found));
    }
  }

 private:
  // Set in the sender's last published count.
  static constexpr std::uint64_t kEnded = std::uint64_t{1} << 63;

  // An end lies on its owner's bank, and is followed in memory by its ring of one or two buffers.
  struct End {
    alignas(kLineGap) std::uint64_t count = 0;
    std::uint64_t seen = 0;     // the other end's count, when it was last polled
    std::size_t position = 0;   // in the ring
    std::size_t in_buffer = 0;  // tokens written to the current buffer, or read from it
    alignas(kLineGap) std::atomic<std::uint64_t> published{0};
    alignas(kLineGap) std::atomic<std::uint64_t> mirror{0};  // of the other end's `published`
    std::array<Transfer, 2> transfers;                       // into each of the receiver's buffers
  };

  static std::size_t buffer_words(const FifoDesign& design) {
    if (design.words < kLeastFifoWords)
      throw Error("a FIFO needs at least {} words", kLeastFifoWords);
    if (design.buffering == Buffering::one_end) return design.words;
    if (design.buffering == Buffering::two_end) return design.words / 2;
    return design.words / 4;
  }

  static Token* ring(End& end) { return reinterpret_cast<Token*>(&end + 1); }
  Transfer& transfer_at(std::size_t position) const {
    return receiver_.transfers[position / buffer_words_];
  }
  bool has_tokens() const { return (receiver_.seen & ~kEnded) != receiver_.count; }

  void advance(End& own) const {
    ++own.count;
    ++own.position;
    if (own.position == ring_words_) own.position = 0;
  }

  void publish(End& own, End& other, std::uint64_t flag = 0) const {
    own.published.store(own.count | flag, std::memory_order_release);
    if (mirrored_) other.mirror.store(own.count | flag, std::memory_order_release);
  }

  // It reads the other end's count only if what it has already seen is not enough.
  template <typename Condition>
  void poll_until(End& own, const End& other, const Condition& is_enough) const {
    wait_until([&] {
      if (is_enough()) return true;
      if (team_.failed()) throw Error("another actor has failed");
      const std::atomic<std::uint64_t>& counter = mirrored_ ? own.mirror : other.published;
      own.seen = counter.load(std::memory_order_acquire);
      return is_enough();
    });
  }

  // Waits until the receiver's ring can hold the tokens that have been written, and `more`.
  void await_room(std::size_t more) const {
    poll_until(sender_, receiver_,
               [&] { return sender_.count + more - sender_.seen <= ring_words_; });
  }

  void send_buffer() {
    await_room(0);
    const std::size_t first = (sender_.count - sender_.in_buffer) % ring_words_;
    Transfer& transfer = transfer_at(first);
    transfer.blocks[0] = {.from = reinterpret_cast<std::byte*>(ring(sender_) + first),
                          .to = reinterpret_cast<std::byte*>(ring(receiver_) + first),
                          .row_bytes = sender_.in_buffer * sizeof(Token)};
    sender_.in_buffer = 0;
    channels_.start(channel_, transfer);
    if (!double_buffered_) transfer.wait();
    publish(sender_, receiver_);
  }

  const Team& team_;
  Channels& channels_;
  bool one_end_;
  bool mirrored_;
  bool double_buffered_;
  std::size_t buffer_words_;
  std::size_t ring_words_;
  Seating seats_;  // the sender's and the receiver's
  int channel_;
  std::vector<Buffer> memory_;
  End& sender_;
  End& receiver_;
};

void connect(OutputPort& from, InputPort& to, const FifoDesign& design, const Team& team,
             Channels& channels) {
  if (to.connection) throw Error("an input port takes one connection; disconnect it first");
  to.connection = std::make_shared<Connection>(design, team, channels, from.thread, to.thread);
  from.connections.push_back(to.connection);
}

void disconnect(OutputPort& from, InputPort& to) {
  std::erase(from.connections, to.connection);
  to.connection.reset();
}

void write(OutputPort& port, Token token) {
  for (const auto& connection : port.connections) connection->write(token);
}

std::optional<Token> read(InputPort& port) { return port.connection->read(); }

void end_of_transmission(OutputPort& port) {
  for (const auto& connection : port.connections) connection->end_transmission();
}

void check_banks(const InputPort& port) { port.connection->check_banks(); }

}  // namespace numagauge::dataflow
