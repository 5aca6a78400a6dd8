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

}  // namespace

void Data::take_census() {
  for (Array& array : arrays_) {
    for (Copy& copy : array.copies) copy.census.emplace(copy.buffer.bytes());
  }
}

Bytes Data::astray(std::size_t array, const Copy& copy, const Region& region,
                   NodeBytes& all_found) const {
  NodeBytes in_region;
  Bytes wrong = 0;
  for (std::size_t index = region.parts.begin; index < region.parts.end; ++index) {
    const Part& part = partition().parts[index];
    NodeBytes found;
    copy.census.value().count(arrays_[array].part_offsets[index],
                              part.units.size() * spec_.arrays[array].unit_bytes, found);
    if (policy_.mover && policy_.mover->hides_pages) found.erase(kNowhere);
    for (const auto& [node, bytes] : found) {
      in_region[node] += bytes;
      all_found[node] += bytes;
    }
    if (!region.nodes.empty()) continue;
    const Units writers = policy_.serial_start ? Units{0, 1} : part.threads;
    for (std::size_t thread = writers.begin; thread < writers.end; ++thread) {
      for (const int node : mapping_.machine().touch_nodes(seats_[thread].cpu)) found.erase(node);
    }
    wrong += total(found);
  }
  if (region.nodes.empty()) return wrong;
  // Each part's unused tail can shift the shares by as much as a page.
  const Bytes slack = stripe_size(region.bytes.size(), region.nodes, pages_) + region.bytes.size() -
                      std::min(region.bytes.size(), total(in_region));
  return misplaced(in_region, region.nodes, slack);
}

void Data::check_promise(std::string_view when) const {
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    for (const Copy& copy : arrays_[array].copies) {
      NodeBytes found;
      Bytes wrong = 0;
      for (const Region& region : regions(arrays_[array], copy))
        wrong += astray(array, copy, region, found);
      if (share(wrong, total(found)) > kTolerance) {
        throw Invalid(
            "{} the timed part, {:.0f}% of the {} was not where the policy puts it (found {}); {}",
            when, 100 * share(wrong, total(found)), spec_.arrays[array].name, describe(found),
            kRemedy);
      }
    }
  }
}

void Data::check_start() {
  take_census();
  check_promise("before");
}

void Data::check_end() {
  released_.clear();
  if (policy_.mover) {
    take_census();
    return;
  }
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
  check_promise("after");
}

std::optional<double> Data::local_fraction(const std::vector<Visit>& visits) const {
  std::map<int, NodeBytes> by_home;
  for (const Visit& visit : visits) {
    NodeBytes& found = by_home[mapping_.node_of_cluster(visit.cluster)];
    for (std::size_t array = 0; array < arrays_.size(); ++array) {
      if (((visit.arrays >> array) & 1U) == 0) continue;
      arrays_[array]
          .copy_for(visit.cluster)
          .census.value()
          .count(offset_of(array, visit.units.begin),
                 visit.units.size() * spec_.arrays[array].unit_bytes, found);
    }
  }
  Bytes local = 0;
  Bytes known = 0;
  for (auto& [home, found] : by_home) {
    found.erase(kNowhere);
    local += found[home];
    known += total(found);
  }
  return known == 0 ? std::nullopt : std::optional(share(local, known));
}

}  // namespace numagauge
