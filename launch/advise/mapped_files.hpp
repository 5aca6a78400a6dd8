// The large files that a program maps. Before each run their cached pages are put where the rival's
// placement would put them, so no rival inherits another's.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "launch/exec/cached_file.hpp"
#include "launch/exec/exec_program.hpp"

namespace numagauge {

class MappedFiles {
 public:
  // The machine must outlive this.
  MappedFiles(const Machine& machine, Warn warn) : machine_(machine), warn_(std::move(warn)) {}
  MappedFiles(const MappedFiles&) = delete;
  MappedFiles& operator=(const MappedFiles&) = delete;
  // Leaves the files as they were found.
  ~MappedFiles();

  // Takes the files that the user has `named`, and the large ones among those that were seen mapped
  // in a run that began at `run_began`. It notes in the run folder where their pages are, or reads
  // that there, since a run that was killed has left them elsewhere.
  void adopt(const std::vector<std::string>& named, const std::map<std::string, double>& seen_bytes,
             std::chrono::system_clock::time_point run_began, const std::string& folder);
  std::vector<std::string> paths() const;

  // Under first touch a file lies where the rival's own threads read it. One run that is not timed
  // finds that out, between these two calls.
  bool needs_first_touch(const std::string& rival, const MemoryPolicy& memory) const;
  void drop_all(const std::string& rival);
  void remember_first_touch(const std::string& rival);

  // Returns false, and says why once, if some of what the program maps is not placed.
  bool arrange(const std::string& rival, const MemoryPolicy& memory);

 private:
  struct File {
    std::string path;
    PageNodes as_found;
    std::map<std::string, PageNodes> first_touched = {};  // by rival
    std::map<std::string, std::string> not_dropped = {};  // the reason, by rival
  };

  void add(const std::string& path, const std::string& folder);
  std::optional<std::string> arrange_one(const File& file, const std::string& rival,
                                         const MemoryPolicy& memory) const;
  void say_once(const std::string& what, const std::string& fault);

  const Machine& machine_;
  Warn warn_;
  std::vector<File> files_;
  bool has_unreachable_ = false;
  std::set<std::string> primed_;  // rivals
  std::set<std::string> said_;
};

}  // namespace numagauge
