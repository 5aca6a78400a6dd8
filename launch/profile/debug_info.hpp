// Reads symbols, lines and unwinding rules from the files of a process that has ended.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "launch/profile/recording.hpp"

namespace numagauge::profiling {

// A program or a library, and where it was loaded.
struct Module {
  std::string path;
  Address begin = 0;
  Address end = 0;
};

struct SourceLine {
  std::string file;
  int line = 0;
};

// debug_info_libdw.cpp implements it. A build without libdw has debug_info_absent.cpp, where every
// answer is empty.
class DebugInfo {
 public:
  static bool is_built_in();

  explicit DebugInfo(const std::vector<Module>& modules);
  ~DebugInfo();

  // As the linker spells it.
  std::string symbol_at(Address address) const;
  // The instruction's own line, and then the line of each call that was inlined around it.
  std::vector<SourceLine> lines_at(Address address) const;
  // The return addresses, as far as the trace's copy of the stack reaches.
  std::vector<Address> callers_in(const ledger::Trace& trace);

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace numagauge::profiling
