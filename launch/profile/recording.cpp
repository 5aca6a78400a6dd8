#include "launch/profile/recording.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/error.hpp"

namespace numagauge::profiling {
namespace {

template <std::size_t size>
std::string text_in(const std::array<char, size>& letters) {
  return {letters.data(), strnlen(letters.data(), size)};
}

template <typename Entry, std::size_t size>
std::span<const Entry> first_of(const std::array<Entry, size>& entries, std::uint64_t count) {
  return {entries.data(), std::min<std::size_t>(count, size)};
}

// A thread that was killed in the middle of a touch leaves an entry without a block.
template <std::size_t capacity>
Touches touches_in(const ledger::Reservoir<capacity>& reservoir, std::size_t sites) {
  Touches touches;
  for (const Touch& touch : first_of(reservoir.touches, reservoir.seen)) {
    if (touch.site < sites && touch.offset < touch.block_size) touches.push_back(touch);
  }
  return touches;
}

RecordedSite site_in(const ledger::Site& site) {
  return {.origin = std::min(site.origin, Origin::rest),
          .frames = {site.frames.begin(), std::ranges::find(site.frames, 0)},
          .name = text_in(site.name),
          .may_have_huge_pages = site.may_have_huge_pages,
          .policy = site.policy,
          .size_class = site.size_class,
          .blocks = site.blocks,
          .peak_bytes = site.peak_bytes,
          .rounds = site.rounds,
          .traffic = site.traffic};
}

Recording recording_in(const ledger::Ledger& book) {
  Recording recording{.process = book.process,
                      .name = text_in(book.name),
                      .forks = book.forks,
                      .rounds = book.rounds,
                      .blocked_rounds = book.blocked_rounds,
                      .has_given_up = book.has_given_up,
                      .obstacle = text_in(book.obstacle),
                      .has_too_many_blocks = book.has_too_many_blocks};
  for (const ledger::Site& site : first_of(book.sites, book.site_count))
    recording.sites.push_back(site_in(site));
  recording.first_touches = touches_in(book.first_touches, recording.sites.size());
  recording.uses = touches_in(book.uses, recording.sites.size());
  const auto traces = first_of(book.traces, book.trace_count);
  recording.traces.assign(traces.begin(), traces.end());
  const auto maps = first_of(book.maps, book.maps_size);
  recording.maps.assign(maps.begin(), maps.end());
  return recording;
}

}  // namespace

LedgerFile::LedgerFile() : file_(memfd_create("numagauge-ledger", MFD_CLOEXEC)) {
  const std::size_t size = ledger::offset_of_ledger(ledger::kMostLedgers);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (limit.rlim_cur < size) {
    throw InputError("the profile needs a sparse file of {} in memory; raise 'ulimit -f'",
                     format_size(size));
  }
  const bool is_made = file_ && ftruncate(file_.get(), static_cast<off_t>(size)) == 0;
  if (!is_made) throw Error("cannot make a file in memory for the profile: {}", errno_text());
}

std::string LedgerFile::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
}

std::size_t LedgerFile::count_claims() const {
  std::uint32_t claims = 0;
  const ssize_t count =
      pread(file_.get(), &claims, sizeof(claims), offsetof(ledger::Header, claimed_ledgers));
  return count == sizeof(claims) ? claims : 0;
}

std::size_t LedgerFile::count_left_out() const {
  const std::size_t claims = count_claims();
  return claims - std::min(claims, ledger::kMostLedgers);
}

std::vector<Recording> LedgerFile::read() const {
  std::vector<Recording> recordings;
  for (std::size_t index = 0; index < std::min(count_claims(), ledger::kMostLedgers); ++index) {
    void* const book = mmap(nullptr, ledger::kLedgerSize, PROT_READ, MAP_SHARED, file_.get(),
                            static_cast<off_t>(ledger::offset_of_ledger(index)));
    if (book == MAP_FAILED) throw Error("cannot read the profile's samples: {}", errno_text());
    recordings.push_back(recording_in(*static_cast<const ledger::Ledger*>(book)));
    munmap(book, ledger::kLedgerSize);
  }
  return recordings;
}

}  // namespace numagauge::profiling
