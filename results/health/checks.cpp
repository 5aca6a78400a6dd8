#include "results/health/checks.hpp"

#include "results/analysis/grouping.hpp"

namespace numagauge::diagnosis {

void Ledger::note_checked(const std::string& subject) {
  if (!is_among(subject, checked)) checked.push_back(subject);
}

Answer Ledger::ask(const std::string& subject, const Level& suspect, const Level& reference,
                   double factor) {
  note_checked(subject);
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

}  // namespace numagauge::diagnosis
