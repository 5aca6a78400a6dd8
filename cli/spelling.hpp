// The command line as people type it. CLI11 would only say that a word was not expected, so slips
// are mended or explained before it sees them.
#pragma once

#include "cli/command.hpp"

namespace numagauge::cli {

// Gives the command's name and its flags their declared spelling, and returns the command. That is
// null if the words begin with none, as in "numagauge --help". Throws InputError, with the remedy,
// for an unknown name, a missing value, or a value that a space has broken in two.
const Command* settle_spelling(std::vector<std::string>& words, const std::vector<Command>& all);

}  // namespace numagauge::cli
