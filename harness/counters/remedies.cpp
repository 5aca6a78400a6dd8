#include "harness/counters/remedies.hpp"

#include <cerrno>
#include <cstring>
#include <optional>

#include "base/text.hpp"
#include "harness/counters/processors.hpp"

namespace numagauge {
namespace {

constexpr const char* kLetAllCountCpus = "sudo sysctl kernel.perf_event_paranoid=0";
constexpr const char* kLetAllCountThemselves = "sudo sysctl kernel.perf_event_paranoid=2";

// The lines of likwid's complaint, without the places in its source that it puts before them.
std::vector<std::string> complaint_lines(const std::string& printed) {
  const std::size_t first_error = printed.find("ERROR");
  const std::size_t start = first_error == std::string::npos ? 0 : first_error;
  std::vector<std::string> lines;
  for (std::string line : split(printed.substr(start), '\n')) {
    if (line.starts_with("ERROR - [")) line = std::string(trim(line.substr(line.find(']') + 1)));
    const bool is_new = !line.empty() && (lines.empty() || lines.back() != line);
    if (is_new) lines.push_back(line);
  }
  return lines;
}

CounterGap counters_in_use(const Platform& platform) {
  if (platform.has_watchdog) {
    return {"the counters are in use, by the kernel's watchdog or by another tool",
            "sudo sysctl kernel.nmi_watchdog=0   # and end any other tool that counts"};
  }
  return {"the counters are in use by another tool, or one that was killed left them so",
          "export LIKWID_FORCE=1   # once no other tool counts on this machine"};
}

// These causes are certain, because likwid names them.
std::optional<CounterGap> named_cause(const LikwidFault& fault, const Platform& platform) {
  const auto says = [&](const char* words) {
    return fault.printed.find(words) != std::string::npos;
  };
  if (says("is in use")) return counters_in_use(platform);
  if (says("locked")) {
    return CounterGap{"likwid is locked for all but the owner of its lock file",
                      "sudo chown \"$USER\" /var/run/likwid.lock   # on a cluster, ask which "
                      "option of the job does this"};
  }
  const bool is_denied = fault.code == -EPERM || fault.code == -EACCES || says("paranoid");
  if (fault.build.access == "perf_event" && is_denied) {
    return CounterGap{
        "this likwid is built on perf_event, and the kernel does not let it count whole CPUs",
        kLetAllCountCpus};
  }
  return std::nullopt;
}

CounterGap unknown_processor(const std::string& version, const Platform& platform) {
  const Processor processor = find_processor(platform, "");
  const std::string likwid = version.empty() ? "likwid" : "likwid " + version;
  if (is_older_likwid(version, processor.since)) {
    return {fmt::format("{} does not know {}, which takes likwid {}", likwid, processor.name,
                        processor.since),
            likwid_upgrade_command(processor.since)};
  }
  return {fmt::format("{} does not know this processor ({}); a newer one may", likwid, platform.id),
          "likwid-perfctr -i   # lists the processors that it knows"};
}

CounterGap cause_by_stage(const LikwidFault& fault, const Platform& platform) {
  switch (fault.stage) {
    case LikwidFault::Stage::loading:
      return {fault.what, likwid_upgrade_command(find_processor(platform, "").since)};
    case LikwidFault::Stage::recognising:
      return unknown_processor(fault.build.version, platform);
    case LikwidFault::Stage::opening:
      if (fault.build.access == "daemon") {
        return {fault.what,
                "sudo modprobe msr && sudo chmod u+s \"$(PATH=$PATH:/usr/sbin "
                "command -v likwid-accessD)\""};
      }
      if (fault.build.access == "direct") {
        return {fault.what, "sudo modprobe msr   # this likwid has no daemon, so run as root too"};
      }
      break;
    case LikwidFault::Stage::counting:
      break;
  }
  return {fault.what, "likwid-perfctr -c 0 -g CLOCK true   # shows whether likwid works alone"};
}

}  // namespace

std::string quote_likwid(const std::string& printed) {
  // The cause comes first, and may then be repeated for each of hundreds of CPUs.
  constexpr std::size_t kMostLines = 2;
  std::vector<std::string> lines = complaint_lines(printed);
  if (lines.empty()) return "";
  if (lines.size() > kMostLines) {
    lines.resize(kMostLines);
    lines.emplace_back("...");
  }
  return fmt::format(" (likwid says \"{}\")", join(lines, " "));
}

std::string likwid_upgrade_command(const std::string& version) {
  return fmt::format(
      "cmake --fresh --preset release && cmake --build build   # with likwid{} "
      "installed, or its module loaded",
      version.empty() ? "" : fmt::format(" {} or later", version));
}

bool fix_includes(const CounterGap& gap, const CounterGap& other) {
  return gap.fix == kLetAllCountCpus && other.fix == kLetAllCountThemselves;
}

CounterGap no_counters_gap() {
  return {
      "this machine shows no hardware counters, as is usual in a virtual machine; run on bare "
      "metal, or have the hypervisor pass them through",
      "systemd-detect-virt   # names the hypervisor"};
}

CounterGap explain_likwid_fault(const LikwidFault& fault, const Platform& platform) {
  const std::optional<CounterGap> named = named_cause(fault, platform);
  CounterGap gap = named ? *named : cause_by_stage(fault, platform);
  gap.cause += quote_likwid(fault.printed);
  // No likwid and no privilege would help where there is nothing to count with.
  if (!named && !platform.has_counters) gap.fix.clear();
  return gap;
}

CounterGap explain_perf_refusal(int error_number, const Platform& platform) {
  if (!platform.has_counters) return no_counters_gap();
  const std::string refusal =
      fmt::format("perf_event_open says \"{}\"", std::strerror(error_number));
  if (error_number == EACCES) {
    return {"the kernel lets no ordinary user count (" + refusal + ")", kLetAllCountThemselves};
  }
  if (error_number == EPERM || error_number == ENOSYS) {
    return {"the system call is withheld, as it is in most containers (" + refusal + ")",
            "docker run --cap-add PERFMON ..."};
  }
  return {
      "the kernel has no events for local and remote memory on this processor (" + refusal + ")",
      ""};
}

}  // namespace numagauge
