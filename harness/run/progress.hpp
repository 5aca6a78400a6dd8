#pragma once

#include <string>

#include "base/clock.hpp"

namespace numagauge {

// On standard error: a bar on a terminal, and elsewhere a line now and then. Work is counted in
// estimated seconds, and the time left is corrected by how the estimates have fared so far.
class Progress {
 public:
  explicit Progress(double total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(const std::string& benchmark);
  void done(double work) { done_ += work; }
  void dropped(double work) { total_ -= work; }
  // Makes way for other output.
  void clear();

 private:
  double total_;
  double done_ = 0;
  bool on_terminal_;
  bool drawn_ = false;
  std::string benchmark_;
  Stopwatch running_;
  Stopwatch since_shown_;
};

}  // namespace numagauge
