// A user's program as a benchmark: as it is, and in each launch that the question asks about.
#pragma once

#include "harness/plan/benchmark.hpp"
#include "launch/advise/question.hpp"
#include "launch/advise/timed_program.hpp"

namespace numagauge {

struct Advice {
  Plan plan;
  Invocation warm_up;
};

// `program` and `mapping` must outlive the plan. One that is made after the warm-up has the same
// cases, and also knows the mapped files and the program's size. Throws InputError.
Advice plan_advice(const Question& question, const TimingOptions& options, TimedProgram& program,
                   const Mapping& mapping);

}  // namespace numagauge
