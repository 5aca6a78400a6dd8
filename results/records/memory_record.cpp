#include "results/records/memory_record.hpp"

#include "base/error.hpp"

namespace numagauge {
namespace {

// A channel of DDR memory is 64 bits wide. DDR5 splits it in two halves, which count as one here.
constexpr double kBytesPerTransfer = 8;
constexpr int kMostChannels = 4096;
// From DDR-200 to well beyond today's fastest. A speed in GT/s or a PC5 rating falls outside.
constexpr int kSlowestMts = 200;
constexpr int kFastestMts = 17600;

[[noreturn]] void refuse_memory_channels(std::string_view text) {
  throw InputError(
      "'{}' does not describe memory; give the filled channels of all sockets together and their "
      "speed in MT/s, as in 16xDDR5-4800 or 16x4800",
      text);
}

// Takes a leading "ddr5-" or "ddr5 " off the text, and returns it as "DDR5".
std::string take_memory_type(std::string_view& text) {
  constexpr std::size_t kLength = std::string_view("ddr5").size();
  const bool has_type = text.starts_with("ddr") && text.size() > kLength &&
                        to_integer(text.substr(kLength - 1, 1)) &&
                        (text[kLength] == '-' || text[kLength] == ' ');
  if (!has_type) return "";
  std::string type = fmt::format("DDR{}", text[kLength - 1]);
  text.remove_prefix(kLength + 1);
  return type;
}

}  // namespace

std::optional<double> MemoryRecord::peak_gigabytes_per_second() const {
  if (channels <= 0 || speed_mts <= 0) return std::nullopt;
  return kBytesPerTransfer * channels * speed_mts / 1000;
}

MemoryRecord parse_memory_channels(std::string_view text) {
  const std::vector<std::string> parts = split(lower_case(text), 'x');
  if (parts.size() != 2) refuse_memory_channels(text);
  std::string_view speed_text = parts[1];
  const std::string type = take_memory_type(speed_text);
  constexpr std::string_view kUnit = "mt/s";
  if (speed_text.ends_with(kUnit)) speed_text.remove_suffix(kUnit.size());

  const std::int64_t channels = to_integer(parts[0]).value_or(0);
  const std::int64_t speed = to_integer(speed_text).value_or(0);
  if (channels < 1 || channels > kMostChannels || speed < kSlowestMts || speed > kFastestMts)
    refuse_memory_channels(text);
  return {.source = fmt::format("--{}", kMemoryChannelsFlag),
          .channels = static_cast<int>(channels),
          .speed_mts = static_cast<int>(speed),
          .type = type};
}

}  // namespace numagauge
