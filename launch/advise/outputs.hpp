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
  // CannotGoOn if it cannot.
  Outputs(const std::string& folder, std::string name);

  std::string path(std::string_view ending) const;
  // For Process: the two files as standard output and standard error.
  std::map<int, int> streams() const;
  // A further file beside them.
  Descriptor create(std::string_view ending) const;
  // A program whose output did not fit has failed or was cut short through no fault of its launch.
  // So this throws CannotGoOn if the disk is full now.
  void check_room() const;

 private:
  std::string stem_;
  Descriptor out_;
  Descriptor err_;
};

}  // namespace numagauge
