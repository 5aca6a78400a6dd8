#include "placement/pages/next_touch.hpp"

#include <csignal>
#include <cstring>
#include <thread>

#include "base/testing.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge {
namespace {

TEST(NextTouch, OpensOnlyTouchedChunksAndKeepsTheirContent) {
  const Buffer buffer(4 * kMiB, PageKind::base);
  std::memset(buffer.data(), 7, buffer.size());
  const NextTouch armed(buffer.bytes(), 64 * kKiB);
  const auto read_first_quarter = [&] {
    for (Bytes offset = 0; offset < kMiB; offset += 1000)
      EXPECT_EQ(buffer.data()[offset], std::byte{7});
  };
  std::vector<std::thread> readers;
  for (int reader = 0; reader < 16; ++reader) readers.emplace_back(read_first_quarter);
  for (std::thread& reader : readers) reader.join();
  EXPECT_EQ(armed.touched_bytes(), kMiB);
}

TEST(NextTouch, ChunksGrowWithTheBuffer) {
  EXPECT_LE(1024 * kGiB / NextTouch::chunk_for(1024 * kGiB, 4, PageKind::base), 16384);
  EXPECT_EQ(NextTouch::chunk_for(8 * kGiB, 2, PageKind::base), 16 * kMiB);
  EXPECT_EQ(NextTouch::chunk_for(base_page_size(), 4, PageKind::base), base_page_size());
}

TEST(NextTouchDeathTest, ARealCrashStillCrashes) {
  const Buffer buffer(kMiB, PageKind::base);
  const NextTouch armed(buffer.bytes(), 64 * kKiB);
  EXPECT_DEATH(touch({buffer.data() + buffer.size(), 1}), "");
  EXPECT_DEATH(raise(SIGSEGV), "");
}

}  // namespace
}  // namespace numagauge
