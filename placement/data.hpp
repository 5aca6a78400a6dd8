// An application's arrays, placed by a page policy, with the evidence that the policy held.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "placement/pages/census.hpp"
#include "placement/pages/memory_budget.hpp"
#include "placement/pages/page_policy.hpp"
#include "placement/work/partition.hpp"
#include "placement/work/team.hpp"

namespace numagauge {

struct ArraySpec {
  std::string name;
  Bytes unit_bytes = 0;
  bool read_only = false;
  // Writes a unit's first value, on whichever thread the policy chooses. Without it, zeros.
  std::function<void(std::size_t unit, std::byte* at)> fill = nullptr;
};

struct DataSpec {
  Partition partition;
  std::vector<ArraySpec> arrays;
  // Parts follow each other without padding, even within a huge page. Units must then be whole
  // base pages.
  bool has_no_gaps = false;

  Bytes bytes() const;
};

// Owns the arrays. It refers to the Team's mapping, but not to the Team, once constructed.
class Data {
 public:
  // Maps, places and initialises. Every part starts on a page of its own. Throws Skipped if
  // the memory cannot be mapped or placed here.
  Data(DataSpec spec, PagePolicy policy, PageKind pages, Team& team);

  // The memory that the constructor would take on each node.
  static Demand demand(const DataSpec& spec, const PagePolicy& policy, PageKind pages,
                       const Mapping& mapping, const Seating& seats);

  const Partition& partition() const { return spec_.partition; }
  std::size_t arrays() const { return arrays_.size(); }
  // The unit, in the copy that `cluster` uses. Units follow each other within a part only.
  template <typename T = std::byte>
  T* unit(std::size_t array, std::size_t index, int cluster) const {
    const Array& stored = arrays_[array];
    return reinterpret_cast<T*>(stored.copy_for(cluster).buffer.data() + offset_of(array, index));
  }
  // The bank that serves the unit, for the choice of a channel.
  int bank_of(std::size_t array, std::size_t index, int cluster) const;

  // In this order. The checks take a census, and throw Invalid if the policy's promise is broken.
  void check_start(std::string_view when = "before the timed part");
  void release();  // lets the policy's mover move the pages
  void check_end();

  // The least share of any copy of an array that the kernel backs with huge pages.
  double huge_fraction() const;

  void take_census();
  // The share of the visited bytes that the last census found on the visiting cluster's node;
  // nothing if it found none of them.
  std::optional<double> local_fraction(const std::vector<Visit>& visits) const;

 private:
  struct Copy {
    Buffer buffer;
    int replica_node = kNowhere;
    std::optional<Census> census = std::nullopt;

    bool is_replica() const { return replica_node != kNowhere; }
  };
  struct Array {
    std::vector<Bytes> part_offsets;
    std::vector<Copy> copies;
    std::vector<std::size_t> copy_of_cluster;

    const Copy& copy_for(int cluster) const { return copies[copy_of_cluster[cluster]]; }
  };
  // Neighbouring parts that belong in the same place.
  struct Region {
    Units parts;
    std::span<std::byte> bytes;
    NodeWeights nodes;  // none for wherever they are first written
  };

  Bytes offset_of(std::size_t array, std::size_t index) const;
  void map_array(const ArraySpec& spec);
  std::vector<std::span<std::byte>> split_frames(const Array& array, const Copy& copy) const;
  std::vector<Region> regions(const Array& array, const Copy& copy) const;
  std::vector<Region> all_regions() const;
  Units share_of_replica(const Array& array, int thread) const;
  void fill(std::size_t array, const Copy& copy, Units units) const;
  void fill_share(int thread) const;
  std::vector<int> writers_nodes(const Part& part) const;
  void bring_back_strays(const Array& array, const Copy& copy) const;

  NodeBytes found_in_part(std::size_t array, const Copy& copy, std::size_t part) const;
  Bytes away_from_writers(NodeBytes found, const Part& part) const;
  Bytes astray_in(const Region& region, std::size_t array, const Copy& copy) const;
  void check_promise(std::string_view when) const;
  void check_that_nothing_moved();

  DataSpec spec_;
  PagePolicy policy_;
  PageKind pages_;
  const Mapping& mapping_;
  Seating seats_;
  std::vector<BankShares> part_banks_;
  std::vector<Array> arrays_;
  std::vector<std::shared_ptr<void>> released_;  // the mover's handles, which end before the arrays
};

}  // namespace numagauge
