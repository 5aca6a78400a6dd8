#include "launch/advise/advice.hpp"

#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <regex>

#include "base/files.hpp"
#include "launch/advise/watch.hpp"
#include "launch/exec/launch.hpp"
#include "launch/exec/program.hpp"

namespace numagauge {
namespace {

using Words = std::vector<std::string>;

const Axis<std::string> kSetting = label_axis("setting");
const Axis<std::string> kPlacement = label_axis("placement");

std::regex compiled(const std::string& pattern) {
  try {
    return std::regex(pattern);
  } catch (const std::regex_error& error) {
    throw InputError(
        "--metric: '{}' is no regular expression ({}); write it like 'Rate: ([0-9.]+)'", pattern,
        error.what());
  }
}

// In the last line that matches: the first group, or else the first number in the match.
std::optional<double> find_figure(const std::string& path, const std::regex& pattern) {
  static const std::regex kNumber(R"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)");
  constexpr std::size_t kLongestLine = 4096;  // std::regex recurses on each character
  std::optional<double> figure;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    line.resize(std::min(line.size(), kLongestLine));
    std::smatch match;
    if (!std::regex_search(line, match, pattern)) continue;
    const std::string text = match[match.size() > 1 ? 1 : 0];
    if (std::regex_search(text, match, kNumber)) figure = to_number(match.str());
  }
  return figure;
}

// One run's output, in files of its own.
class Outputs {
 public:
  Outputs(const std::string& folder, std::string name) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    std::filesystem::create_directories(folder + "/output");
    for (int number = 1; stem_.empty() || std::filesystem::exists(path("out")); ++number)
      stem_ = fmt::format("{}/output/{}.{}", folder, name, number);
    out_ = create("out");
    err_ = create("err");
  }

  std::string path(std::string_view ending) const { return fmt::format("{}.{}", stem_, ending); }
  std::map<int, int> streams() const { return {{1, out_.get()}, {2, err_.get()}}; }

  void run_hook(const std::string& flag, const std::string& command) const {
    if (command.empty()) return;
    const Descriptor log = create(flag);
    const int status = Process({"env", "NUMAGAUGE_OUTPUT=" + path("out"), "/bin/sh", "-c", command},
                               {{1, log.get()}, {2, log.get()}})
                           .wait();
    if (status != 0)
      throw Error("--{} ended with {}; see {}", flag, describe_status(status), path(flag));
  }

 private:
  Descriptor create(std::string_view ending) const {
    Descriptor file(open(path(ending).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file) throw Error("cannot write {}: {}", path(ending), errno_text());
    return file;
  }

  std::string stem_;
  Descriptor out_;
  Descriptor err_;
};

void run_program(const Advice& advice, const Words& command, const std::string& name,
                 const Machine& machine, Trial& trial) {
  const Outputs outputs(advice.folder, name);
  outputs.run_hook("prepare", advice.prepare);
  Watch watch(machine);
  int status = 0;
  trial.timed(machine.cpu_ids(), [&] {
    const Stopwatch wall;
    Process process(command, outputs.streams());
    status = watch.follow(process);
    trial.report(metric::kTime, wall.seconds());
    return 1;
  });
  if (status != 0)
    throw Error("the program ended with {}; see {}", describe_status(status), outputs.path("err"));
  outputs.run_hook("check", advice.check);
  if (!advice.metric.empty()) {
    auto figure = find_figure(outputs.path("out"), compiled(advice.metric));
    if (!figure) figure = find_figure(outputs.path("err"), compiled(advice.metric));
    if (!figure)
      throw Error("--metric matches no number in {}; adjust the expression", outputs.path("out"));
    trial.report(advice.higher_is_better ? metric::kProgramScore : metric::kProgramCost, *figure);
  }
  watch.report(trial);
  for (const Metric& amount : {metric::kArmed, metric::kMoved}) {
    const auto mebibytes = find_figure(
        outputs.path("err"),
        std::regex(fmt::format("^numagauge: auto-next-touch.* {} ([0-9.]+) MiB", amount.name)));
    if (mebibytes) trial.report(amount, *mebibytes * kMiB);
  }
}

Words command_for(const Advice& advice, const Point& point) {
  const std::string& placement = point[kPlacement];
  Words words;
  if (placement != "as-is") {
    words = {std::filesystem::read_symlink("/proc/self/exe"), "exec", "--placement", placement};
    if (!advice.layout.empty()) words.insert(words.end(), {"--layout", advice.layout});
    if (point.has(kThreads))
      words.insert(words.end(), {"--threads", std::to_string(point[kThreads])});
    if (point.has(kBind)) words.insert(words.end(), {"--bind", kBindingNames(point[kBind])});
    if (placement == "auto-next-touch")
      words.insert(words.end(), advice.next_touch_flags.begin(), advice.next_touch_flags.end());
    words.emplace_back("--");
  } else if (point.has(kThreads)) {
    words = {"env", fmt::format("OMP_NUM_THREADS={}", point[kThreads])};
  }
  words.insert(words.end(), advice.program.begin(), advice.program.end());
  return words;
}

std::string setting_of(const Advice& advice, const Point& point) {
  Words words{point[kPlacement]};
  if (advice.threads.size() > 1) words.push_back(count_of(point[kThreads], "thread"));
  if (advice.bindings.size() > 1 && point.has(kBind)) words.push_back(kBindingNames(point[kBind]));
  return join(words, " / ");
}

}  // namespace

