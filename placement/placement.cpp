#include "placement/placement.hpp"

#include <algorithm>
#include <array>

#include "placement/pages/policies/policies.hpp"

namespace numagauge {
namespace {

struct Entry {
  std::string_view name;
  std::string_view pages;
  policies::Factory* make;
  bool takes_banks;
  Schedule known;
  Schedule discovered;
};

// In order of the effort that each asks of a program: nothing, a numactl prefix, new code.
using enum Schedule;
constexpr std::array kPlacements{
    Entry{"serial-touch", "serial-touch", policies::serial_touch, false, fixed, dynamic},
    Entry{"autonuma", "autonuma", policies::autonuma, false, fixed, dynamic},
    Entry{"one-bank", "one-bank", policies::one_bank, true, fixed, waterfall},
    Entry{"interleave", "interleave", policies::interleave, true, fixed, dynamic},
    Entry{"first-touch", "first-touch", policies::first_touch, false, fixed, dynamic},
    Entry{"next-touch", "next-touch", policies::next_touch, false, fixed, dynamic},
    Entry{"replicate", "replicate", policies::replicate, false, fixed, waterfall},
    Entry{"clustered", "clustered", policies::clustered, true, clustered, clustered},
    Entry{"clustered-stealing", "clustered", policies::clustered, true, clustered_stealing,
          clustered_stealing},
};

BankShares parse_banks(std::string_view text, const Mapping& mapping) {
  constexpr int kHeaviest = 255;
  BankShares shares;
  for (const std::string& entry : split(text, '/')) {
    const auto fields = split(entry, '=');
    const auto bank = to_integer(fields.front());
    const auto weight =
        fields.size() == 2 ? to_integer(fields.back()) : std::optional<std::int64_t>(1);
    if (!bank || !weight || fields.size() > 2 || *weight < 1 || *weight > kHeaviest) {
      throw InputError(
          "'{}' is no list of banks; write it like 2, 0/2 or 0=3/2=1, with weights from 1 to {}",
          text, kHeaviest);
    }
    if (*bank < 0 || *bank >= mapping.banks()) {
      throw InputError("layout {} has no bank {}; choose from 0 to {} (see 'numagauge topo')",
                       mapping.layout().name, *bank, mapping.banks() - 1);
    }
    shares.push_back({static_cast<int>(*bank), static_cast<int>(*weight)});
  }
  return shares;
}

}  // namespace

std::vector<std::string> Placement::names() {
  std::vector<std::string> names;
  for (const Entry& entry : kPlacements) names.emplace_back(entry.name);
  return names;
}

Placement Placement::parse(std::string_view text, const Mapping& mapping, WorkKind work) {
  const std::size_t plus = text.find('+');
  const std::string_view pages = text.substr(0, plus);
  const std::size_t colon = std::min(pages.find(':'), pages.size());
  const std::string_view base = pages.substr(0, colon);
  const auto* entry = std::find_if(kPlacements.begin(), kPlacements.end(),
                                   [&](const Entry& e) { return e.name == base; });
  if (entry == kPlacements.end()) {
    const auto& schedules = kScheduleNames.names;
    if (std::find(schedules.begin(), schedules.end(), base) != schedules.end()) {
      throw InputError("'{0}' is a schedule; pair it with pages, as in first-touch+{0}", base);
    }
    throw InputError("{}", unknown_name("placement", base, names()));
  }
  const bool names_banks = colon < pages.size();
  if (names_banks && !entry->takes_banks)
    throw InputError("{} takes no banks; name them with one-bank, interleave or clustered", base);

  Placement placement;
  placement.name = text;
  placement.pages_name = fmt::format("{}{}", entry->pages, pages.substr(colon));
  placement.pages = entry->make(
      mapping, names_banks ? parse_banks(pages.substr(colon + 1), mapping) : BankShares{});
  const Schedule usual = work == WorkKind::known ? entry->known : entry->discovered;
  placement.schedule =
      plus == std::string_view::npos ? usual : kScheduleNames.parse(text.substr(plus + 1));
  // A schedule that OpenMP lacks has to be written, which outweighs any page policy.
  const int schedule_effort =
      placement.schedule <= Schedule::dynamic ? 0 : static_cast<int>(placement.schedule);
  placement.effort = 100 * schedule_effort + 4 * static_cast<int>(entry - kPlacements.begin()) +
                     (names_banks ? 2 : 0) + (placement.schedule == usual ? 0 : 1);
  return placement;
}

}  // namespace numagauge
