#include "launch/profile/profile.hpp"

#include <numaif.h>

#include <algorithm>

#include "launch/profile/remedy.hpp"

namespace numagauge::profiling {
namespace {

// The terminal shows this many allocations.
constexpr std::size_t kMostShown = 12;
// Traffic that is local costs this little, which only orders the allocations that are right.
constexpr double kCostOfLocalTraffic = 0.01;
// What is taken to be local where nothing is known.
constexpr double kUnknownLocalShare = 0.5;
// A thread with less than this part of the usual thread's uses only helps.
constexpr double kLeastShareOfWorker = 0.05;

std::set<int> workers_of(const std::vector<Allocation>& allocations) {
  std::map<int, double> uses;
  double total = 0;
  for (const Allocation& allocation : allocations) {
    for (const Part& part : allocation.usage.parts)
      uses[part.thread] += static_cast<double>(part.uses);
    total += static_cast<double>(allocation.usage.uses.size());
  }
  std::set<int> workers;
  for (const auto& [thread, count] : uses) {
    if (count * static_cast<double>(uses.size()) >= kLeastShareOfWorker * total)
      workers.insert(thread);
  }
  return workers;
}

// A policy that names this machine's nodes says nothing of another's.
Locality predict(const Allocation& allocation, const ThreadNodes& nodes) {
  const Touches& uses = allocation.usage.uses;
  if (allocation.policy == MPOL_INTERLEAVE) return predict_interleaving(uses, nodes);
  if (allocation.policy != MPOL_DEFAULT && allocation.policy != MPOL_LOCAL) return {};
  const Bytes page_size = allocation.may_have_huge_pages ? kHugePage : kSmallPage;
  return predict_first_touch(uses, allocation.first_touches, page_size, nodes);
}

// A container may refuse to tell where a page is, but one node leaves no doubt.
Locality measure(Touches uses, const Target& target) {
  if (target.host_has_one_node) {
    for (Touch& use : uses) use.page_node = use.thread_node;
  }
  return measure_locality(uses);
}

void judge(Allocation& allocation, const ThreadNodes& nodes, const Target& target) {
  if (allocation.policy == MPOL_DEFAULT) allocation.policy = target.inherited_policy;
  allocation.locality =
      target.other ? predict(allocation, nodes) : measure(allocation.usage.uses, target);
  allocation.locality.weighs_threads_alike = allocation.usage.pattern == Pattern::shared;
  // On one node nothing is remote, so the advice is for the machine on which it would be.
  const bool looks_ahead = target.host_has_one_node && !target.other;
  const bool is_serial = nodes.nodes().size() < 2;
  Locality judged = looks_ahead && !is_serial ? predict(allocation, nodes) : allocation.locality;
  judged.weighs_threads_alike = allocation.locality.weighs_threads_alike;
  allocation.remedy = remedy_for(allocation, judged);
  const double remote = 1 - judged.local_share().value_or(kUnknownLocalShare);
  allocation.cost = static_cast<double>(allocation.traffic) * (remote + kCostOfLocalTraffic);
}

void note_obstacles(const Recording& recording, std::vector<std::string>& notes) {
  if (recording.has_given_up) {
    notes.push_back(fmt::format("{} {} sampled, since {}.", recording.name,
                                recording.rounds == 0 ? "was not" : "was after a while no longer",
                                recording.obstacle));
  } else if (recording.blocked_rounds > recording.rounds / 2) {
    notes.push_back(fmt::format("{} could {} be sampled, since {}.", recording.name,
                                recording.rounds == 0 ? "not" : "often not", recording.obstacle));
  }
  if (recording.has_too_many_blocks) {
    notes.push_back(fmt::format(
        "{} has too many large blocks to tell all apart; the others count as [small blocks].",
        recording.name));
  }
}

void note_gaps(const std::vector<Recording>& recordings, Profile& profile) {
  const std::vector<Allocation>& all = profile.allocations;
  const auto has_advice = [](const Allocation& entry) { return entry.usage.has_enough_samples(); };
  const auto lacks_line = [](const Allocation& entry) {
    return !entry.stack.empty()
               ? entry.stack.front().source.line == 0
               : !entry.use_site.empty() && entry.use_site.find(':') == std::string::npos;
  };
  if (recordings.empty()) {
    profile.notes.emplace_back(
        "The program did not load the profiler's library; it must use glibc's loader.");
  } else if (all.empty()) {
    profile.notes.emplace_back("No allocation of 1 MiB or more was seen.");
  } else if (!has_advice(all.front())) {
    profile.notes.emplace_back(
        "For more samples, let the program run longer, or raise --overhead.");
  }
  const bool has_forked =
      std::ranges::any_of(recordings, [](const Recording& one) { return one.forks > 0; });
  if (has_forked && std::ranges::none_of(all, has_advice)) {
    profile.notes.emplace_back(
        "The program forked, and its children are not sampled unless they start another program. "
        "Keep the "
        "work in one process, or look at the children with 'numagauge inspect'.");
  }
  if (all.empty() || !lacks_line(all.front())) return;
  profile.notes.emplace_back(
      DebugInfo::is_built_in()
          ? "For lines in place of symbols and offsets, add -g to the program's build; it costs no "
            "speed."
          : "This numagauge was built without libdw, so it gives offsets. Build the program with "
            "-g, and turn them into lines with 'addr2line -ie MODULE OFFSET'.");
}

std::string basis_of(const Target& target) {
  if (target.other) {
    return fmt::format(
        "The local shares are a prediction for {} ({}), with the threads pinned and spread evenly.",
        target.name, count_of(target.other->near_banks().size(), "node"));
  }
  if (!target.host_has_one_node) return "The local shares were measured on this machine.";
  return "This machine has one node, so all uses are local. The order and the advice are for "
         "threads "
         "on several nodes; --machine or --layout predicts the shares there.";
}

std::optional<double> overall_local_share(const std::vector<Allocation>& allocations) {
  double local = 0;
  double all = 0;
  for (const Allocation& allocation : allocations) {
    const std::optional<double> share = allocation.locality.local_share();
    if (!share) continue;
    local += *share * static_cast<double>(allocation.traffic);
    all += static_cast<double>(allocation.traffic);
  }
  if (all == 0) return std::nullopt;
  return local / all;
}

// Wraps the text after a label, or after the indent if there is none.
std::string hanging(const std::string& label, const std::string& text, const std::string& indent) {
  const std::string start = label.empty() ? indent : label + "  ";
  // wrap() would drop leading spaces, so a word of the same width keeps their place.
  const std::string wrapped = wrap(std::string(start.size() - 1, '.') + " " + text, indent);
  const std::size_t width = start.size() - 1;
  return start.substr(0, width) + wrapped.substr(width) + "\n";
}

bool has_several_processes(const Profile& profile) {
  return std::ranges::any_of(profile.allocations, [&](const Allocation& allocation) {
    return allocation.process != profile.allocations.front().process;
  });
}

}  // namespace

Profile profile_of(const std::vector<Recording>& recordings, std::size_t left_out,
                   const Target& target) {
  Profile profile{.is_prediction = target.other.has_value(), .basis = basis_of(target)};
  std::size_t most_workers = 0;
  for (const Recording& recording : recordings) {
    std::vector<Allocation> allocations = allocations_in(recording);
    const std::set<int> workers = workers_of(allocations);
    const ThreadNodes nodes =
        target.other ? ThreadNodes(workers, *target.other) : ThreadNodes(workers);
    for (Allocation& allocation : allocations) {
      judge(allocation, nodes, target);
      profile.allocations.push_back(std::move(allocation));
    }
    most_workers = std::max(most_workers, workers.size());
    profile.rounds += recording.rounds;
    profile.uses += recording.uses.size();
    note_obstacles(recording, profile.notes);
  }
  std::ranges::stable_sort(profile.allocations, std::greater{}, [](const Allocation& allocation) {
    return std::tuple(allocation.usage.has_enough_samples(), allocation.cost, allocation.bytes);
  });
  profile.local_share = overall_local_share(profile.allocations);
  if (target.other && most_workers > 0 && most_workers < target.other->near_banks().size()) {
    profile.notes.push_back(
        fmt::format("Only {} worked, which leaves some of those nodes unused. Run with as many as "
                    "you would there; they may share CPUs.",
                    count_of(most_workers, "thread")));
  }
  if (left_out > 0)
    profile.notes.push_back(
        fmt::format("{} later processes were left out; profile one at a time.", left_out));
  note_gaps(recordings, profile);
  return profile;
}

std::string headline_of(const Allocation& allocation, const Profile& profile) {
  std::string text = allocation.name.empty() ? "" : allocation.name + ", ";
  text += format_size(allocation.bytes);
  if (allocation.blocks > 1) text += fmt::format(" (allocated {} times)", allocation.blocks);
  if (has_several_processes(profile)) text += fmt::format(" in process {}", allocation.process);
  if (const std::optional<double> share = allocation.locality.local_share())
    text +=
        fmt::format("  {:.0f}% local{}", 100 * *share, profile.is_prediction ? " (predicted)" : "");
  return text;
}

std::string samples_of(const Allocation& allocation) {
  const Usage& usage = allocation.usage;
  std::string text =
      fmt::format("{} in {}", count_of(usage.uses.size(), "use"),
                  count_of(usage.uses.empty() ? allocation.rounds_watched : usage.rounds, "round"));
  if (allocation.locality.local_share() && allocation.locality.uses.size() < usage.uses.size())
    text += fmt::format(" ({} with a known node)", allocation.locality.uses.size());
  const std::size_t first = allocation.first_touches.size();
  return text + fmt::format(", {} first touch{}", first, first == 1 ? "" : "es");
}

std::string profile_text(const Profile& profile) {
  constexpr std::size_t kWidestIndent = 20;
  std::string text;
  if (!profile.allocations.empty()) text += wrap(profile.basis) + "\n\n";
  const std::size_t shown = std::min(kMostShown, profile.allocations.size());
  for (std::size_t index = 0; index < shown; ++index) {
    const Allocation& allocation = profile.allocations[index];
    const std::string indent(std::min(kWidestIndent, allocation.site.size() + 2), ' ');
    text += hanging(allocation.site, headline_of(allocation, profile) + "  " + story_of(allocation),
                    indent);
    text += hanging("", allocation.remedy.text, indent);
    text += hanging("", "[" + samples_of(allocation) + "]", indent);
  }
  if (shown < profile.allocations.size())
    text += fmt::format("and {} more in profile.json\n", profile.allocations.size() - shown);
  if (shown > 0 && !profile.notes.empty()) text += "\n";
  for (const std::string& note : profile.notes) text += wrap(note) + "\n";
  // A file's name may hold a terminal's commands.
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' && letter != '\n'; }, '?');
  return text;
}

}  // namespace numagauge::profiling
