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
    for (std::size_t row = 0; block.row_bytes > 0 && row < block.rows; ++row) {
      std::memcpy(block.to + row * block.to_stride, block.from + row * block.from_stride,
                  block.row_bytes);
    }
  }
  transfer.done.store(true, std::memory_order_release);
}

}  // namespace

Seating Channels::all_seats(const Mapping& mapping, const Seating& workers, ChannelMode mode) {
  Seating seats = workers;
  std::multiset<int> busy;
  for (const Seat& seat : workers) busy.insert(seat.cpu);
  for (int channel = 0; mode == ChannelMode::engine && channel < mapping.layout().channels;
       ++channel) {
    int cluster = 0;
    while (mapping.bank_of(cluster) != bank_of_channel(mapping, channel)) ++cluster;
    const Machine& machine = mapping.machine();
    const std::vector<int>& cpus = machine.domain_of(mapping.cluster(cluster).cpus.front()).cpus;
    const auto load = [&](int cpu) { return std::pair(busy.count(cpu), machine.cpu(cpu).sibling); };
    const int cpu = *std::min_element(cpus.begin(), cpus.end(),
                                      [&](int a, int b) { return load(a) < load(b); });
    busy.insert(cpu);
    seats.push_back({cpu, cluster, false});
  }
  return seats;
}

Channels::Channels(const Mapping& mapping, const Seating& workers, ChannelMode mode)
    : mode_(mode), channels_(mapping.layout().channels), of_bank_(mapping.banks()) {
  for (int channel = 0; channel < count(); ++channel)
    of_bank_[bank_of_channel(mapping, channel)].push_back(channel);
  for (int bank = 0; bank < mapping.banks(); ++bank) {
    if (of_bank_[bank].empty()) of_bank_[bank].push_back(bank * count() / mapping.banks());
  }
  if (mode != ChannelMode::engine) return;
  const Seating seats = all_seats(mapping, workers, mode);
  std::atomic<int> started{0};
  std::atomic<int> refused_cpu{-1};
  int created = 0;
  try {
    for (; created < count(); ++created) {
      channels_[created].engine =
          std::thread([&, channel = &channels_[created], seat = seats[workers.size() + created]] {
            if (!bind_thread({seat.cpu})) refused_cpu = seat.cpu;
            NextTouch::set_thread_node(mapping.node_of_cluster(seat.cluster));
            ++started;
            serve(*channel);
          });
    }
  } catch (const std::system_error& error) {
    stop_engines();
    throw Skipped("cannot start {} channel engines: {}; use --channel inline", count(),
                  error.what());
  }
  wait_until([&] { return started == created; });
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
  for (std::uint32_t seen = 0; !closing_; taken.clear()) {
    wait_for_change(channel.posted, seen);
    seen = channel.posted;
    {
      const std::scoped_lock guard(channel.lock);
      taken.swap(channel.waiting);
    }
    for (Transfer* transfer : taken) carry_out(*transfer);
  }
}

int Channels::for_bank(int bank, int thread) const {
  return of_bank_[bank][thread % of_bank_[bank].size()];
}

void Channels::start(int channel, Transfer& transfer) {
  Channel& path = channels_[channel];
  {
    const std::scoped_lock guard(path.lock);
    if (mode_ == ChannelMode::inline_copy) {
      carry_out(transfer);
      return;
    }
    transfer.done.store(false, std::memory_order_relaxed);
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
