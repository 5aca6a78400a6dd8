// Finds the large static arrays of the program and of the libraries that it was started with.
#pragma once

namespace numagauge::preload {

// Each comes from a symbol. A file without symbols gives all of its data as one. Returns whether
// there were any.
bool track_large_variables();

}  // namespace numagauge::preload
