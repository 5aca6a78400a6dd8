// How faithfully a machine plays a layout. The mapping decides it, and every result states it.
#pragma once

#include "base/names.hpp"

namespace numagauge {

// From best to worst.
enum class Fidelity { exact, shared_banks, oversubscribed };
inline const Names<Fidelity> kFidelityNames{"fidelity",
                                            {"exact", "shared-banks", "oversubscribed"}};

}  // namespace numagauge
