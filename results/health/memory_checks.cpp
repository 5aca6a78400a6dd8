// Faults in how the memory is fitted, and in what the machine makes of it.
#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/health/checks.hpp"
#include "results/health/machine_figures.hpp"

namespace numagauge::diagnosis {
namespace {

// Firmware, devices and a crash kernel take some gibibytes from the first node, and the smallest
// DIMM of a server has eight. A node must lack both this much and this share of its twin's memory.
constexpr Bytes kLeastMissingMemory = 7 * kGiB;
constexpr double kLeastMissingShare = 0.05;

// Reads reach 0.68 and 0.78 of the theoretical peak on the two servers whose DIMMs are on record.
constexpr double kLeastPeakShare = 0.5;
// A few cores cannot fill many channels. Where each reads this many GB/s, they or their dies' links
// may be the limit. Raising it would report small processors on large boards.
constexpr double kBusyCoreRate = 5;

// What is uneven, in whole sentences.
struct Unevenness {
  std::vector<std::string> sentences;
  std::vector<int> banks;
};

// The sizes of the nodes show a missing DIMM even where the DIMMs cannot be read.
void check_node_sizes(const Survey& survey, Unevenness& uneven, Ledger& ledger) {
  std::vector<const SurveyedNode*> twins;
  for (const auto& [id, node] : survey.nodes) {
    // A logical partition's nodes lie in no socket, and may have any size.
    const bool is_in_socket = survey.context.mapping.banks.at(node.banks.front()).socket >= 0;
    if (node.is_ordinary && is_in_socket && node.bytes > 0) twins.push_back(&node);
  }
  if (twins.size() < 2) return;
  ledger.note_checked("the nodes' sizes");
  const SurveyedNode& largest = *std::ranges::max(twins, {}, &SurveyedNode::bytes);
  std::vector<std::string> clauses;
  for (const SurveyedNode* node : twins) {
    const Bytes missing = largest.bytes - node->bytes;
    const double share = static_cast<double>(missing) / static_cast<double>(largest.bytes);
    if (missing < kLeastMissingMemory || share < kLeastMissingShare) continue;
    clauses.push_back(fmt::format("{} has {}", node->name(), format_size(node->bytes)));
    uneven.banks.insert(uneven.banks.end(), node->banks.begin(), node->banks.end());
  }
  if (clauses.empty()) return;
  uneven.sentences.push_back(fmt::format("The nodes differ in size: {}, against {} on {}.",
                                         join(clauses), format_size(largest.bytes),
                                         largest.name()));
}

// Some processors have dies without channels by design, but none has a whole socket without.
void check_bare_sockets(const Survey& survey, Unevenness& uneven) {
  if (!survey.sees_all_nodes()) return;
  std::set<int> bare;
  for (const ClusterRecord& cluster : survey.context.mapping.clusters) bare.insert(cluster.socket);
  for (const BankRecord& bank : survey.context.mapping.banks) {
    // A node that spans several sockets may be any one's memory.
    if (bank.socket < 0 && bank.kind == "DRAM") return;
    bare.erase(bank.socket);
  }
  for (const int socket : bare)
    uneven.sentences.push_back(fmt::format("Socket {} has no memory of its own.", socket));
}

struct Channel {
  int socket = -1;
  Bytes bytes = 0;
  std::vector<std::string> slots;
};

// Nothing unless every slot names its channel. A board lists the slots of an empty socket too, and
// those are left out.
std::vector<Channel> channels_of(const MemoryRecord& memory) {
  std::map<std::string, Channel> by_label;
  std::set<int> filled_sockets;
  for (const DimmRecord& slot : memory.slots) {
    if (slot.channel.empty()) return {};
    Channel& channel = by_label[slot.channel];
    channel.socket = slot.socket;
    channel.bytes += slot.bytes;
    channel.slots.push_back(slot.locator);
    if (slot.bytes > 0) filled_sockets.insert(slot.socket);
  }
  std::vector<Channel> channels;
  for (const auto& [label, channel] : by_label) {
    const bool has_processor = channel.socket >= 0 && filled_sockets.contains(channel.socket);
    if (channel.bytes > 0 || has_processor) channels.push_back(channel);
  }
  return channels;
}

// "A1, B1, C1, D1 and 4 more"
std::string some_slots(std::vector<std::string> slots) {
  constexpr std::size_t kMostSlotsNamed = 4;
  if (slots.size() <= kMostSlotsNamed) return join(slots);
  const std::size_t more = slots.size() - kMostSlotsNamed;
  slots.resize(kMostSlotsNamed);
  return fmt::format("{} and {} more", join(slots), more);
}

void check_channels(const MemoryRecord& memory, Unevenness& uneven, Ledger& ledger) {
  const std::vector<Channel> channels = channels_of(memory);
  // The record has no count of channels if its sources disagree on them.
  if (channels.empty() || memory.channels == 0) return;
  ledger.note_checked("the channels");
  // Each channel goes by its first slot.
  std::map<Bytes, std::vector<std::string>> by_size;
  std::map<int, int> filled_by_socket;
  for (const Channel& channel : channels) {
    by_size[channel.bytes].push_back(channel.slots.front());
    if (channel.bytes > 0 && channel.socket >= 0) ++filled_by_socket[channel.socket];
  }
  std::vector<std::string> clauses;
  for (const auto& [bytes, slots] : by_size) {
    clauses.push_back(fmt::format("{} in {} ({})", bytes == 0 ? "nothing" : format_size(bytes),
                                  count_of(slots.size(), "channel"), some_slots(slots)));
  }
  if (clauses.size() > 1)
    uneven.sentences.push_back(fmt::format("There is {}.", join(clauses, "; ")));

  // EDAC lists no empty channels, so there only the sockets' counts show one.
  std::set<int> counts;
  clauses.clear();
  for (const auto& [socket, count] : filled_by_socket) {
    counts.insert(count);
    clauses.push_back(fmt::format("{} on socket {}", count, socket));
  }
  if (counts.size() > 1)
    uneven.sentences.push_back(fmt::format("The filled channels number {}.", join(clauses)));
}

void check_speeds(const MemoryRecord& memory, Unevenness& uneven) {
  std::map<int, std::vector<std::string>> by_speed;
  for (const DimmRecord& slot : memory.slots) {
    if (slot.bytes > 0 && slot.speed_mts > 0) by_speed[slot.speed_mts].push_back(slot.locator);
  }
  if (by_speed.size() < 2) return;
  std::vector<std::string> clauses;
  for (const auto& [speed, slots] : by_speed)
    clauses.push_back(fmt::format("{} MT/s ({})", speed, some_slots(slots)));
  uneven.sentences.push_back(fmt::format("The DIMMs run at {}.", join(clauses, " and ")));
}

void check_evenness(const Survey& survey, Ledger& ledger) {
  Unevenness uneven;
  // A hypervisor sizes a guest's nodes as it pleases.
  if (!survey.is_virtual() && !survey.is_imported()) {
    check_node_sizes(survey, uneven, ledger);
    check_bare_sockets(survey, uneven);
  }
  check_channels(survey.context.memory, uneven, ledger);
  check_speeds(survey.context.memory, uneven);
  if (uneven.sentences.empty()) return;
  ledger.findings.push_back(
      {MachineFinding::Kind::uneven_channels,
       "The memory is unevenly fitted. " + join(uneven.sentences, " "),
       "Give every channel of every socket the same DIMMs, in the slots that the board's manual "
       "names. If they are fitted so, look in the management controller's log for a DIMM that was "
       "disabled.",
       uneven.banks});
}

void check_peak(const Survey& survey, Ledger& ledger) {
  const MemoryRecord& memory = survey.context.memory;
  if (!survey.peak || !survey.peak->is_of_plain_reads || !survey.uses_all_cores()) return;
  const std::optional<double> limit = memory.peak_gigabytes_per_second();
  if (!limit) {
    const std::string cause =
        memory.missing.empty()
            ? fmt::format("the run does not record the DIMMs; give them with --{}",
                          kMemoryChannelsFlag)
            : memory.missing;
    ledger.notes.push_back(fmt::format("The theoretical peak is unknown: {}.", cause));
    return;
  }
  const Level& reached = survey.peak->machine;
  const std::string share =
      fmt::format("Reads reach {}, which is {:.0f}% of the theoretical {} ({}).",
                  format_measure(reached.median(), "GB/s"), 100 * reached.median() / *limit,
                  format_measure(*limit, "GB/s"), describe_channels(memory));
  if (reached.median() > *limit) {
    ledger.open_questions.push_back(fmt::format(
        "{} So that description is wrong, or a cache served the reads; give the channels of all "
        "sockets with --{}, or a larger --size.",
        share, kMemoryChannelsFlag));
    return;
  }
  const int cores = survey.context.mapping.machine.all_cores;
  const bool is_low = reached.median() <= kLeastPeakShare * *limit;
  if (is_low && cores > 0 && reached.median() / cores >= kBusyCoreRate) {
    ledger.notes.push_back(fmt::format("{} That is no finding, as {} may be too few to fill them.",
                                       share, count_of(cores, "core")));
    return;
  }
  const Interval exactly{*limit, *limit};
  const Level theory{{*limit}, Better::higher, exactly, exactly};
  if (!ledger.finds_slower("the peak bandwidth", reached, theory, 1 / kLeastPeakShare)) return;
  ledger.findings.push_back(
      {MachineFinding::Kind::low_peak,
       fmt::format("The peak is far under the DIMMs'. {} Two thirds or more is usual.", share),
       "In the firmware, choose the performance profile, and check the memory's speed, that its "
       "channels are interleaved, and that mirroring and lockstep are off. A processor with few "
       "cores or dies cannot fill all channels."});
}

}  // namespace

void check_memory(const Survey& survey, Ledger& ledger) {
  check_evenness(survey, ledger);
  check_peak(survey, ledger);
}

}  // namespace numagauge::diagnosis
