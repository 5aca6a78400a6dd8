// Whether an application works on its data in place, or stages it through channels into each
// core's scratchpad, as programs on the 16-SRP must.
#pragma once

#include <optional>
#include <vector>

#include "harness/application/application.hpp"
#include "placement/channels/channels.hpp"

namespace numagauge {

enum class Fetch { direct, staged };
inline const Axis<Fetch> kFetch =
    choice_axis("fetch", "work in place, or through channels and double scratchpad buffers",
                Names<Fetch>{"fetch", {"direct", "staged"}});

// Adds the axis `fetch`, and for staged points `channel`. `implied` says that the user gave some
// other flag that only staging uses.
inline Sweep over_fetch(const Sweep& sweep, Request& request, bool implied = false) {
  const Fetch usual = implied || request.given(kChannel) ? Fetch::staged : Fetch::direct;
  return sweep.over(kFetch, request.values(kFetch, {usual}))
      .over_each(kChannel, [&](const Point& point) {
        if (point[kFetch] == Fetch::direct) return std::vector<ChannelMode>{};
        return request.values(kChannel, {ChannelMode::inline_copy});
      });
}

inline std::optional<ChannelMode> channel_mode(const Point& point) {
  return point.has(kChannel) ? std::optional(point[kChannel]) : std::nullopt;
}

// The channels, and a scratchpad for each thread.
struct Staging {
  Staging(const Team& team, ChannelMode mode, Bytes scratchpad)
      : pads(make_scratchpads(team.mapping(), team.seats(), scratchpad)),
        channels(team.mapping(), team.seats(), mode) {}

  std::vector<Buffer> pads;
  Channels channels;
};

}  // namespace numagauge
