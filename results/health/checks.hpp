// The rules of the verdict, and the ledger in which they note what they conclude. No figure is held
// against a table of processors: each is compared with those that the machine's symmetry says
// should equal it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "results/health/health.hpp"
#include "results/health/survey.hpp"

namespace numagauge::diagnosis {

struct Ledger {
  // Asks is_slower, and notes under `subject` that it was asked, and whether it could be answered.
  // Gives true only if the suspect is surely slower.
  bool finds_slower(const std::string& subject, const Level& suspect, const Level& reference,
                    double factor);
  // As that, but gives true only if the suspect is surely not slower.
  bool finds_no_slower(const std::string& subject, const Level& suspect, const Level& reference,
                       double factor);
  void note_checked(const std::string& subject);

  std::vector<MachineFinding> findings;
  std::vector<std::string> checked;    // subjects, such as "the links"
  std::vector<std::string> undecided;  // those of them on which some question stayed open
  Warnings warnings;                   // of the levels in those questions
  bool lacks_samples = false;          // one of those levels had too few samples
  bool has_compared_figures = false;
  std::vector<std::string> open_questions;  // what else keeps the run from a verdict
  std::vector<std::string> notes;           // on what was not checked

 private:
  Answer ask(const std::string& subject, const Level& suspect, const Level& reference,
             double factor);
};

// A node may have this many times the cores of another and still be its equal in bandwidth, as
// where 128 cores are dealt out among three nodes.
inline constexpr double kMostCoresOfTwin = 1.05;

using NodeSet = std::set<const SurveyedNode*>;
enum class Distances { in_order, inverted };

// Applies all the rules below.
void check_machine(const Survey& survey, Ledger& ledger);

// Gives the nodes that look slow, whether or not the run can prove it.
NodeSet check_banks(const Survey& survey, const Matrix& bandwidth, Ledger& ledger);
Distances check_distances(const Survey& survey, const Matrix& latency, Ledger& ledger);
void check_links(const Survey& survey, const Matrix& latency, const Matrix& bandwidth,
                 Ledger& ledger);
// How the memory is fitted, and whether the machine's bandwidth does it justice.
void check_memory(const Survey& survey, Ledger& ledger);

}  // namespace numagauge::diagnosis
