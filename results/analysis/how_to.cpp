#include "results/analysis/how_to.hpp"

namespace numagauge {
namespace {

std::string how_to_place(const std::string& pages) {
  static const Strings kWays{
      {"serial-touch", "change nothing about allocation"},
      {"autonuma", "leave kernel.numa_balancing on and set no memory policy"},
      {"one-bank", "start it with numactl --membind=NODE"},
      {"interleave",
       "start it with numactl --interleave=all, or numagauge exec --placement interleave"},
      {"first-touch",
       "initialise each array in a parallel loop with the same static schedule as the loops that "
       "use it, and set OMP_PROC_BIND=spread OMP_PLACES=cores"},
      {"next-touch", "start it with numagauge exec --placement auto-next-touch"},
      {"replicate",
       "give each node its own copy of the read-only data (numa_alloc_onnode), and pin the "
       "threads"},
      {"clustered",
       "bind each node's part of the data to it with mbind, and pin that part's threads there"}};
  const std::string base = pages.substr(0, pages.find(':'));
  if (base == "interleave" && base != pages)
    return fmt::format("allocate with numagauge::Placer and the placement \"{}\"", pages);
  return lookup(kWays, base);
}

std::string how_to_schedule(const std::string& schedule) {
  static const Strings kWays{
      {"static", "use schedule(static)"},
      {"dynamic", "use schedule(dynamic), or OpenMP tasks for work that is found on the way"},
      {"waterfall", "give each thread a queue, and hand new items to the next thread"},
      {"clustered",
       "keep a queue for each node, and put an item in the queue of the node that holds its data"},
      {"flat-stealing", "use a work-stealing runtime such as oneTBB"},
      {"clustered-stealing",
       "keep a queue for each node, put an item where its data is, and let an idle node take from "
       "its nearest neighbour"}};
  return lookup(kWays, schedule);
}

}  // namespace

std::string how_to(const CaseSummary& one, const std::string& name, bool with_pages) {
  if (!one.facts.command.empty())
    return fmt::format("The command that was timed: {}", one.facts.command);
  std::vector<std::string> steps;
  if (with_pages) steps.push_back(how_to_place(one.facts.pages));
  const bool implied = with_pages && one.facts.schedule == "static";
  if (!implied) steps.push_back(how_to_schedule(one.facts.schedule));
  std::erase(steps, "");
  return steps.empty() ? ""
                       : fmt::format("For {} in your own program: {}.", name, join(steps, "; "));
}

}  // namespace numagauge
