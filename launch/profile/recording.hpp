// What the profiler's library has recorded in each process of a program.
#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"
#include "launch/preload/profile/ledger.hpp"

namespace numagauge::profiling {

using Address = std::uint64_t;
using ledger::Origin;
using ledger::Touch;
using Touches = std::vector<Touch>;

// ledger.hpp explains the fields of both.
struct RecordedSite {
  Origin origin = Origin::heap;
  std::vector<Address> frames;
  std::string name;
  bool may_have_huge_pages = false;
  int policy = 0;
  int size_class = 0;
  std::uint64_t blocks = 0;
  Bytes peak_bytes = 0;
  std::uint64_t rounds = 0;
  Bytes traffic = 0;
};

struct Recording {
  std::int64_t process = 0;
  std::string name;
  std::uint64_t forks = 0;
  std::uint64_t rounds = 0;
  std::uint64_t blocked_rounds = 0;
  bool has_given_up = false;
  std::string obstacle;
  bool has_too_many_blocks = false;
  std::vector<RecordedSite> sites;
  Touches first_touches;
  Touches uses;
  std::vector<ledger::Trace> traces;
  std::string maps;
};

// Owns the file in memory that the processes write to.
class LedgerFile {
 public:
  // Throws Error if it cannot be made.
  LedgerFile();

  // The name under which our descendants can open it.
  std::string path() const;
  // A stray write of the program's may have damaged a ledger, so nothing in it is trusted.
  std::vector<Recording> read() const;
  // The processes that found all ledgers taken.
  std::size_t count_left_out() const;

 private:
  std::size_t count_claims() const;

  Descriptor file_;
};

}  // namespace numagauge::profiling
