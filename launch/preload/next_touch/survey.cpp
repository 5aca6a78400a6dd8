#include "launch/preload/next_touch/survey.hpp"

#include <dlfcn.h>
#include <linux/mempolicy.h>
#include <pthread.h>

#include <algorithm>

#include "launch/preload/next_touch/chunks.hpp"
#include "launch/preload/next_touch/mover.hpp"
#include "launch/preload/next_touch/signals.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/support/proc.hpp"

// The linker marks both ends of this library.
#pragma GCC visibility push(hidden)
extern "C" const char __ehdr_start[];
extern "C" const char _end[];
#pragma GCC visibility pop

namespace numagauge::preload {
namespace {

// With fewer to spare, the program may well need them all itself.
constexpr std::size_t kLeastSpareMappings = 2048;

// Whatever is behind these mappings reads and writes the process's memory between system calls.
constexpr auto kOutsideUsers = std::to_array<std::string_view>(
    {"[io_uring]", "/[aio]", "/dev/nvidia", "/dev/kfd", "/dev/xpmem", "/dev/knem", "kvm-vcpu"});

constinit Bytes storage_below_control_block = 0;

Obstacle enlist_all_threads() {
  unsigned long watched = 0;
  Obstacle obstacle;
  for (Thread& thread : thread_slots()) {
    if (thread.use != Thread::Use::watched) continue;
    ++watched;
    const bool is_enlisted = thread.is_enlisted != 0 || enlist_sleeper(thread);
    const CallKind kind = kind_of(thread.call);
    if (is_enlisted && (kind == CallKind::known || kind == CallKind::remaps)) continue;
    if (thread.call.number >= 0)
      return {"one of its threads stayed in a call of", thread.call.number};
    obstacle = {"its threads' system calls could not all be followed"};
  }
  if (obstacle) return obstacle;
  LineReader status("/proc/self/status");
  if (status.value_of("Threads:") != watched)
    return {"it has threads that were not started through pthread_create"};
  return {};
}

// Where the program has named nodes for its memory, its choice stands.
bool has_own_policy(Span span) {
  int mode = MPOL_DEFAULT;
  call(SYS_get_mempolicy, &mode, nullptr, 0, span.begin, MPOL_F_ADDR);
  return mode != MPOL_DEFAULT && mode != MPOL_LOCAL;
}

bool has_outside_user(const MemoryMapping& mapping) {
  return std::ranges::any_of(kOutsideUsers, [&](std::string_view name) {
    return mapping.details.find(name) != std::string_view::npos;
  });
}

std::size_t mapping_limit() {
  constexpr std::size_t kKernelsDefault = 65530;
  return LineReader("/proc/sys/vm/max_map_count").value_of("").value_or(kKernelsDefault);
}

Survey list_regions(const Observer* observer) {
  const std::size_t limit = mapping_limit();
  forget_regions();
  std::size_t mappings = 0;
  LineReader maps("/proc/self/maps");
  for (std::string_view line = maps.next_line(); !line.empty(); line = maps.next_line()) {
    const MemoryMapping mapping(line);
    ++mappings;
    if (has_outside_user(mapping))
      return {{"a device or asynchronous I/O uses its memory, and would fail on armed pages"}};
    if (observer != nullptr) {
      observer->choose_regions(mapping);
    } else if (mapping.is_large_data() && !has_own_policy(mapping.span)) {
      add_region(mapping.span);
    }
  }
  if (mappings + kLeastSpareMappings > limit)
    return {{"it has nearly as many mappings as vm.max_map_count allows; raise that limit"}};
  return {.spare_mappings = limit - mappings};
}

void spare_thread(const Thread& thread, long main_thread) {
  spare(thread.our_signal_stack);
  if (thread.use != Thread::Use::watched) return;
  // glibc puts the control block on top of the stack, except for the main thread.
  if (thread.id != main_thread) spare_stack_below(thread.control_block);
  spare({thread.control_block - storage_below_control_block,
         thread.control_block + kControlBlockSize});
  spare_stack_below(thread.childs_control_block);
  spare(Span::at(thread.childs_control_block, kControlBlockSize));
  spare(thread.signal_stack);
  spare(thread.requested_signal_stack);
  for_each_buffer(thread.call, spare);
}

}  // namespace

// Our thread-local variables lie below the control block. So does, from glibc 2.41 on and below all
// other variables, the rseq area: the kernel writes to it at any time, and kills the thread if it
// cannot.
void measure_thread_storage() {
  const auto control_block = static_cast<Address>(pthread_self());
  Bytes below = control_block - address_of(&this_thread);
  const auto* rseq_offset = static_cast<std::ptrdiff_t*>(dlsym(RTLD_DEFAULT, "__rseq_offset"));
  if (rseq_offset == nullptr) {
    dlerror();  // the program must not find our failure there
  } else if (*rseq_offset < 0) {
    below = std::max<Bytes>(below, -*rseq_offset);
  }
  storage_below_control_block = below + kPage;
}

Survey survey_process(const Observer* observer) {
  if (const Obstacle obstacle = enlist_all_threads()) return {obstacle};
  const bool has_our_handlers = renew_relays();
  if (!has_our_handlers)
    return {{"it has replaced the handler of SIGSEGV or SIGSYS behind libc's back"}};
  const Survey survey = list_regions(observer);
  if (survey.obstacle) return survey;
  spare({address_of(__ehdr_start), address_of(_end)});
  const long main_thread = call(SYS_getpid);
  for (const Thread& thread : thread_slots()) spare_thread(thread, main_thread);
  return survey;
}

}  // namespace numagauge::preload
