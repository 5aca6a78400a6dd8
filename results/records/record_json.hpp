// Records as JSON values. A key that a file lacks keeps its default, so a new field needs no new
// format version. The readers throw DamagedRun, InputError or the JSON library's own exceptions;
// codec.hpp turns all of those into messages.
#pragma once

#include "base/json_fwd.hpp"
#include "results/records/records.hpp"

namespace numagauge {

inline const Names<Better> kBetterNames{"direction", {"lower", "higher", "neither"}};

// The format version, the context and the plan: all of a run but its repetitions.
Json header_json(const Run& run);
Run header_from(const Json& header);

Json repetition_json(const Repetition& repetition);
Repetition repetition_from(const Json& json);

Json mapping_record_json(const MappingRecord& mapping);
MappingRecord mapping_record_from(const Json& json);

Json warnings_json(const Warnings& warnings);
Warnings warnings_from(const Json& words);

}  // namespace numagauge
