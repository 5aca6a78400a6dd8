#include "placement/data.hpp"

#include <algorithm>
#include <set>

#include "base/stop.hpp"
#include "placement/pages/huge_pages.hpp"
#include "placement/pages/stray_frames.hpp"

namespace numagauge {
namespace {

// One more than there are parts: the last is the array's size.
std::vector<Bytes> part_offsets(const DataSpec& spec, Bytes unit_bytes, PageKind pages) {
  const Bytes alignment = spec.has_no_gaps ? base_page_size() : page_size(pages);
  std::vector<Bytes> offsets{0};
  for (const Part& part : spec.partition.parts) {
    const Bytes padded_size = round_up(part.units.size() * unit_bytes, alignment);
    offsets.push_back(offsets.back() + padded_size);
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
  const std::vector<Part>& parts = spec.partition.parts;
  Demand demand;
  for (const ArraySpec& array : spec.arrays) {
    const std::vector<Bytes> offsets = part_offsets(spec, array.unit_bytes, pages);
    if (policy.replicates && array.read_only) {
      for (const int node : replica_nodes(spec.partition, mapping)) demand[node] += offsets.back();
      continue;
    }
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const Seat& owner = seats[parts[index].threads.begin];
      add_demand(demand, start_nodes(policy, mapping, owner, seats.front()),
                 offsets[index + 1] - offsets[index]);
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

  const std::vector<Region> placed = all_regions();
  const bool keeps_default_policy = policy_.mover && policy_.mover->needs_default_policy;
  if (!keeps_default_policy) {
    for (const Region& region : placed) steer(region.bytes, region.nodes, pages_);
  }
  if (policy_.serial_start) {
    for (int thread = 0; thread < team.size(); ++thread) fill_share(thread);
  } else {
    team.run([&](int thread) { fill_share(thread); });
  }
  for (const Region& region : placed) hold(region.bytes, region.nodes);
  if (pages_ != PageKind::huge) return;
  for (const Array& array : arrays_) {
    for (const Copy& copy : array.copies) bring_back_strays(array, copy);
  }
}

void Data::map_array(const ArraySpec& spec) {
  Array& array = arrays_.emplace_back();
  array.part_offsets = part_offsets(spec_, spec.unit_bytes, pages_);
  array.copy_of_cluster.assign(mapping_.clusters(), 0);
  const Bytes size = array.part_offsets.back();
  const bool replicated = policy_.replicates && spec.read_only;
  if (!replicated) {
    array.copies.push_back({Buffer(size, pages_)});
    for (const auto frame : split_frames(array, array.copies.back())) forbid_huge_pages(frame);
    return;
  }
  for (const int node : replica_nodes(partition(), mapping_)) {
    for (int cluster = 0; cluster < mapping_.clusters(); ++cluster) {
      if (mapping_.node_of_cluster(cluster) == node)
        array.copy_of_cluster[cluster] = array.copies.size();
    }
    array.copies.push_back({Buffer(size, pages_), node});
  }
}

// A huge page lies on one node, so one that two parts shared would be remote for one of them.
std::vector<std::span<std::byte>> Data::split_frames(const Array& array, const Copy& copy) const {
  if (pages_ != PageKind::huge) return {};
  const std::vector<Bytes> borders(array.part_offsets.begin(), array.part_offsets.end() - 1);
  return huge_frames_cut_at(copy.buffer.bytes(), borders);
}

Bytes Data::offset_of(std::size_t array, std::size_t index) const {
  const std::size_t part = partition().part_of(index);
  const std::size_t index_in_part = index - partition().parts[part].units.begin;
  return arrays_[array].part_offsets[part] + index_in_part * spec_.arrays[array].unit_bytes;
}

std::vector<Data::Region> Data::regions(const Array& array, const Copy& copy) const {
  std::vector<Region> regions;
  for (std::size_t part = 0; part < partition().parts.size(); ++part) {
    const NodeWeights nodes = copy.is_replica() ? NodeWeights{{copy.replica_node, 1}}
                                                : to_nodes(part_banks_[part], mapping_);
    const bool extends_last = !regions.empty() && regions.back().nodes == nodes;
    if (!extends_last) regions.push_back({.parts = {part, part}, .nodes = nodes});
    Region& region = regions.back();
    region.parts.end = part + 1;
    const Bytes start = array.part_offsets[region.parts.begin];
    region.bytes = copy.buffer.bytes().subspan(start, array.part_offsets[part + 1] - start);
  }
  std::erase_if(regions, [](const Region& region) { return region.bytes.empty(); });
  return regions;
}

std::vector<Data::Region> Data::all_regions() const {
  std::vector<Region> all;
  for (const Array& array : arrays_) {
    for (const Copy& copy : array.copies) {
      for (Region& region : regions(array, copy)) all.push_back(std::move(region));
    }
  }
  return all;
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

// The threads that use a replica write all of it between them.
Units Data::share_of_replica(const Array& array, int thread) const {
  const Copy& replica = array.copy_for(seats_[thread].cluster);
  const auto uses_replica = [&](const Seat& seat) {
    return &array.copy_for(seat.cluster) == &replica;
  };
  const auto users_before = std::count_if(seats_.begin(), seats_.begin() + thread, uses_replica);
  const auto users = std::count_if(seats_.begin(), seats_.end(), uses_replica);
  return Units{0, partition().units()}.piece(users_before, users);
}

void Data::fill_share(int thread) const {
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    const Copy& copy = arrays_[array].copy_for(seats_[thread].cluster);
    const Units share =
        copy.is_replica() ? share_of_replica(arrays_[array], thread) : partition().slices[thread];
    fill(array, copy, share);
  }
}

// The nodes to which the first writers of a part without banks may send its pages.
std::vector<int> Data::writers_nodes(const Part& part) const {
  const Units writers = policy_.serial_start ? Units{0, 1} : part.threads;
  std::set<int> nodes;
  for (std::size_t thread = writers.begin; thread < writers.end; ++thread) {
    for (const int node : mapping_.machine().touch_nodes(seats_[thread].cpu)) nodes.insert(node);
  }
  return {nodes.begin(), nodes.end()};
}

void Data::bring_back_strays(const Array& array, const Copy& copy) const {
  for (const Region& region : regions(array, copy)) {
    if (!region.nodes.empty()) {
      even_out_frames(region.bytes, region.nodes);
      continue;
    }
    for (std::size_t part = region.parts.begin; part < region.parts.end; ++part) {
      const Bytes start = array.part_offsets[part];
      const auto bytes = copy.buffer.bytes().subspan(start, array.part_offsets[part + 1] - start);
      gather_frames(bytes, writers_nodes(partition().parts[part]));
    }
  }
}

int Data::bank_of(std::size_t array, std::size_t index, int cluster) const {
  const Copy& copy = arrays_[array].copy_for(cluster);
  if (copy.is_replica()) return mapping_.bank_of(cluster);

  const std::size_t part = partition().part_of(index);
  const BankShares& banks = part_banks_[part];
  if (banks.empty()) {
    const bool stays_with_main = policy_.serial_start && !policy_.mover;
    const int home = stays_with_main ? seats_.front().cluster : partition().parts[part].cluster;
    return mapping_.bank_of(home);
  }
  if (!copy.census) return banks.front().bank;

  // Among interleaved banks that share the page's node, pages take turns.
  const Bytes offset = offset_of(array, index);
  const int node = copy.census->node_at(offset);
  const std::size_t turn = offset / page_size(pages_);
  for (std::size_t step = 0; step < banks.size(); ++step) {
    const int bank = banks[(turn + step) % banks.size()].bank;
    if (mapping_.node_of_bank(bank) == node) return bank;
  }
  return banks.front().bank;
}

void Data::release() {
  if (!policy_.mover) return;
  for (const Array& array : arrays_) {
    for (const Copy& copy : array.copies) {
      const MovableArray movable{copy.buffer.bytes(), partition().parts.size(), pages_,
                                 split_frames(array, copy)};
      released_.push_back(policy_.mover->release(movable));
    }
  }
}

}  // namespace numagauge
