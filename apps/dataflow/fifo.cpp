#include "apps/dataflow/fifo.hpp"

#include "placement/pages/census.hpp"

namespace numagauge {

// The two ends count tokens: the sender those that it has sent off, the receiver those whose room
// it has given back. One-end counts each token, and the others a buffer at a time.
class Connection {
 public:
  Connection(const FifoDesign& design, const Team& team, Channels& channels, int sender,
             int receiver)
      : team_(team),
        channels_(channels),
        direct_(design.buffering == Buffering::one_end),
        mirrored_(design.mirrored),
        slots_(design.buffering == Buffering::double_two_end ? 2 : 1),
        words_(direct_ ? design.footprint : design.footprint / 2 / slots_),
        seats_{team.seats()[sender], team.seats()[receiver]},
        channel_(channels.for_bank(team.mapping().bank_of(seats_[1].cluster), receiver)),
        memory_(make_scratchpads(team.mapping(), seats_,
                                 sizeof(End) + slots_ * words_ * sizeof(Token))),
        sender_(*new (memory_[0].data()) End),
        receiver_(*new (memory_[1].data()) End) {
    if (design.footprint < 4) throw Error("a FIFO needs at least 4 words");
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    for (const Transfer& transfer : receiver_.transfers) transfer.wait();
  }

  void write(Token token) {
    End& own = sender_;
    if (direct_) {
      await_room(1);
      tokens(receiver_)[own.place] = token;
      advance(own);
      publish(own, receiver_);
      return;
    }
    if (own.filled == 0) receiver_.transfers[own.place / words_].wait();
    tokens(own)[own.place] = token;
    advance(own);
    if (++own.filled == words_) flush();
  }

  void end() {
    if (sender_.filled > 0) flush();
    publish(sender_, receiver_, kEnded);
  }

  std::optional<Token> read() {
    End& own = receiver_;
    if (own.count == (own.seen & ~kEnded) && !await_tokens()) return std::nullopt;
    if (!direct_ && own.filled == 0) own.transfers[own.place / words_].wait();
    const Token token = tokens(own)[own.place];
    advance(own);
    if (direct_ || ++own.filled == words_) {
      own.filled = 0;
      publish(own, sender_);
    }
    return token;
  }

  void check_banks() const {
    for (std::size_t end = 0; end < 2; ++end) {
      const NodeBytes found = Census(memory_[end].bytes()).count();
      if (found.size() != 1 ||
          found.begin()->first != team_.mapping().node_of_cluster(seats_[end].cluster)) {
        throw Invalid(
            "a FIFO's buffer is not on its owner's bank (found {}); make sure that nothing else "
            "moves pages",
            describe(found));
      }
    }
  }

 private:
  static constexpr std::uint64_t kEnded = std::uint64_t{1} << 63;

  // Followed in memory by its tokens.
  struct End {
    alignas(kLineGap) std::uint64_t count = 0;
    std::uint64_t seen = 0;  // the other end's count, when last polled
    std::size_t place = 0;
    std::size_t filled = 0;  // of the current buffer
    alignas(kLineGap) std::atomic<std::uint64_t> published{0};
    alignas(kLineGap) std::atomic<std::uint64_t> mirror{0};
    std::array<Transfer, 2> transfers;
  };

  static Token* tokens(End& end) { return reinterpret_cast<Token*>(&end + 1); }

  void advance(End& own) const {
    ++own.count;
    if (++own.place == slots_ * words_) own.place = 0;
  }
  void publish(End& own, End& other, std::uint64_t flag = 0) const {
    own.published.store(own.count | flag, std::memory_order_release);
    if (mirrored_) other.mirror.store(own.count | flag, std::memory_order_release);
  }
  void poll_until(End& own, const End& other, const auto& enough) const {
    wait_until([&] {
      if (enough()) return true;
      if (team_.failed()) throw Error("another actor has failed");
      own.seen = (mirrored_ ? own.mirror : other.published).load(std::memory_order_acquire);
      return enough();
    });
  }
  // For the tokens that have been written, and `more`.
  void await_room(std::size_t more) const {
    poll_until(sender_, receiver_,
               [&] { return sender_.count + more - sender_.seen <= slots_ * words_; });
  }
  bool await_tokens() const {
    poll_until(receiver_, sender_, [&] { return receiver_.seen != receiver_.count; });
    return (receiver_.seen & ~kEnded) != receiver_.count;
  }

  void flush() {
    await_room(0);
    const std::size_t first = (sender_.count - sender_.filled) % (slots_ * words_);
    Transfer& transfer = receiver_.transfers[first / words_];
    transfer.blocks[0] = {reinterpret_cast<std::byte*>(tokens(sender_) + first),
                          reinterpret_cast<std::byte*>(tokens(receiver_) + first),
                          std::exchange(sender_.filled, 0) * sizeof(Token)};
    channels_.start(channel_, transfer);
    if (slots_ == 1) transfer.wait();
    publish(sender_, receiver_);
  }

  const Team& team_;
  Channels& channels_;
  bool direct_;
  bool mirrored_;
  std::size_t slots_;
  std::size_t words_;
  Seating seats_;
  int channel_;
  std::vector<Buffer> memory_;
  End& sender_;
  End& receiver_;
};

void connect(OutputPort& from, InputPort& to, const FifoDesign& design, const Team& team,
             Channels& channels) {
  if (to.connection) throw Error("an input port takes one connection; disconnect it first");
  to.connection = from.connections.emplace_back(
      std::make_shared<Connection>(design, team, channels, from.thread, to.thread));
}

void disconnect(OutputPort& from, InputPort& to) {
  std::erase(from.connections, std::exchange(to.connection, nullptr));
}

void write(OutputPort& port, Token token) {
  for (const auto& connection : port.connections) connection->write(token);
}

std::optional<Token> read(InputPort& port) { return port.connection->read(); }

void end_of_transmission(OutputPort& port) {
  for (const auto& connection : port.connections) connection->end();
}

void check_banks(const InputPort& port) { port.connection->check_banks(); }

}  // namespace numagauge
