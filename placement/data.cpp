#include "placement/data.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/stop.hpp"

namespace numagauge {
namespace {

NodeWeights to_nodes(const BankShares& banks, const Mapping& mapping) {
  NodeWeights nodes;
  for (const BankShare& share : banks) nodes[mapping.node_of_bank(share.bank)] += share.weight;
  int divisor = 0;
  for (const auto& [node, weight] : nodes) divisor = std::gcd(divisor, weight);
  for (auto& [node, weight] : nodes) weight /= divisor;
  return nodes;
}

// One more than there are parts: the last is the array's size.
std::vector<Bytes> part_offsets(const Partition& partition, Bytes unit_bytes, PageKind pages) {
  std::vector<Bytes> offsets{0};
  for (const Part& part : partition.parts) {
    offsets.push_back(offsets.back() + round_up(part.units.size() * unit_bytes, page_size(pages)));
  }
  return offsets;
}

// Banks that share a node share a replica too.
std::set<int> replica_nodes(const Partition& partition, const Mapping& mapping) {
  std::set<int> nodes;
  for (const Part& part : partition.parts) nodes.insert(mapping.node_of_cluster(part.cluster));
  return nodes;
}

}  // namespace

Bytes DataSpec::bytes() const {
  Bytes sum = 0;
  for (const ArraySpec& array : arrays) sum += array.unit_bytes * partition.units();
  return sum;
}

Demand Data::demand(const DataSpec& spec, const PagePolicy& policy, PageKind pages,
                    const Mapping& mapping, const Seating& seats) {
  const auto node_of_thread = [&](std::size_t thread) {
    return mapping.machine().domain_of(seats[thread].cpu).nearest;
  };
  Demand demand;
  for (const ArraySpec& array : spec.arrays) {
    const std::vector<Bytes> offsets = part_offsets(spec.partition, array.unit_bytes, pages);
    if (policy.replicates && array.read_only) {
      for (const int node : replica_nodes(spec.partition, mapping)) demand[node] += offsets.back();
      continue;
    }
    for (std::size_t index = 0; index < spec.partition.parts.size(); ++index) {
      const Part& part = spec.partition.parts[index];
      NodeWeights nodes = to_nodes(policy.banks(part.cluster), mapping);
      if (nodes.empty()) nodes[node_of_thread(policy.serial_start ? 0 : part.threads.begin)] = 1;
      add_demand(demand, nodes, offsets[index + 1] - offsets[index]);
    }
  }
  return demand;
}

Data::Data(DataSpec spec, PagePolicy policy, PageKind pages, Team& team)
    : spec_(std::move(spec)),
      policy_(std::move(policy)),
      pages_(pages),
      mapping_(team.mapping()),
      seats_(team.seats()) {
  for (const Part& part : partition().parts) part_banks_.push_back(policy_.banks(part.cluster));
  for (const ArraySpec& array : spec_.arrays) map_array(array);
  const auto each_region = [&](const auto& action) {
    for (const Array& array : arrays_) {
      for (const Copy& copy : array.copies) {
        for (const Region& region : regions(array, copy)) action(region);
      }
    }
  };
  const bool keeps_default_policy = policy_.mover && policy_.mover->needs_default_policy;
  if (!keeps_default_policy)
    each_region([&](const Region& region) { steer(region.bytes, region.nodes, pages_); });
  if (policy_.serial_start) {
    for (int thread = 0; thread < team.size(); ++thread) fill_share(thread);
  } else {
    team.run([&](int thread) { fill_share(thread); });
  }
  each_region([](const Region& region) { hold(region.bytes, region.nodes); });
}

void Data::map_array(const ArraySpec& spec) {
  Array& array = arrays_.emplace_back();
  array.part_offsets = part_offsets(partition(), spec.unit_bytes, pages_);
  array.copy_of_cluster.resize(mapping_.clusters());
  const bool replicated = policy_.replicates && spec.read_only;
  for (const int node : replicated ? replica_nodes(partition(), mapping_) : std::set{kNowhere}) {
    for (int cluster = 0; cluster < mapping_.clusters(); ++cluster) {
      if (mapping_.node_of_cluster(cluster) == node)
        array.copy_of_cluster[cluster] = array.copies.size();
    }
    array.copies.push_back({Buffer(array.part_offsets.back(), pages_), node});
  }
}

Bytes Data::offset_of(std::size_t array, std::size_t index) const {
  const std::size_t part = partition().part_of(index);
  return arrays_[array].part_offsets[part] +
         (index - partition().parts[part].units.begin) * spec_.arrays[array].unit_bytes;
}

std::vector<Data::Region> Data::regions(const Array& array, const Copy& copy) const {
  std::vector<Region> regions;
  for (std::size_t part = 0; part < partition().parts.size(); ++part) {
    NodeWeights nodes = copy.replica_node == kNowhere ? to_nodes(part_banks_[part], mapping_)
                                                      : NodeWeights{{copy.replica_node, 1}};
    if (regions.empty() || regions.back().nodes != nodes)
      regions.push_back({{part, part}, {}, std::move(nodes)});
    Region& region = regions.back();
    region.parts.end = part + 1;
    const Bytes start = array.part_offsets[region.parts.begin];
    region.bytes = copy.buffer.bytes().subspan(start, array.part_offsets[part + 1] - start);
  }
  std::erase_if(regions, [](const Region& region) { return region.bytes.empty(); });
  return regions;
}

void Data::fill(std::size_t array, const Copy& copy, Units units) const {
  const ArraySpec& spec = spec_.arrays[array];
  for (std::size_t index = units.begin; index < units.end; ++index) {
    check_stop();
    std::byte* at = copy.buffer.data() + offset_of(array, index);
    touch({at, spec.unit_bytes});
    if (spec.fill) spec.fill(index, at);
  }
}

void Data::fill_share(int thread) const {
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    const Copy& copy = arrays_[array].copy_for(seats_[thread].cluster);
    Units units = partition().slices[thread];
    if (copy.replica_node != kNowhere) {
      const auto uses_copy = [&](const Seat& seat) {
        return &arrays_[array].copy_for(seat.cluster) == &copy;
      };
      units = Units{0, partition().units()}.piece(
          std::count_if(seats_.begin(), seats_.begin() + thread, uses_copy),
          std::count_if(seats_.begin(), seats_.end(), uses_copy));
    }
    fill(array, copy, units);
  }
}

