// Where pages belong, and whether they move. Each policy is one file in policies/.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/registry.hpp"
#include "placement/pages/buffer.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

struct BankShare {
  int bank = 0;
  int weight = 1;
};
using BankShares = std::vector<BankShare>;
NodeWeights to_nodes(const BankShares& banks, const Mapping& mapping);

// One copy of an array, in whole pages.
struct MovableArray {
  std::span<std::byte> bytes;
  std::size_t parts = 1;  // one for each cluster that works on it
  PageKind pages = PageKind::base;
  // Among huge pages, the stretches that have base pages because a part ends inside them.
  std::vector<std::span<std::byte>> split_frames = {};
  // The memory is a program's own, which may free it without notice. No handle is kept for it.
  bool is_borrowed = false;
};

// What a policy supplies if its pages move after the start. Only that start is then promised.
struct PageMover {
  // Lets an array's pages move, until the handle that it returns is destroyed.
  std::function<std::shared_ptr<void>(const MovableArray&)> release = [](const MovableArray&) {
    return nullptr;
  };
  // Why it cannot work on this host, if it cannot.
  std::function<std::optional<std::string>()> refusal = [] { return std::nullopt; };
  // A guess at what the moves add to one repetition, for the dry run.
  std::function<double(double gigabytes)> guess_seconds = [](double) { return 0.0; };

  bool needs_default_policy = false;  // the arrays must not be given any memory policy
  bool hides_pages = false;           // a page that it is about to move may look absent
  bool works_by_faults = false;       // it makes pages inaccessible, and handles SIGSEGV
  bool is_gradual = false;            // it takes many passes, which go on until locality settles
  bool needs_fresh_process = false;   // its past in a process changes what it does
};

// A policy on one machine. Data carries it out, and derives from it both the memory that it needs
// and the promise that the census checks.
struct PagePolicy {
  // The banks for a cluster's part. With none, its pages lie wherever they are first written.
  std::function<BankShares(int cluster)> banks = [](int /*cluster*/) { return BankShares{}; };
  bool serial_start = false;  // the main thread writes all the data
  bool replicates = false;    // read-only data is copied to every cluster's node
  std::optional<PageMover> mover = std::nullopt;
};

// Where the policy puts the data of the thread `owner` at the start.
NodeWeights start_nodes(const PagePolicy& policy, const Mapping& mapping, const Seat& owner,
                        const Seat& main_thread);
// Why the mover cannot work in this process, if it cannot.
std::optional<std::string> refusal_of_mover(const PageMover& mover);

// The kernel's memory policy that gives a whole, unchanged program the same pages.
enum class ProcessPolicy {
  none,            // there is no such policy
  kernel_default,  // MPOL_DEFAULT, the only one that leaves NUMA balancing on
  local,           // MPOL_LOCAL
  bind,            // MPOL_BIND, to the nodes of PagePolicy::banks
  interleave,      // MPOL_INTERLEAVE, over those nodes
};

// A name that `--placement` takes. A policy's file describes it in a function, and hands that
// function to NUMAGAUGE_REGISTER.
struct PolicyEntry {
  std::string name;
  // What it asks of a program, from nothing over a numactl prefix to new code. Lists follow this
  // order, and a verdict breaks ties by it. It stays below 100; see Schedule::effort.
  int effort = 0;
  std::string summary;  // the column "pages" in docs/placement.md
  // How to get these pages in one's own program, as a clause.
  std::string advice;
  // The same where the user named banks, if that differs. "{}" stands for the name with its banks.
  std::string advice_with_banks = {};

  // `named` holds the banks after the colon, if any. Throws InputError for banks that do not suit.
  std::function<PagePolicy(const Mapping& mapping, const BankShares& named)> place;
  bool takes_banks = false;
  std::string same_pages_as = {};  // another entry, from which only the schedules differ

  // The schedules that apply unless the user names one.
  std::string known_schedule = "static";
  std::string discovered_schedule = "dynamic";
  ProcessPolicy process_policy = ProcessPolicy::none;

  bool is_baseline = false;           // speed-ups are given against it
  bool is_unchanged_program = false;  // break-even points are given against it
  bool pays_off_later = false;        // verdicts give its break-even point
};

using PagePolicies = Registry<PolicyEntry>;

}  // namespace numagauge
