#include "launch/advise/outputs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/process.hpp"

namespace numagauge {

Outputs::Outputs(const std::string& folder, std::string name) {
  const auto is_awkward = [](unsigned char letter) { return std::isalnum(letter) == 0; };
  std::ranges::replace_if(name, is_awkward, '-');
  std::filesystem::create_directories(folder + "/output");
  for (int number = 1;; ++number) {
    stem_ = fmt::format("{}/output/{}.{}", folder, name, number);
    if (!std::filesystem::exists(path("out"))) break;
  }
  out_ = create("out");
  err_ = create("err");
}

std::string Outputs::path(std::string_view ending) const {
  return fmt::format("{}.{}", stem_, ending);
}

std::map<int, int> Outputs::streams() const {
  return {{STDOUT_FILENO, out_.get()}, {STDERR_FILENO, err_.get()}};
}

void Outputs::run_hook(const std::string& flag, const std::string& command) const {
  if (command.empty()) return;
  const Descriptor log = create(flag);
  Process hook({"env", "NUMAGAUGE_OUTPUT=" + path("out"), "/bin/sh", "-c", command},
               {{STDOUT_FILENO, log.get()}, {STDERR_FILENO, log.get()}});
  const int status = hook.wait();
  if (status != 0)
    throw Error("--{} ended with {}; see {}", flag, describe_status(status), path(flag));
}

Descriptor Outputs::create(std::string_view ending) const {
  Descriptor file(open(path(ending).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw Error("cannot write {}: {}", path(ending), errno_text());
  return file;
}

}  // namespace numagauge