int Data::bank_of(std::size_t array, std::size_t index, int cluster) const {
  const Copy& copy = arrays_[array].copy_for(cluster);
  if (copy.replica_node != kNowhere) return mapping_.bank_of(cluster);
  const std::size_t part = partition().part_of(index);
  const BankShares& banks = part_banks_[part];
  if (banks.empty()) {
    const bool stays_with_main = policy_.serial_start && !policy_.mover;
    return mapping_.bank_of(stays_with_main ? seats_.front().cluster
                                            : partition().parts[part].cluster);
  }
  // Among interleaved banks that share the page's node, pages take turns.
  const Bytes offset = offset_of(array, index);
  const std::size_t turn = offset / page_size(pages_);
  for (std::size_t step = 0; step < banks.size() && copy.census; ++step) {
    const int bank = banks[(turn + step) % banks.size()].bank;
    if (mapping_.node_of_bank(bank) == copy.census->node_at(offset)) return bank;
  }
  return banks.front().bank;
}

void Data::release() {
  if (!policy_.mover) return;
  for (const Array& array : arrays_) {
    for (const Copy& copy : array.copies) {
      const MovableArray movable{copy.buffer.bytes(), partition().parts.size(), pages_};
      released_.push_back(policy_.mover->release(movable));
    }
  }
}

}  // namespace numagauge
