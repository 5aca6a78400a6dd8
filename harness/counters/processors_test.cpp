#include "harness/counters/processors.hpp"

#include <cerrno>

#include "base/testing.hpp"
#include "harness/counters/remedies.hpp"

namespace numagauge {
namespace {

using testing::Not;

const Platform kOneSocket{};
const Platform kTwoSockets{.sockets = 2, .nodes_with_cpus = 2};
const Platform kTwoSocketsInNps4{.sockets = 2, .nodes_with_cpus = 8};

// The groups that are chosen, or else why none is.
std::string chosen(const std::vector<LikwidSource>& sources, const Platform& platform,
                   const std::string& version, const std::vector<std::string>& offered) {
  const SourceChoice choice = choose_source(sources, platform, version, offered);
  return choice.source ? join(choice.source->groups, "+") : "none: " + choice.why_not;
}

TEST(Processors, ThePlatformIsReadFromCpuinfo) {
  const Platform xeon = Platform::from_cpuinfo(
      "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\n"
      "model name\t: Intel(R) Xeon(R) CPU Max 9480\nstepping\t: 8\nphysical id\t: 0\n\n"
      "physical id\t: 1\n\nphysical id\t: 0\n");
  EXPECT_EQ(xeon.id, "GenuineIntel-6-8F-8");
  EXPECT_EQ(xeon.sockets, 2);
  EXPECT_EQ(find_processor(xeon, "").name, "Xeon Max");
  EXPECT_EQ(Platform::from_cpuinfo("CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n").id,
            "0x41-0xd0c");
}

TEST(Processors, EachIsFoundByItsId) {
  for (const auto& [id, name] :
       Strings{{"GenuineIntel-6-4F-1", "Haswell-EP and Broadwell-EP"},
               {"GenuineIntel-6-6A-6", "Skylake-SP, Cascade Lake and Ice Lake"},
               {"GenuineIntel-6-8F-8", "Sapphire Rapids"},
               {"GenuineIntel-6-CF-2", "Emerald Rapids"},
               {"GenuineIntel-6-AD-1", "Granite Rapids"},
               {"GenuineIntel-6-AF-3", "Sierra Forest"},
               {"AuthenticAMD-23-01-2", "Zen"},
               {"AuthenticAMD-23-31-0", "Zen 2"},
               {"AuthenticAMD-25-01-1", "Zen 3"},
               {"AuthenticAMD-25-11-1", "Zen 4"},
               {"AuthenticAMD-25-A0-2", "Zen 4c"},
               {"AuthenticAMD-26-02-1", "Zen 5"},
               {"0x41-0xd0c", "Neoverse N1"},
               {"0x48-0xd01", "Kunpeng 920"},
               {"0x41-0xd4f", "Grace"},
               {"GenuineIntel-6-2D-7", ""}}) {
    EXPECT_EQ(find_processor({.id = id}, "").name, name) << id;
  }
}

TEST(Processors, Zen2And3CountMemoryInNps1Only) {
  const auto zen2 = find_processor({}, "zen2").memory;
  const auto zen3 = find_processor({}, "zen3").memory;
  EXPECT_EQ(chosen(zen2, kTwoSockets, "5.2", {"MEM"}), "MEM");
  EXPECT_EQ(chosen(zen3, kTwoSockets, "5.2", {"MEM1", "MEM2"}), "MEM1+MEM2");
  EXPECT_THAT(chosen(zen2, kTwoSocketsInNps4, "5.5", {"MEM"}), HasSubstr("NPS1"));
  EXPECT_THAT(chosen(zen3, kTwoSocketsInNps4, "5.5", {"MEM1", "MEM2"}), HasSubstr("NPS1"));
}

TEST(Processors, Zen4CountsMemoryOnlyWhereItsLikwidIsRight) {
  const auto memory = find_processor({}, "zen4").memory;
  const std::vector<std::string> of_5_3{"MEM1", "MEM2"};
  const std::vector<std::string> of_5_4{"MEMREAD", "MEMWRITE"};
  EXPECT_THAT(chosen(memory, kOneSocket, "5.3", of_5_3), HasSubstr("none: it takes likwid 5.4"));
  EXPECT_THAT(chosen(memory, kTwoSockets, "5.3", of_5_3), HasSubstr("none: it takes likwid 5.5"));
  EXPECT_EQ(chosen(memory, kOneSocket, "5.4", of_5_4), "MEMREAD+MEMWRITE");
  EXPECT_THAT(chosen(memory, kTwoSockets, "5.4", of_5_4), HasSubstr("none: it takes likwid 5.5"));
  EXPECT_EQ(chosen(memory, kTwoSockets, "5.10", {"MEM", "MEMREAD", "MEMWRITE"}), "MEM");
}

TEST(Processors, LinksThatLikwidLacksHaveOurGroup) {
  const auto link = find_processor({}, "SPR").link;
  EXPECT_EQ(chosen(link, kTwoSockets, "5.3", {}), "none: it takes likwid 5.4, and this is 5.3");
  EXPECT_EQ(chosen(link, kTwoSockets, "5.4", {}), "NUMAGAUGE_UPI");
  EXPECT_EQ(chosen(find_processor({}, "GNR").link, kTwoSockets, "5.4", {}), "NUMAGAUGE_UPI");
}

TEST(Processors, MemThatIsNoMemoryTrafficIsRefused) {
  for (const char* likwid_name : {"arm8_n1", "arm8"}) {
    EXPECT_THAT(chosen(find_processor({}, likwid_name).memory, kOneSocket, "5.5", {"MEM"}),
                HasSubstr("not memory traffic"));
  }
  EXPECT_EQ(chosen(find_processor({}, "arm8_tx2").memory, kOneSocket, "5.5", {"MEM"}), "MEM");
}

TEST(CounterRemedies, AnUnknownProcessorGetsTheLikwidThatKnowsIt) {
  const LikwidFault fault{
      .stage = LikwidFault::Stage::recognising,
      .printed = "ERROR - [./src/perfmon.c:perfmon_init_maps:1427] Unsupported Processor",
      .build = {"5.2", "daemon"}};
  const CounterGap gap = explain_likwid_fault(fault, {.id = "AuthenticAMD-26-02-1"});
  EXPECT_EQ(gap.cause,
            "likwid 5.2 does not know Zen 5, which takes likwid 5.5 (likwid says \"Unsupported "
            "Processor\")");
  EXPECT_THAT(gap.fix, HasSubstr("likwid 5.5 or later"));
}

TEST(CounterRemedies, TheDaemonIsSuggestedOnlyWhereItCouldHelp) {
  LikwidFault fault{.stage = LikwidFault::Stage::opening, .code = -EACCES, .build = {"", "daemon"}};
  EXPECT_THAT(explain_likwid_fault(fault, {}).fix, HasSubstr("chmod u+s"));
  EXPECT_EQ(explain_likwid_fault(fault, {.has_counters = false}).fix, "");
  fault.build.access = "direct";
  EXPECT_THAT(explain_likwid_fault(fault, {}).fix, Not(HasSubstr("chmod")));
  fault.build.access = "perf_event";
  EXPECT_THAT(explain_likwid_fault(fault, {}).fix, HasSubstr("perf_event_paranoid=0"));
}

TEST(CounterRemedies, BusyCountersPointAtTheWatchdogIfItRuns) {
  const LikwidFault fault{.printed = "ERROR: The selected register PMC0 is in use."};
  EXPECT_THAT(explain_likwid_fault(fault, {.has_watchdog = true}).fix, HasSubstr("nmi_watchdog=0"));
  EXPECT_THAT(explain_likwid_fault(fault, {}).fix, HasSubstr("LIKWID_FORCE=1"));
}

TEST(CounterRemedies, AQuoteIsShortAndNamesNoSourceFile) {
  const std::string once = "ERROR - [./src/perfmon.c:setup:891] No such device.\nSetup failed\n";
  EXPECT_EQ(quote_likwid("a warning\n" + once), " (likwid says \"No such device. Setup failed\")");
  EXPECT_EQ(quote_likwid(once + once), " (likwid says \"No such device. Setup failed ...\")");
  EXPECT_EQ(quote_likwid(""), "");
}

TEST(CounterRemedies, OneCommandDoesNotUndoAnother) {
  const LikwidFault fault{.code = -EPERM, .build = {"5.5", "perf_event"}};
  EXPECT_TRUE(fix_includes(explain_likwid_fault(fault, {}), explain_perf_refusal(EACCES, {})));
}

TEST(CounterRemedies, TheKernelsRefusalsDiffer) {
  EXPECT_THAT(explain_perf_refusal(EACCES, {}).fix, HasSubstr("perf_event_paranoid=2"));
  EXPECT_THAT(explain_perf_refusal(EPERM, {}).cause, HasSubstr("containers"));
  EXPECT_THAT(explain_perf_refusal(ENOENT, {}).cause, HasSubstr("no events"));
  EXPECT_THAT(explain_perf_refusal(EACCES, {.has_counters = false}).cause,
              HasSubstr("no hardware counters"));
}

}  // namespace
}  // namespace numagauge
