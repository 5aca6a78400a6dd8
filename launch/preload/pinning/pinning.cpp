#include "launch/preload/pinning/pinning.hpp"

#include <unistd.h>

#include <mutex>
#include <span>

#include "launch/preload/pinning/launch_lock.hpp"
#include "launch/preload/pinning/openmp.hpp"
#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/message.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

// Unlike a mutex, it can be reset in the child of a fork.
class SpinLock {
 public:
  void lock() {
    wait_until([this] { return !is_taken_.exchange(true); });
  }
  void unlock() { is_taken_ = false; }

 private:
  std::atomic<bool> is_taken_{false};
};

enum class Stage {
  waiting,      // for the first thread; a serial process is better left to the kernel
  sole_thread,  // only the main thread is pinned, without the launch's lock
  pinning,
  yielded,  // another process of the launch has the seats, so every thread floats
  stopped,
};

struct Slot {
  std::atomic<bool> is_used{false};
  Tenant tenant;
};

constinit SpinLock seats_lock;
constinit std::atomic<Stage> stage{Stage::waiting};
constinit long pinning_process = 0;  // 0 while waiting
constinit std::array<Slot, kMostThreads> tenant_slots{};
constinit std::atomic<std::size_t> tenants_ever_used{0};
constinit thread_local Tenant* own_tenant = nullptr;

// The child of a vfork shares our memory, and must change nothing in it.
bool is_own_process() { return pinning_process == call(SYS_getpid); }

bool has_yet_to_begin() { return stage == Stage::waiting || stage == Stage::sole_thread; }

bool has_tenants() { return stage != Stage::waiting && stage != Stage::stopped; }

Tenant* add_tenant(pthread_t handle, const void* routine) {
  for (std::size_t index = 0; index < tenant_slots.size(); ++index) {
    if (tenant_slots[index].is_used) continue;
    Tenant& tenant = tenant_slots[index].tenant;
    tenant.handle = handle;
    tenant.id = 0;
    tenant.routine = routine;
    tenant.creator = own_tenant;
    tenant.created = now();
    tenant.seat = kNoCpu;
    tenant.pinned_by = PinnedBy::library;
    tenant_slots[index].is_used = true;
    tenants_ever_used = std::max(tenants_ever_used.load(), index + 1);
    return &tenant;
  }
  return nullptr;
}

Tenant* find_tenant(ThreadName name) {
  const bool is_caller = name.handle ? *name.handle == pthread_self() : name.id == 0;
  if (is_caller) return own_tenant;
  for (std::size_t index = 0; index < tenants_ever_used; ++index) {
    Tenant& tenant = tenant_slots[index].tenant;
    const bool matches = name.handle ? *name.handle == tenant.handle : name.id == tenant.id;
    if (tenant_slots[index].is_used && matches) return &tenant;
  }
  return nullptr;
}

CpuMask real_mask_of(pthread_t handle) {
  CpuMask mask;
  NUMAGAUGE_NEXT(pthread_getaffinity_np)(handle, CpuMask::kSize, mask.data());
  return mask;
}

CpuMask callers_real_mask() {
  CpuMask mask;
  NUMAGAUGE_NEXT(sched_getaffinity)(0, CpuMask::kSize, mask.data());
  return mask;
}

void set_callers_mask(const CpuMask& mask) {
  NUMAGAUGE_NEXT(sched_setaffinity)(0, CpuMask::kSize, mask.data());
}

// The mask is compared too, since `taskset -p` may have changed it from outside.
bool is_our_pin(const Tenant* tenant, const CpuMask& real_mask) {
  if (tenant == nullptr || tenant->pinned_by == PinnedBy::program) return false;
  const int seat = tenant->seat;
  return seat != kNoCpu && real_mask == CpuMask::only(seat);
}

