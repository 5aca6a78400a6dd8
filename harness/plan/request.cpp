#include "harness/plan/request.hpp"

namespace numagauge {

void Request::begin_benchmark(const std::string& name, std::set<std::string> later) {
  benchmark_ = name;
  choices_ = preset.choices_for(name);
  later_ = std::move(later);
}

bool Request::toggled(const Flag& flag) {
  offer(flag, [](const std::string& /*text*/) {});
  return given(flag) || lookup(choices_.values, flag.name) == "true";
}

void Request::offer(const Flag& flag, const std::function<void(const std::string&)>& take) {
  if (!given(flag)) return;
  const std::string& typed = flags_.at(flag.name);
  for (const std::string& text :
       flag.form == Flag::Form::list ? split(typed, ',') : std::vector{typed}) {
    Offer& offered = offers_[flag.name][text];
    try {
      take(text);
      offered.taken = true;
    } catch (const InputError& error) {
      offered.refusals.emplace(error.what(), benchmark_);
      if (!offered.taken && !later_.contains(flag.name)) refuse(flag.name, offered);
    }
  }
}

void Request::refuse(const std::string& flag, const Offer& offer) {
  std::vector<std::string> reasons;
  for (const auto& [reason, benchmark] : offer.refusals) {
    reasons.push_back(offer.refusals.size() == 1 ? reason
                                                 : fmt::format("for {}, {}", benchmark, reason));
  }
  throw InputError("--{}: {}", flag, join(reasons, "; "));
}

void Request::check_all_used() const {
  for (const auto& [flag, typed] : flags_) {
    if (!offers_.contains(flag))
      throw InputError(
          "--{} has no effect beside the other options; leave it out (see 'numagauge list')", flag);
    for (const auto& [text, offered] : offers_.at(flag)) {
      if (!offered.taken) refuse(flag, offered);
    }
  }
}

}  // namespace numagauge
