// The files that take the output of one run of a program, and of its hooks.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace numagauge {

class Outputs {
 public:
  // Creates FOLDER/output/NAME.N.out and .err for the first unused N, and keeps both open. Throws
  // Error if it cannot.
  Outputs(const std::string& folder, std::string name);

  std::string path(std::string_view ending) const;
  // For Process: the two files as standard output and standard error.
  std::map<int, int> streams() const;
  // Runs the shell command of --prepare or --check, if there is one. Throws Error if it fails.
  void run_hook(const std::string& flag, const std::string& command) const;

 private:
  Descriptor create(std::string_view ending) const;

  std::string stem_;
  Descriptor out_;
  Descriptor err_;
};

}  // namespace numagauge
