#include "placement/placement.hpp"

#include "topology/testing.hpp"

namespace numagauge {
namespace {

Placement known_placement(const std::string& text, const Mapping& mapping) {
  return Placement::parse(text, mapping, WorkKind::known);
}

// This is read before main, as the help text of --placement is.
const std::vector<std::string> kNamesBeforeMain = Placement::names();

TEST(Placement, NamesPairPagesWithSchedules) {
  const Mapping mapping = on_synthetic("16-srp");
  EXPECT_EQ(known_placement("one-bank", mapping).schedule.name, "static");
  EXPECT_EQ(Placement::parse("one-bank", mapping, WorkKind::discovered).schedule.name, "waterfall");
  EXPECT_EQ(known_placement("interleave:0=3/2=1+flat-stealing", mapping).pages_name,
            "interleave:0=3/2=1");
  EXPECT_EQ(known_placement("clustered-stealing", mapping).pages_name, "clustered");
  EXPECT_LT(known_placement("first-touch", mapping).effort,
            known_placement("clustered", mapping).effort);
  const auto fault = [&](const char* text) {
    return refusal_of([&] { known_placement(text, mapping); });
  };
  EXPECT_THAT(fault("frist-touch"), HasSubstr("did you mean 'first-touch'"));
  EXPECT_THAT(fault("one-bank:4"), HasSubstr("no bank 4"));
  EXPECT_THAT(fault("interleave:0=0"), HasSubstr("weights from 1"));
  EXPECT_THAT(fault("first-touch:1"), HasSubstr("takes no banks"));
  EXPECT_THAT(fault("dynamic"), HasSubstr("first-touch+dynamic"));
}

TEST(Placement, TheRegistryIsCompleteBeforeMain) {
  EXPECT_THAT(kNamesBeforeMain, testing::IsSupersetOf({"serial-touch", "clustered-stealing"}));
}

TEST(Placement, EffortRisesWithBanksPagesAndWrittenSchedules) {
  const Mapping mapping = on_synthetic("16-srp");
  int simpler = -1;
  for (const char* name :
       {"serial-touch", "one-bank", "one-bank+dynamic", "one-bank:1", "one-bank:1+dynamic",
        "interleave", "clustered+static", "serial-touch+waterfall", "clustered",
        "serial-touch+flat-stealing", "clustered-stealing"}) {
    const int effort = known_placement(name, mapping).effort;
    EXPECT_GT(effort, simpler) << name;
    simpler = effort;
  }
}

TEST(Placement, NamedBanksMayChangeTheAdvice) {
  const Mapping mapping = on_synthetic("16-srp");
  EXPECT_THAT(known_placement("interleave", mapping).pages_advice, HasSubstr("--interleave=all"));
  EXPECT_THAT(known_placement("interleave:0/2+dynamic", mapping).pages_advice,
              HasSubstr("the placement \"interleave:0/2\""));
}

// The rows of the table in docs/placement.md that starts with this heading.
std::vector<std::string> documented_rows(std::string_view heading) {
  const auto lines = split(read_input(NUMAGAUGE_SOURCE_DIR "/docs/placement.md"), '\n');
  std::vector<std::string> rows;
  bool in_table = false;
  for (const std::string& line : lines) {
    if (line.empty()) in_table = false;
    if (in_table && !line.starts_with("|---")) rows.push_back(line);
    if (line.starts_with(heading)) in_table = true;
  }
  return rows;
}

TEST(Placement, TheManualsTablesAgreeWithTheRegistry) {
  std::vector<std::string> policies;
  for (const PolicyEntry& entry : PagePolicies::all()) {
    policies.push_back(fmt::format("| `{}` | {} | {} | {} |", entry.name, entry.summary,
                                   entry.known_schedule, entry.discovered_schedule));
  }
  EXPECT_EQ(documented_rows("| `--placement` |"), policies);

  std::vector<std::string> schedules;
  for (const Schedule& entry : Schedules::all())
    schedules.push_back(fmt::format("| `{}` | {} |", entry.name, entry.summary));
  EXPECT_EQ(documented_rows("| schedule |"), schedules);
}

}  // namespace
}  // namespace numagauge
