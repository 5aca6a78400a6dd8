// The axis `fetch`: whether an application works on its data in place, or stages it through
// channels into each core's scratchpad, as programs on the 16-SRP must.
#pragma once

#include <optional>
#include <vector>

#include "harness/plan/axes.hpp"

namespace numagauge {

enum class Fetch { direct, staged };
inline const Axis<Fetch> kFetch =
    choice_axis("fetch", "work in place, or through channels and double scratchpad buffers",
                Names<Fetch>{"fetch", {"direct", "staged"}});

// Adds the axis `fetch`, and `channel` to its staged points. `staging_implied` says that the user
// gave another flag that only staging uses.
inline Sweep over_fetch(const Sweep& sweep, Request& request, bool staging_implied = false) {
  const Fetch usual = staging_implied || request.given(kChannel) ? Fetch::staged : Fetch::direct;
  const auto channels_at = [&](const Point& point) -> std::vector<ChannelMode> {
    if (point[kFetch] == Fetch::direct) return {};
    return request.values(kChannel, {ChannelMode::inline_copy});
  };
  return sweep.over(kFetch, request.values(kFetch, {usual})).over_each(kChannel, channels_at);
}

// Nothing for a point that works in place.
inline std::optional<ChannelMode> staging_at(const Point& point) {
  if (!point.has(kChannel)) return std::nullopt;
  return point[kChannel];
}

}  // namespace numagauge
