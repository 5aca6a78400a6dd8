#pragma once

#include <vector>

#include "placement/channels/channels.hpp"
#include "placement/work/team.hpp"

namespace numagauge {

// What an application needs to stage its data: the channels, and a scratchpad for each thread.
struct Staging {
  Staging(const Team& team, ChannelMode mode, Bytes scratchpad_bytes)
      : scratchpads(make_scratchpads(team.mapping(), team.seats(), scratchpad_bytes)),
        channels(team.mapping(), team.seats(), mode) {}

  std::vector<Buffer> scratchpads;
  Channels channels;
};

}  // namespace numagauge
