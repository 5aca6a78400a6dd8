// The side of Data that compares the census with the policy's promise.
#include <algorithm>

#include "placement/data.hpp"

namespace numagauge {
namespace {

constexpr std::string_view kRemedy =
    "make sure that nothing else moves pages (numad, migratepages) and that page cache does not "
    "fill the nodes";

double share(Bytes part, Bytes whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<Bytes>(whole, 1));
}

void add_bytes(NodeBytes& sum, const NodeBytes& more) {
  for (const auto& [node, bytes] : more) sum[node] += bytes;
}

}  // namespace

double Data::huge_fraction() const {
  double least = 1;
  for (const Array& array : arrays_) {
    for (const Copy& copy : array.copies) least = std::min(least, copy.buffer.huge_fraction());
  }
  return least;
}

void Data::take_census() {
  for (Array& array : arrays_) {
    for (Copy& copy : array.copies) copy.census.emplace(copy.buffer.bytes());
  }
}

NodeBytes Data::found_in_part(std::size_t array, const Copy& copy, std::size_t part) const {
  const Bytes size = partition().parts[part].units.size() * spec_.arrays[array].unit_bytes;
  NodeBytes found;
  copy.census.value().count(arrays_[array].part_offsets[part], size, found);
  if (policy_.mover && policy_.mover->hides_pages) found.erase(kNowhere);
  return found;
}

// For a part without banks: the bytes on nodes to which none of its first writers would send them.
Bytes Data::away_from_writers(NodeBytes found, const Part& part) const {
  for (const int node : writers_nodes(part)) found.erase(node);
  return total(found);
}

Bytes Data::astray_in(const Region& region, std::size_t array, const Copy& copy) const {
  if (region.nodes.empty()) {
    Bytes astray = 0;
    for (std::size_t part = region.parts.begin; part < region.parts.end; ++part)
      astray += away_from_writers(found_in_part(array, copy, part), partition().parts[part]);
    return astray;
  }
  NodeBytes found;
  for (std::size_t part = region.parts.begin; part < region.parts.end; ++part)
    add_bytes(found, found_in_part(array, copy, part));
  // Each part's unused tail can shift the shares by as much as a page.
  const Bytes unused = region.bytes.size() - std::min(region.bytes.size(), total(found));
  const Bytes slack = stripe_size(region.bytes.size(), region.nodes, pages_) + unused;
  return misplaced(found, region.nodes, slack);
}

void Data::check_promise(std::string_view when) const {
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    for (const Copy& copy : arrays_[array].copies) {
      NodeBytes found;
      for (std::size_t part = 0; part < partition().parts.size(); ++part)
        add_bytes(found, found_in_part(array, copy, part));
      Bytes astray = 0;
      for (const Region& region : regions(arrays_[array], copy))
        astray += astray_in(region, array, copy);

      if (const auto fault = broken_promise(spec_.arrays[array].name, astray, found))
        throw Invalid("{}, {}; {}", when, *fault, kRemedy);
    }
  }
}

// It also replaces the last census with the one that it takes.
void Data::check_that_nothing_moved() {
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    for (Copy& copy : arrays_[array].copies) {
      Census now(copy.buffer.bytes());
      const double moved = share(now.moved_since(copy.census.value()), copy.buffer.size());
      if (moved > kTolerance) {
        throw Invalid("{:.0f}% of the {} moved to another node during the timed part; {}",
                      100 * moved, spec_.arrays[array].name, kRemedy);
      }
      copy.census = std::move(now);
    }
  }
}

void Data::check_start(std::string_view when) {
  take_census();
  check_promise(when);
}

void Data::check_end() {
  released_.clear();
  if (policy_.mover) {
    take_census();
    return;
  }
  check_that_nothing_moved();
  check_promise("after the timed part");
}

std::optional<double> Data::local_fraction(const std::vector<Visit>& visits) const {
  // For each visiting cluster's node, where the visited bytes were.
  std::map<int, NodeBytes> by_home;
  for (const Visit& visit : visits) {
    NodeBytes& found = by_home[mapping_.node_of_cluster(visit.cluster)];
    for (std::size_t array = 0; array < arrays_.size(); ++array) {
      const bool was_used = ((visit.arrays >> array) & 1U) != 0;
      if (!was_used) continue;
      const Census& census = arrays_[array].copy_for(visit.cluster).census.value();
      const Bytes size = visit.units.size() * spec_.arrays[array].unit_bytes;
      census.count(offset_of(array, visit.units.begin), size, found);
    }
  }
  Bytes local = 0;
  Bytes known = 0;
  for (auto& [home, found] : by_home) {
    found.erase(kNowhere);
    local += found[home];
    known += total(found);
  }
  if (known == 0) return std::nullopt;
  return share(local, known);
}

}  // namespace numagauge
