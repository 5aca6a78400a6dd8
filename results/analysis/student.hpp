// Student's t distribution. Three runs a side are too few for any rank test, so a comparison of
// runs has to assume that their logarithms scatter roughly normally.
#pragma once

namespace numagauge {

// The chance of a value at least this far from zero, on either side. `degrees` of freedom >= 1.
double student_p(double t, int degrees);
// The t whose two-sided chance is `p`, for p between 0 and 1.
double student_t(double p, int degrees);

}  // namespace numagauge
