#include "placement/pages/huge_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

namespace numagauge {
namespace {

// MADV_COLD and MADV_COLLAPSE, which older C libraries do not name.
constexpr int kAdviseCold = 20;
constexpr int kAdviseCollapse = 25;

Bytes offset_in_page(const std::byte* address, Bytes page) {
  return reinterpret_cast<std::uintptr_t>(address) % page;
}

}  // namespace

PageKind usual_pages(Bytes array_size, int clusters) {
  const Bytes part_size = array_size / clusters;
  const bool large = part_size >= 2 * page_size(PageKind::huge);
  return large && !huge_page_refusal() ? PageKind::huge : PageKind::base;
}

std::span<std::byte> whole_pages_in(std::span<std::byte> range, Bytes page) {
  const Bytes to_first_page = (page - offset_in_page(range.data(), page)) % page;
  if (to_first_page >= range.size()) return range.first(0);
  return range.subspan(to_first_page, (range.size() - to_first_page) / page * page);
}

std::span<std::byte> pages_around(std::span<std::byte> range, Bytes page) {
  const Bytes before = offset_in_page(range.data(), page);
  return {range.data() - before, round_up(before + range.size(), page)};
}

std::vector<std::span<std::byte>> huge_frames_cut_at(std::span<std::byte> range,
                                                     const std::vector<Bytes>& offsets) {
  const Bytes frame = page_size(PageKind::huge);
  std::vector<std::span<std::byte>> frames;
  Bytes last_end = 0;
  for (const Bytes offset : offsets) {
    const Bytes into_frame = offset_in_page(range.data() + offset, frame);
    const Bytes begin = offset - std::min(offset, into_frame);
    const Bytes end = std::min<Bytes>(range.size(), offset + frame - into_frame);
    if (into_frame == 0 || end == last_end) continue;
    frames.push_back(range.subspan(begin, end - begin));
    last_end = end;
  }
  return frames;
}

std::vector<std::span<std::byte>> all_frames_in(std::span<std::byte> range) {
  const Bytes frame = page_size(PageKind::huge);
  std::vector<std::span<std::byte>> frames;
  while (!range.empty()) {
    const Bytes size = std::min<Bytes>(range.size(), frame - offset_in_page(range.data(), frame));
    frames.push_back(range.first(size));
    range = range.subspan(size);
  }
  return frames;
}

void forbid_huge_pages(std::span<std::byte> range) {
  madvise(range.data(), range.size(), MADV_NOHUGEPAGE);
}

// To mark one base page as cold, the kernel has to split the huge page around it.
bool split_huge_page(std::byte* page) { return madvise(page, base_page_size(), kAdviseCold) == 0; }

void join_into_huge_pages(std::span<std::byte> range) {
  const std::span<std::byte> frames = whole_pages_in(range, page_size(PageKind::huge));
  if (!frames.empty()) madvise(frames.data(), frames.size(), kAdviseCollapse);
}

}  // namespace numagauge