// Without a choice of its own, the attribute reads as every CPU that there could be.
bool names_cpus(const pthread_attr_t* attributes) {
  if (attributes == nullptr) return false;
  CpuMask mask;
  const int error = pthread_attr_getaffinity_np(attributes, CpuMask::kSize, mask.data());
  return error == 0 && !mask.has(kMostCpus - 1);
}

void seat_or_float(Tenant& tenant) {
  if (stage == Stage::yielded) {
    let_float(tenant);
  } else {
    seat_anywhere(tenant);
  }
}

void follow_openmp(Tenant& tenant, int cpu) {
  if (stage == Stage::yielded) {
    let_float(tenant);
  } else {
    seat_for_openmp(tenant, cpu);
  }
}

void start_afresh_after_fork() {
  const KeepErrno keep_errno;
  seats_lock.unlock();
  if (stage == Stage::stopped) return;
  if (is_our_pin(own_tenant, callers_real_mask())) set_callers_mask(granted_cpus());
  for (std::size_t index = 0; index < tenants_ever_used; ++index)
    tenant_slots[index].is_used = false;
  own_tenant = nullptr;
  pinning_process = 0;
  stage = Stage::waiting;
}

void register_fork_handler() {
  static constinit std::atomic<bool> is_registered{false};
  const bool was_registered = is_registered.exchange(true);
  if (!was_registered) pthread_atfork(nullptr, nullptr, start_afresh_after_fork);
}

void register_first_thread() {
  pinning_process = call(SYS_getpid);
  reset_seats();
  enter_thread(add_tenant(pthread_self(), nullptr));
}

void say_that_seats_are_taken() {
  Message message;
  message.add(
      "the threads of %.100s are not pinned, since another process of this launch has pinned its "
      "own to the same CPUs; start each under its own 'numagauge exec', with CPUs of its own",
      program_invocation_short_name);
  message.print();
}

}  // namespace

void pin_sole_thread() {
  const bool is_first_process = settings().first_process == call(SYS_getpid);
  if (settings().cpu_count == 0 || !is_first_process) return;
  register_fork_handler();
  const std::lock_guard lock(seats_lock);
  if (stage != Stage::waiting) return;
  stage = Stage::sole_thread;
  register_first_thread();
  seat_anywhere(*own_tenant);
}

void begin_pinning() {
  if (settings().cpu_count == 0 || !has_yet_to_begin()) return;
  register_fork_handler();
  const std::lock_guard lock(seats_lock);
  if (!has_yet_to_begin()) return;
  if (stage == Stage::waiting) register_first_thread();
  stage = take_launch_lock() ? Stage::pinning : Stage::yielded;
  if (stage == Stage::yielded) say_that_seats_are_taken();
  if (own_tenant != nullptr && own_tenant->pinned_by != PinnedBy::program)
    seat_or_float(*own_tenant);
}

void stop_pinning() {
  const KeepErrno keep_errno;
  if (has_tenants() && !is_own_process()) return;
  const std::lock_guard lock(seats_lock);
  const bool had_pins = has_tenants();
  stage = Stage::stopped;
  if (!had_pins) return;
  for (Slot& slot : std::span(tenant_slots.data(), tenants_ever_used)) {
    if (slot.is_used && slot.tenant.pinned_by != PinnedBy::program) let_float(slot.tenant);
  }
  Message message;
  message.add("the threads of %.100s are no longer pinned, since it filters its own system calls",
              program_invocation_short_name);
  message.print();
}

