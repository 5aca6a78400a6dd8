#include "placement/channels/channels.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "placement/pages/next_touch.hpp"
#include "topology/affinity.hpp"

namespace numagauge {
namespace {

int bank_of_channel(const Mapping& mapping, int channel) {
  const std::vector<int>& banks = mapping.near_banks();
  return banks[channel * banks.size() / mapping.layout().channels];
}

void carry_out(Transfer& transfer) {
  for (const CopyBlock& block : transfer.blocks) {
    if (block.row_bytes == 0) continue;
    for (std::size_t row = 0; row < block.rows; ++row) {
      std::memcpy(block.to + row * block.to_stride, block.from + row * block.from_stride,
                  block.row_bytes);
    }
  }
  transfer.done.store(true, std::memory_order_release);
}

// The least busy CPU beside the channel's bank, and a core's first CPU sooner than its sibling.
Seat seat_for_engine(const Mapping& mapping, int channel, const std::multiset<int>& busy_cpus) {
  const int bank = bank_of_channel(mapping, channel);
  int cluster = 0;
  while (mapping.bank_of(cluster) != bank) ++cluster;

  const Machine& machine = mapping.machine();
  const std::vector<int>& cpus = machine.domain_of(mapping.cluster(cluster).cpus.front()).cpus;
  const auto load = [&](int cpu) {
    return std::pair(busy_cpus.count(cpu), machine.cpu(cpu).sibling);
  };
  const int cpu = *std::min_element(cpus.begin(), cpus.end(),
                                    [&](int left, int right) { return load(left) < load(right); });
  return {.cpu = cpu, .cluster = cluster, .on_layout_core = false};
}

}  // namespace

Seating Channels::all_seats(const Mapping& mapping, const Seating& workers, ChannelMode mode) {
  if (mode != ChannelMode::engine) return workers;
  Seating seats = workers;
  std::multiset<int> busy_cpus;
  for (const Seat& seat : workers) busy_cpus.insert(seat.cpu);
  for (int channel = 0; channel < mapping.layout().channels; ++channel) {
    seats.push_back(seat_for_engine(mapping, channel, busy_cpus));
    busy_cpus.insert(seats.back().cpu);
  }
  return seats;
}

Channels::Channels(const Mapping& mapping, const Seating& workers, ChannelMode mode)
    : mode_(mode), channels_(mapping.layout().channels), channels_of_bank_(mapping.banks()) {
  for (int channel = 0; channel < count(); ++channel)
    channels_of_bank_[bank_of_channel(mapping, channel)].push_back(channel);
  // A bank that has no channel of its own shares one.
  for (int bank = 0; bank < mapping.banks(); ++bank) {
    std::vector<int>& own = channels_of_bank_[bank];
    if (own.empty()) own.push_back(bank * count() / mapping.banks());
  }
  if (mode != ChannelMode::engine) return;
  const Seating seats = all_seats(mapping, workers, mode);
  start_engines(mapping, std::span(seats).subspan(workers.size()));
}

void Channels::start_engines(const Mapping& mapping, std::span<const Seat> seats) {
  std::atomic<int> started{0};
  std::atomic<int> refused_cpu{-1};
  const auto engine = [&, this](Channel* channel, Seat seat) {
    if (!bind_thread({seat.cpu})) refused_cpu = seat.cpu;
    NextTouch::set_thread_node(mapping.node_of_cluster(seat.cluster));
    CpuClaim::set_thread_cpu(seat.cpu);
    // After this, the thread must not use the caller's variables.
    ++started;
    serve(*channel);
  };
  for (const Seat& seat : seats) engine_cpus_.emplace_back(seat.cpu);
  try {
    for (int index = 0; index < count(); ++index)
      channels_[index].engine = std::thread(engine, &channels_[index], seats[index]);
  } catch (const std::system_error& error) {
    stop_engines();
    throw Skipped("cannot start {} channel engines: {}; use --channel inline", count(),
                  error.what());
  }
  // A new thread inherits the caller's CPU and needs it to pin itself, so spinning would delay it.
  while (started < count()) std::this_thread::yield();
  if (refused_cpu >= 0) {
    stop_engines();
    throw Error("cannot pin a channel's engine to CPU {}; was the cpuset changed during the run?",
                refused_cpu.load());
  }
}

Channels::~Channels() { stop_engines(); }

void Channels::stop_engines() noexcept {
  closing_ = true;
  for (Channel& channel : channels_) {
    ++channel.posted;
    channel.posted.notify_one();
    if (channel.engine.joinable()) channel.engine.join();
  }
}

void Channels::serve(Channel& channel) {
  std::vector<Transfer*> taken;
  std::uint32_t seen = 0;
  while (!closing_) {
    wait_for_change(channel.posted, seen);
    seen = channel.posted;
    {
      const std::scoped_lock guard(channel.lock);
      taken.swap(channel.waiting);
    }
    for (Transfer* transfer : taken) carry_out(*transfer);
    taken.clear();
  }
}

int Channels::for_bank(int bank, int thread) const {
  const std::vector<int>& own = channels_of_bank_[bank];
  return own[thread % own.size()];
}

void Channels::start(int channel, Transfer& transfer) {
  Channel& path = channels_[channel];
  if (mode_ == ChannelMode::inline_copy) {
    const std::scoped_lock guard(path.lock);
    carry_out(transfer);
    return;
  }
  transfer.done.store(false, std::memory_order_relaxed);
  {
    const std::scoped_lock guard(path.lock);
    path.waiting.push_back(&transfer);
  }
  ++path.posted;
  path.posted.notify_one();
}

std::vector<Buffer> make_scratchpads(const Mapping& mapping, const Seating& seats, Bytes size) {
  std::vector<Buffer> pads;
  for (const Seat& seat : seats) {
    const Buffer& pad = pads.emplace_back(size, PageKind::base);
    steer(pad.bytes(), {{mapping.node_of_cluster(seat.cluster), 1}}, PageKind::base);
    touch(pad.bytes());
  }
  return pads;
}

}  // namespace numagauge
