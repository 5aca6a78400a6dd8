#include "results/health/checks.hpp"

#include "results/analysis/grouping.hpp"

namespace numagauge::diagnosis {
namespace {

// A slow node would be found again on each route that it lies on, so the later checks get the
// matrix without those.
Matrix without(const NodeSet& slow, Matrix matrix) {
  std::erase_if(matrix.routes, [&](const auto& entry) {
    return slow.contains(entry.second.from) || slow.contains(entry.second.to);
  });
  return matrix;
}

}  // namespace

void Ledger::note_checked(const std::string& subject) {
  if (!is_among(subject, checked)) checked.push_back(subject);
}

Answer Ledger::ask(const std::string& subject, const Level& suspect, const Level& reference,
                   double factor) {
  note_checked(subject);
  has_compared_figures = true;
  const Answer answer = is_slower(suspect, reference, factor);
  if (answer != Answer::cannot_tell) return answer;
  if (!is_among(subject, undecided)) undecided.push_back(subject);
  for (const Level* level : {&suspect, &reference}) {
    warnings.insert(level->warnings.begin(), level->warnings.end());
    if (!level->bounds) lacks_samples = true;
  }
  return answer;
}

bool Ledger::finds_slower(const std::string& subject, const Level& suspect, const Level& reference,
                          double factor) {
  return ask(subject, suspect, reference, factor) == Answer::yes;
}

bool Ledger::finds_no_slower(const std::string& subject, const Level& suspect,
                             const Level& reference, double factor) {
  return ask(subject, suspect, reference, factor) == Answer::no;
}

void check_machine(const Survey& survey, Ledger& ledger) {
  const Matrix unjudged;
  const Matrix& bandwidth = survey.uses_all_cores() ? survey.bandwidth : unjudged;
  const NodeSet slow = check_banks(survey, bandwidth, ledger);
  const Matrix latency = without(slow, survey.latency);
  const Distances distances = check_distances(survey, latency, ledger);
  // Where the nodes are not what they seem, neither are the links.
  if (distances == Distances::in_order)
    check_links(survey, latency, without(slow, bandwidth), ledger);
  check_memory(survey, ledger);
}

}  // namespace numagauge::diagnosis
