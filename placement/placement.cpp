#include "placement/placement.hpp"

#include <algorithm>

namespace numagauge {
namespace {

constexpr int kHeaviestBank = 255;  // as in the kernel's weighted interleave

// Among variants of one policy, the plain one is the simplest. Policies lie further apart.
constexpr int kEffortOfNamedBanks = 5;
constexpr int kEffortOfOtherSchedule = 2;

// The pieces of POLICY[:BANKS][+SCHEDULE].
struct PlacementText {
  std::string_view policy;
  std::optional<std::string_view> banks;
  std::optional<std::string_view> schedule;
};

PlacementText split_placement(std::string_view text) {
  PlacementText pieces;
  if (const std::size_t plus = text.find('+'); plus != std::string_view::npos) {
    pieces.schedule = text.substr(plus + 1);
    text = text.substr(0, plus);
  }
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    pieces.banks = text.substr(colon + 1);
    text = text.substr(0, colon);
  }
  pieces.policy = text;
  return pieces;
}

// "0-2/5=3" gives 0, 1, 2 and 5=3.
std::vector<std::string> bank_entries(std::string_view text) {
  std::vector<std::string> entries;
  for (const std::string& item : split(text, '/')) {
    for (const std::string& entry : expand_range(item)) entries.push_back(entry);
  }
  return entries;
}

BankShares parse_banks(std::string_view text, const Mapping& mapping) {
  BankShares shares;
  for (const std::string& entry : bank_entries(text)) {
    const std::vector<std::string> fields = split(entry, '=');
    const auto bank = to_integer(fields.front());
    const std::int64_t weight = fields.size() == 1 ? 1 : to_integer(fields.back()).value_or(0);
    if (!bank || fields.size() > 2 || weight < 1 || weight > kHeaviestBank) {
      throw InputError(
          "'{}' is no list of banks; write it like 2, 0/2, 0-3 or 0=3/2=1, with weights from 1 "
          "to {}",
          text, kHeaviestBank);
    }
    if (*bank < 0 || *bank >= mapping.banks()) {
      throw InputError("layout {} has no bank {}; choose from 0 to {} (see 'numagauge topo')",
                       mapping.layout().name, *bank, mapping.banks() - 1);
    }
    shares.push_back({static_cast<int>(*bank), static_cast<int>(weight)});
  }
  return shares;
}

const PolicyEntry& policy_named(std::string_view name) {
  const auto is_among = [name](const std::vector<std::string>& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  if (is_among(Schedules::names()) && !is_among(PagePolicies::names()))
    throw InputError("'{0}' is a schedule; pair it with pages, as in first-touch+{0}", name);
  return PagePolicies::named("placement", name);
}

// "one-bank, interleave or clustered"
std::string policies_that_take_banks() {
  std::vector<std::string> names;
  for (const PolicyEntry& entry : PagePolicies::all()) {
    if (entry.takes_banks && entry.same_pages_as.empty()) names.push_back(entry.name);
  }
  const std::string last = names.back();
  names.pop_back();
  return fmt::format("{} or {}", join(names), last);
}

}  // namespace

Placement Placement::parse(std::string_view typed, const Mapping& mapping, WorkKind work) {
  const std::string text = plain_spelling(typed);
  const PlacementText pieces = split_placement(text);
  const PolicyEntry& policy = policy_named(pieces.policy);
  Placement placement{
      .name = text,
      .policy = &policy,
      .pages_name = policy.same_pages_as.empty() ? policy.name : policy.same_pages_as,
      .pages_advice = policy.advice,
      .effort = policy.effort};

  BankShares banks;
  if (pieces.banks) {
    if (!policy.takes_banks) {
      throw InputError("{} takes no banks; name them with {}", policy.name,
                       policies_that_take_banks());
    }
    banks = parse_banks(*pieces.banks, mapping);
    placement.pages_name += fmt::format(":{}", *pieces.banks);
    placement.effort += kEffortOfNamedBanks;
    if (!policy.advice_with_banks.empty()) {
      placement.pages_advice =
          fmt::format(fmt::runtime(policy.advice_with_banks), placement.pages_name);
    }
  }
  placement.pages = policy.place(mapping, banks);

  const std::string& usual =
      work == WorkKind::known ? policy.known_schedule : policy.discovered_schedule;
  placement.schedule = Schedules::named("schedule", pieces.schedule.value_or(usual));
  placement.effort += placement.schedule.effort;
  if (placement.schedule.name != usual) placement.effort += kEffortOfOtherSchedule;
  return placement;
}

void Placement::check_mover() const {
  if (!pages.mover || sole_node()) return;
  if (const auto refusal = refusal_of_mover(*pages.mover))
    throw Error("{} cannot work here: {}", name, *refusal);
}

}  // namespace numagauge