Tenant* pin_new_thread(pthread_t handle, const pthread_attr_t* attributes, const void* routine) {
  if (!has_tenants()) return nullptr;
  const bool is_openmp = is_openmp_runtime(routine);
  const std::lock_guard lock(seats_lock);
  const CpuMask mask = real_mask_of(handle);
  const bool has_own_mask = names_cpus(attributes);
  // A thread inherits its creator's own choice. The creator's mask is the one to go by, since the
  // creator may have lost its seat after the thread inherited that.
  const CpuMask creators_mask = callers_real_mask();
  const bool is_free_to_pin =
      creators_mask == granted_cpus() || is_our_pin(own_tenant, creators_mask);
  Tenant* tenant = add_tenant(handle, routine);
  if (tenant == nullptr) {
    Tenant unlisted{.handle = handle};
    if (!has_own_mask && is_free_to_pin) let_float(unlisted);
    return nullptr;
  }

  const int named_cpu = has_own_mask ? mask.sole_cpu() : kNoCpu;
  if (is_openmp && named_cpu != kNoCpu && granted_cpus().has(named_cpu)) {
    follow_openmp(*tenant, named_cpu);
  } else if (has_own_mask ? mask != granted_cpus() : !is_free_to_pin) {
    note_own_choice(*tenant, mask);
  } else if (is_openmp && !has_own_mask) {
    let_float(*tenant);  // LLVM's threads ask for their places once they run
  } else {
    seat_or_float(*tenant);
  }
  return tenant;
}

void enter_thread(Tenant* tenant) {
  own_tenant = tenant;
  if (tenant == nullptr) return;
  const long id = call(SYS_gettid);
  tenant->start_up_cost = cpu_time_of(id);
  tenant->id = id;
}

void leave_thread() {
  if (own_tenant == nullptr) return;
  const std::lock_guard lock(seats_lock);
  vacate_seat(*own_tenant);
  for (Slot& slot : tenant_slots) {
    if (&slot.tenant != own_tenant) continue;
    slot.is_used = false;
    break;
  }
  own_tenant = nullptr;
}

void widen_answer(ThreadName name, void* mask, Bytes size) {
  if (!has_tenants()) return;
  if (is_our_pin(find_tenant(name), CpuMask::copy_of(mask, size)))
    granted_cpus().copy_to(mask, size);
}

bool take_over_request(ThreadName name, const void* mask, Bytes size, const void* caller) {
  // Programs pass a null mask to learn whether the kernel has the call at all.
  if (mask == nullptr || settings().cpu_count == 0) return false;
  const KeepErrno keep_errno;
  const CpuMask wanted = CpuMask::copy_of(mask, size);
  const int cpu = wanted.sole_cpu();
  const bool is_openmp_place = cpu != kNoCpu && is_openmp_runtime(caller);
  if (is_openmp_place && settings().threads == 1) begin_pinning();
  // libgomp binds the main thread as it is loaded. That can wait until there is a second thread.
  if (stage == Stage::waiting) return is_openmp_place && cpu == settings().cpus[0];
  if (!has_tenants() || !is_own_process()) return false;

  const std::lock_guard lock(seats_lock);
  Tenant* tenant = find_tenant(name);
  if (tenant == nullptr) return false;
  if (is_openmp_place && granted_cpus().has(cpu)) {
    follow_openmp(*tenant, cpu);
    return true;
  }
  if (wanted != granted_cpus()) return false;
  // Asking for the whole grant is no choice of CPUs: hwloc does so to restore what it was shown.
  if (!is_our_pin(tenant, real_mask_of(tenant->handle))) seat_or_float(*tenant);
  return true;
}

void note_mask(ThreadName name) {
  if (!has_tenants() || !is_own_process()) return;
  const KeepErrno keep_errno;
  const std::lock_guard lock(seats_lock);
  Tenant* tenant = find_tenant(name);
  if (tenant != nullptr) note_own_choice(*tenant, real_mask_of(tenant->handle));
}

WholeGrant::WholeGrant() {
  const KeepErrno keep_errno;
  is_widened_ = has_tenants() && is_our_pin(own_tenant, callers_real_mask());
  if (is_widened_) set_callers_mask(granted_cpus());
}

WholeGrant::~WholeGrant() {
  if (!is_widened_) return;
  const KeepErrno keep_errno;
  const int seat = own_tenant->seat;
  if (seat != kNoCpu) set_callers_mask(CpuMask::only(seat));
}

}  // namespace numagauge::preload
