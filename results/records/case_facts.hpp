// What verdicts and comparisons need to know of a case, beyond its axes and figures.
#pragma once

#include <optional>
#include <string>

#include "base/names.hpp"

namespace numagauge {

// A class of distance is free of ids, so it lets two different machines be compared.
struct Distance {
  enum class Span { local, same_core, same_cache, same_node, same_socket, other_socket };

  Span span = Span::local;
  // "HBM", "CXL" and so on for memory without CPUs; empty for ordinary memory.
  std::string memory_kind = {};

  // "other socket", "HBM memory, same socket"
  std::string text() const;
  // Reads what `text` wrote. Throws InputError for anything else.
  static Distance parse(std::string_view text);

  bool operator==(const Distance&) const = default;
};

// How to launch a user's program, as lines to paste into a job script.
struct Recipe {
  std::string shell;  // what `advise` timed
  std::string slurm;  // the same launch through srun
  bool needs_numagauge = false;

  bool operator==(const Recipe&) const = default;
};

struct CaseFacts {
  // A placement is a page policy and a schedule.
  std::string pages;
  std::string schedule;
  int effort = 0;  // lower is simpler to adopt in one's own program
  // How to get each of the two in one's own program, as a clause: "use schedule(static)".
  std::string pages_advice;
  std::string schedule_advice;
  bool advice_implies_schedule = false;  // following `pages_advice` gives the schedule too
  bool is_baseline = false;              // speed-ups are given against this rival
  bool pays_off_later = false;  // it moves pages as they are used, so verdicts give its break-even

  // For the metric `break_even`: the rival that starts serially, and the number of rivals.
  std::string serial_case;
  int rivals = 0;

  std::optional<Distance> distance;
  std::string fits_cache;  // the smallest cache that holds the working set: "L2"
  std::string command;     // what `advise` timed
  Recipe recipe;           // that command, with whatever must come before it
  std::string note;
  std::string part_of_machine;  // "8 of 64 clusters", where the run kept to some
  bool judged = true;           // false on the way up a scaling curve

  bool operator==(const CaseFacts&) const = default;
};

}  // namespace numagauge
