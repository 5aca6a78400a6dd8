// What the unit tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {

using testing::ElementsAre;
using testing::HasSubstr;

// Keeps a test program from passing without having tested.
//
// Under CI=true every package is installed, so a skip is a failure. The exceptions are what no
// installation can supply: a reason that starts with "no corpus", or with "this host" for something
// that the processor, the kernel or a container withholds.
class SkipGuard : public testing::EmptyTestEventListener {
 public:
  static bool install() {
    testing::UnitTest::GetInstance()->listeners().Append(new SkipGuard);  // GoogleTest deletes it
    return true;
  }

  static bool is_expected(std::string_view reason) {
    return reason.starts_with("no corpus") || reason.starts_with("this host");
  }

 private:
  void OnTestEnd(const testing::TestInfo& test) override {
    if (environment("CI") != "true") return;
    const testing::TestResult& result = *test.result();
    for (int index = 0; index < result.total_part_count(); ++index) {
      const testing::TestPartResult& part = result.GetTestPartResult(index);
      if (part.skipped() && !is_expected(part.message())) {
        ADD_FAILURE() << "unexpected skip under CI=true: " << std::string(part.message());
        return;
      }
    }
  }

  void OnTestProgramEnd(const testing::UnitTest& program) override {
    if (program.test_to_run_count() > 0) return;
    std::fputs("the filter matches no test\n", stderr);
    std::exit(EXIT_FAILURE);
  }
};
inline const bool kSkipGuardInstalled = SkipGuard::install();

// The message of the exception that `action` throws, or "" if it throws none.
template <typename Kind = InputError>
std::string refusal_of(const auto& action) {
  try {
    action();
  } catch (const Kind& error) {
    return error.what();
  }
  return "";
}

// The rows of an index in the corpus of public files, each with its "path". The corpus is no part
// of the project; without it there are no rows.
inline std::vector<std::map<std::string, std::string>> corpus_index(const std::string& kind) {
  const std::string folder =
      environment("NUMAGAUGE_CORPUS").value_or(NUMAGAUGE_SOURCE_DIR "/../shared/corpus") + "/" +
      kind + "/";
  const auto lines = split(read_setting(folder + "index.tsv").value_or(""), '\n');
  const auto columns = split(lines.front(), '\t');
  std::vector<std::map<std::string, std::string>> rows;
  for (std::size_t line = 1; line < lines.size(); ++line) {
    auto& row = rows.emplace_back();
    const auto cells = split(lines[line], '\t');
    for (std::size_t cell = 0; cell < cells.size(); ++cell) row[columns.at(cell)] = cells[cell];
    row["path"] = folder + row["file"];
  }
  return rows;
}

// Owns a new, empty folder, and removes it with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : path_(testing::TempDir() + "/numagauge-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot create {}", path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  // Writes a file into the folder, and gives its path.
  std::string put(const std::string& name, std::string_view content) const {
    write_file(*this / name, content);
    return *this / name;
  }

 private:
  std::string path_;
};

}  // namespace numagauge
