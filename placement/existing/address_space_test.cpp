#include "placement/existing/address_space.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/testing.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge {
namespace {

TEST(AddressSpace, AbsentPagesAndThoseOfAChildAreNotYetOwn) {
  if (access("/proc/self/pagemap", R_OK) != 0) GTEST_SKIP() << "this host has no page map";
  const Buffer buffer(kMiB, PageKind::base);
  touch(buffer.bytes().first(kMiB / 4));
  EXPECT_EQ(bytes_not_yet_own(buffer.bytes()), 3 * kMiB / 4);

  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) pause();
  EXPECT_EQ(bytes_not_yet_own(buffer.bytes()), kMiB);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace numagauge
