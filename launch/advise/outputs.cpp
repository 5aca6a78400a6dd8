#include "launch/advise/outputs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "harness/run/race_rounds.hpp"

namespace numagauge {
namespace {

// A rival's name may hold a user's long values, and a file's name may not be long.
constexpr std::size_t kLongestStem = 150;

[[noreturn]] void give_up_writing(const std::string& path, const std::string& cause) {
  throw CannotGoOn{
      fmt::format("cannot write {}: {}; what was measured is kept: free some space, then add "
                  "--resume to the same command",
                  path, cause)};
}

}  // namespace

Outputs::Outputs(const std::string& folder, std::string name) {
  const auto is_awkward = [](unsigned char letter) { return std::isalnum(letter) == 0; };
  std::ranges::replace_if(name, is_awkward, '-');
  name.resize(std::min(name.size(), kLongestStem));
  std::error_code error;
  std::filesystem::create_directories(folder + "/output", error);
  if (error) give_up_writing(folder + "/output", error.message());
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

Descriptor Outputs::create(std::string_view ending) const {
  Descriptor file(open(path(ending).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) give_up_writing(path(ending), errno_text());
  return file;
}

void Outputs::check_room() const {
  // Only a real write also meets a quota.
  constexpr std::size_t kTrialBytes = 64 * kKiB;
  const bool has_room = create("room").write_all(std::string(kTrialBytes, ' '));
  const bool is_full = !has_room && (errno == ENOSPC || errno == EDQUOT);
  const std::string cause = errno_text();
  unlink(path("room").c_str());
  if (is_full) give_up_writing(path("out"), cause);
}

}  // namespace numagauge