Plan plan_advice(const std::shared_ptr<const Advice>& advice, const Mapping& mapping) {
  compiled(advice->metric);
  const bool by_setting = advice->threads.size() > 1 || advice->bindings.size() > 1;
  const std::string rival = by_setting ? kSetting.name : kPlacement.name;
  Plan plan{{"advise", "the program " + shell_command(advice->program),
             advice->metric.empty() ? metric::kTime : metric::kProgramCost},
            {}};
  plan.section(
      {.also = {metric::kMemoryNode, metric::kThreadsNode, metric::kMoved, metric::kMigrations},
       .x = rival});
  if (!advice->metric.empty()) plan.info.sections.back().also.emplace_back(metric::kTime);

  Words placements{"as-is"};
  placements.insert(placements.end(), advice->placements.begin(), advice->placements.end());
  const Sweep sweep =
      Sweep()
          .over(kPlacement, placements)
          .over(kThreads, advice->threads)
          .over_each(kBind, [&](const Point& point) {
            return point[kPlacement] == "as-is" ? std::vector<Binding>{} : advice->bindings;
          });
  const auto warmed = std::make_shared<bool>(false);
  for (const Point& plain : sweep) {
    const Point point = by_setting ? plain.with(kSetting, setting_of(*advice, plain)) : plain;
    const std::string& placement = point[kPlacement];
    Case& one = plan.add(point, mapping,
                         point.has(kThreads) ? mapping.seat(point[kThreads]) : mapping.seat_all(),
                         UINT64_MAX);
    one.skip = placement == "as-is" ? "" : launch_obstacle(placement, advice->path).value_or("");
    if (placement == "autonuma") one.skip_if(balancer_refusal());
    const Words command = command_for(*advice, point);
    const auto rank = std::find(kProgramPlacements.begin(), kProgramPlacements.end(),
                                placement.substr(0, placement.find(':'))) -
                      kProgramPlacements.begin();
    one.facts.command = shell_command(command);
    one.facts.effort = placement == "as-is" ? 0 : static_cast<int>(rank) + 1;
    one.seconds = 1;
    for (const int node : mapping.machine().node_ids()) one.demand[node] = 0;
    // It fills the page cache for all; whether it succeeds, the timed runs will show.
    one.prepare = [advice, warmed] {
      if (std::exchange(*warmed, true)) return;
      const Outputs outputs(advice->folder, "warm-up");
      outputs.run_hook("prepare", advice->prepare);
      Process(advice->program, outputs.streams()).wait();
    };
    one.run = [advice, command, name = setting_of(*advice, point), &mapping](Trial& trial) {
      run_program(*advice, command, name, mapping.machine(), trial);
    };
  }
  for (const auto& [axis, value] : plan.cases.back().axes)
    plan.info.axes.push_back({axis, axis == rival ? AxisRole::rival : AxisRole::category});
  return plan;
}

}  // namespace numagauge
