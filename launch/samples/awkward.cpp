// Does to its own memory, once it has threads, one of the things that next-touch could break, and
// prints what came of it. Usage: awkward SCENE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

namespace {

constexpr std::size_t kMiB = 1 << 20;
constexpr std::size_t kSize = 32 * kMiB;
char* memory = nullptr;
std::array<int, 2> ends{};
sigjmp_buf escape;

void say(long value) { std::printf("%ld\n", value < 0 ? -errno : value); }
long peek(std::size_t mebibyte) { return static_cast<volatile char*>(memory)[mebibyte * kMiB]; }

void handle(int signal, void (*handler)(int), int flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

void system_calls() {
  say(write(ends[1], memory + 3 * kMiB, 100));
  say(read(ends[0], memory + 5 * kMiB, 100));
  const std::array<iovec, 2> pieces{{{memory + 7 * kMiB, 10}, {memory + 9 * kMiB, 20}}};
  say(writev(ends[1], pieces.data(), 2));
  say(open(memory + 11 * kMiB, O_RDONLY));
  void* volatile nowhere = reinterpret_cast<void*>(8);
  say(read(ends[0], nowhere, 1));
  say(socketpair(AF_UNIX, SOCK_STREAM, 0, reinterpret_cast<int*>(memory + 13 * kMiB)));
}

void remapping() {
  say(munmap(memory + 30 * kMiB, 2 * kMiB));
  say(madvise(memory, kMiB, MADV_DONTNEED));
  memory = static_cast<char*>(mremap(memory, 30 * kMiB, 200 * kMiB, MREMAP_MAYMOVE));
  say(peek(0) + peek(20) + peek(100));
}

void own_protection() {
  handle(SIGSEGV, [](int /*signal*/) { siglongjmp(escape, 1); });
  say(mprotect(memory + 4 * kMiB, 4096, PROT_READ));
  say(peek(4) + peek(6));
  for (static int attempt = 0; attempt < 2; ++attempt) {
    if (sigsetjmp(escape, 1) == 0) *static_cast<volatile char*>(memory + 4 * kMiB) = 1;
    say(peek(4));
  }
}

void signals() {
  const stack_t stack{memory + 16 * kMiB, 0, kMiB};
  sigaltstack(&stack, nullptr);
  handle(
      SIGUSR1, [](int /*signal*/) { say(write(ends[1], memory + 2 * kMiB, peek(8))); }, SA_ONSTACK);
  raise(SIGUSR1);
  sigset_t mask;
  sigfillset(&mask);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
  std::thread([] { say(peek(20)); }).join();
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  say(sigismember(&mask, SIGSEGV));
}

void stacks() {
  static ucontext_t outer;
  ucontext_t inner;
  getcontext(&inner);
  inner.uc_stack = {memory + 24 * kMiB, 0, 2 * kMiB};
  inner.uc_link = &outer;
  makecontext(
      &inner, [] { say(*static_cast<volatile char*>(std::memset(alloca(kMiB), 3, kMiB))); }, 0);
  swapcontext(&outer, &inner);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory + 4 * kMiB, 2 * kMiB);
  pthread_t thread{};
  pthread_create(
      &thread, &attributes,
      [](void* /*unused*/) -> void* {
        struct Last {
          ~Last() { say(77); }
        } const last;
        say(read(ends[0], memory, 1));
        return nullptr;
      },
      nullptr);
  usleep(100'000);
  pthread_cancel(thread);
  say(pthread_join(thread, nullptr));
}

void children() {
  std::fflush(stdout);
  if (fork() == 0) _exit(static_cast<int>(write(ends[1], memory + 9 * kMiB, peek(12))));
  int status = 0;
  wait(&status);
  say(WEXITSTATUS(status));
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof(cpus), &cpus);
  say(CPU_COUNT(&cpus));
  std::fflush(stdout);
  say(std::system("nproc"));  // NOLINT(bugprone-command-processor): a scene of its own
  std::fflush(stdout);
  std::string name = "nproc";
  const std::array<char*, 2> words{name.data(), nullptr};
  execvp(words[0], words.data());
}

// For --arm-after: the call is already waiting when the memory is armed.
void waiting_call() {
  std::thread reader([] { say(read(ends[0], memory + 10 * kMiB, 50)); });
  usleep(600'000);
  if (write(ends[1], memory + 20 * kMiB, 50) != 50) std::abort();
  reader.join();
}

// For --arm-after: the stack of a thread that has ended is armed, and libc still has it in a list.
void idle() {
  for (int nap = 0; nap < 60; ++nap) usleep(10'000);
}

// For --arm-after: a thread waits in a call whose buffers numagauge does not know.
void waiting_unknown_call() {
  std::thread reader([] {
    const iovec buffer{memory + 10 * kMiB, 50};
    say(vmsplice(ends[0], &buffer, 1, 0));
  });
  idle();
  if (write(ends[1], memory + 20 * kMiB, 50) != 50) std::abort();
  reader.join();
}

// Prints 1 if the memory at this MiB is inaccessible.
void say_whether_armed(std::size_t mebibyte) {
  const auto address = reinterpret_cast<unsigned long>(memory + mebibyte * kMiB);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const unsigned long begin = std::stoul(line, nullptr, 16);
    const unsigned long end = std::stoul(line.substr(line.find('-') + 1), nullptr, 16);
    if (begin <= address && address < end) say(line.find(" ---p ") != std::string::npos ? 1 : 0);
  }
}

void known_calls() {
  constexpr int kPreferLocalNode = 1;
  syscall(SYS_mbind, memory + 2 * kMiB, kMiB, kPreferLocalNode, nullptr, 0, 0);
  std::array<int, 2> sockets{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data());
  std::array<iovec, 5> pieces{};
  for (std::size_t index = 0; index < pieces.size(); ++index)
    pieces[index] = {memory + (4 + 2 * index) * kMiB, 10};
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  say(sendmsg(sockets[0], &message, 0));
  sigset_t all;
  sigfillset(&all);
  pollfd readable{sockets[1], POLLIN, 0};
  say(ppoll(&readable, 1, nullptr, &all));
  say(recv(sockets[1], memory + 16 * kMiB, 100, 0));
  handle(SIGUSR1, [](int /*signal*/) {});
  raise(SIGUSR1);
  say_whether_armed(24);
}

// The frames of a timer's signals land on a stack that is armed below the part in use.
[[gnu::noinline]] int descend(int depth) {
  std::array<volatile char, 1000> frame;
  for (int turn = 0; turn < 4000; ++turn) frame[turn % frame.size()] = 1;
  return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

void timer_on_a_fiber() {
  static std::atomic<int> on_other_stack{0};
  static std::atomic<bool> is_in_fiber{false};
  handle(SIGALRM, [](int /*signal*/) {
    const char* const frame = static_cast<char*>(__builtin_frame_address(0));
    if (is_in_fiber && (frame < memory || frame >= memory + kSize)) ++on_other_stack;
  });
  static ucontext_t outer;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {memory, 0, kSize};
  fiber.uc_link = &outer;
  const auto run = [] {
    is_in_fiber = true;
    say(descend(24'000));
    is_in_fiber = false;
  };
  makecontext(&fiber, run, 0);
  const itimerval often{{0, 100}, {0, 100}};
  setitimer(ITIMER_REAL, &often, nullptr);
  swapcontext(&outer, &fiber);
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
  say(on_other_stack);
}

// Neighbours of unlike protection do not merge, so each counts against vm.max_map_count.
void use_up_mappings() {
  constexpr int kLeftOver = 100;
  std::vector<void*> pages;
  pages.reserve(1 << 21);
  while (pages.size() < pages.capacity()) {
    const int protection = pages.size() % 2 == 0 ? PROT_NONE : PROT_READ;
    void* page = mmap(nullptr, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) break;
    pages.push_back(page);
  }
  for (int given = 0; given < kLeftOver; ++given) munmap(pages[pages.size() - 1 - given], 4096);
}

void every_other_chunk() {
  long sum = 0;
  for (std::size_t mebibyte = 0; mebibyte < kSize / kMiB; mebibyte += 4) sum += peek(mebibyte);
  say(sum);
}

// The first granted CPU is the very one to which numagauge has pinned this thread.
void own_pinning() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof(cpus), &cpus);
  int first = 0;
  while (!CPU_ISSET(first, &cpus)) ++first;
  CPU_ZERO(&cpus);
  CPU_SET(first, &cpus);
  sched_setaffinity(0, sizeof(cpus), &cpus);
  std::thread([] {
    cpu_set_t inherited;
    sched_getaffinity(0, sizeof(inherited), &inherited);
    say(CPU_COUNT(&inherited));
  }).join();
  children();
}

// The file gets descriptor 2, and is still open as the program ends.
void reused_standard_error() {
  close(STDERR_FILENO);
  const int file = open("data", O_WRONLY | O_CREAT | O_TRUNC, 0666);
  say(file);
  say(write(file, "data\n", 5));
}

// So many calls make numagauge stop intercepting this thread's.
void make_many_calls() {
  for (int call = 0; call < 5000; ++call) getppid();
}

void blocked_across_exec() {
  make_many_calls();
  sigset_t mask;
  sigemptyset(&mask);
  for (const int signal : {SIGSEGV, SIGSYS, SIGUSR1}) sigaddset(&mask, signal);
  sigprocmask(SIG_BLOCK, &mask, nullptr);
  make_many_calls();
  std::fflush(stdout);
  execlp("grep", "grep", "^Sig[BIC]", "/proc/self/status", nullptr);
}

void old_handlers() {
  const auto handler = [](int /*signal*/) {};
  for (const int number : {SIGSEGV, SIGSYS, SIGUSR1}) {
    make_many_calls();
    say(signal(number, handler) == SIG_DFL ? 1 : 0);
    make_many_calls();
    say(signal(number, SIG_DFL) == +handler ? 1 : 0);
  }
}

// A thread that is no longer intercepted sleeps with a buffer, and only then is the memory armed.
void armed_again() {
  std::thread reader([] {
    make_many_calls();
    make_many_calls();
    say(read(ends[0], memory + 10 * kMiB, 50));
  });
  usleep(200'000);
  const std::vector<char> more(2 * kSize, 1);
  std::thread([&] { say(more[kSize]); }).join();
  if (write(ends[1], more.data(), 50) != 50) std::abort();
  reader.join();
}

// Ticks come while the thread is busy, and must cut none of its sleeps short.
void no_interruptions() {
  long interrupted = 0;
  std::thread([&] {
    for (int turn = 0; turn < 3000; ++turn) {
      descend(10);
      const timespec nap{0, 1000};
      if (nanosleep(&nap, nullptr) != 0) ++interrupted;
    }
  }).join();
  say(interrupted);
}

// The stack holds one signal's frame but not two, and the page below it is inaccessible.
void small_signal_stack() {
  constexpr unsigned long kFrameSizeKey = 51;  // AT_MINSIGSTKSZ, which older headers lack
  constexpr std::size_t kForHandler = 1024;
  const std::size_t size = std::max(getauxval(kFrameSizeKey), 5 * 1024UL) + kForHandler;
  mprotect(memory, kMiB, PROT_NONE);
  static stack_t own{memory + kMiB, 0, size};
  stack_t before{};
  say(sigaltstack(&own, &before));
  say(before.ss_flags);

  static stack_t in_handler{};
  static std::atomic<long> seen{0};
  const auto handler = [](int /*signal*/) {
    sigaltstack(nullptr, &in_handler);
    seen = peek(8);
  };
  handle(SIGUSR1, handler, SA_ONSTACK);
  raise(SIGUSR1);
  say(seen);
  say(in_handler.ss_flags);
  say(in_handler.ss_sp == own.ss_sp ? 1 : 0);
}

// A thread that is no longer intercepted sleeps while memory is armed, and the job is suspended.
void stop_and_continue() {
  std::atomic<bool> is_sleepy{false};
  std::thread sleeper([&] {
    for (int turn = 0; turn < 20; ++turn) make_many_calls();
    is_sleepy = true;
    const timespec nap{0, 700'000'000};
    say(nanosleep(&nap, nullptr));
  });
  while (!is_sleepy) usleep(10'000);
  const std::vector<char> more(2 * kSize, 1);
  std::thread([&] { std::ignore = *static_cast<const volatile char*>(&more[kSize]); }).join();

  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGCONT;
  timer_t timer{};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  const itimerspec often{{0, 50'000'000}, {0, 50'000'000}};
  timer_settime(timer, 0, &often, nullptr);
  raise(SIGSTOP);
  sleeper.join();
}

// The data is armed as the second thread starts, which needs the first to be known.
void c11_threads() {
  const auto wait_for_byte = [](void* buffer) {
    return -static_cast<int>(read(ends[0], buffer, 1));
  };
  thrd_t first{};
  thrd_create(&first, wait_for_byte, memory + 10 * kMiB);
  std::vector<char> more(2 * kSize, 1);
  thrd_t second{};
  thrd_create(&second, wait_for_byte, &more[kSize]);
  say(write(ends[1], memory, 2));
  for (const thrd_t thread : {first, second}) {
    int result = 0;
    thrd_join(thread, &result);
    say(-result);
  }
}

void threads_after_fork() {
  std::fflush(stdout);
  if (fork() == 0) {
    std::thread([] { say(peek(20)); }).join();
    std::fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
}

// Another process shares the memory, and uses it after new data has been filled.
void shared_memory_clone() {
  make_many_calls();
  static std::atomic<bool> may_write{false};
  const auto write_later = [](void* /*unused*/) {
    while (!may_write) sched_yield();
    return static_cast<int>(write(ends[1], memory + 20 * kMiB, 50));
  };
  const pid_t child = clone(write_later, memory + 2 * kMiB, CLONE_VM | SIGCHLD, nullptr);
  const std::vector<char> more(2 * kSize, 1);
  std::thread([&] { say(more[kSize]); }).join();
  may_write = true;
  int status = 0;
  waitpid(child, &status, 0);
  say(status);
}

void crowd() {
  constexpr int kThreads = 2000;
  pthread_barrier_t all_started;
  pthread_barrier_init(&all_started, nullptr, kThreads);
  std::atomic<long> sum{0};
  std::vector<std::thread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      pthread_barrier_wait(&all_started);
      sum += peek(thread % 8);
    });
  }
  for (std::thread& thread : threads) thread.join();
  say(sum);
}

void many_calls() {
  for (int round = 0; round < 4; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < 50'000; ++call) getppid();
    std::printf(
        "%.0f ns a call\n",
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
            50'000);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> scenes{
      {"system-calls", system_calls},
      {"remapping", remapping},
      {"own-protection", own_protection},
      {"signals", signals},
      {"stacks", stacks},
      {"children", children},
      {"waiting-call", waiting_call},
      {"waiting-unknown-call", waiting_unknown_call},
      {"idle", idle},
      {"known-calls", known_calls},
      {"timer-on-a-fiber", timer_on_a_fiber},
      {"few-mappings", every_other_chunk},
      {"own-pinning", own_pinning},
      {"reused-standard-error", reused_standard_error},
      {"blocked-across-exec", blocked_across_exec},
      {"old-handlers", old_handlers},
      {"armed-again", armed_again},
      {"no-interruptions", no_interruptions},
      {"small-signal-stack", small_signal_stack},
      {"stop-and-continue", stop_and_continue},
      {"c11-threads", c11_threads},
      {"threads-after-fork", threads_after_fork},
      {"shared-memory-clone", shared_memory_clone},
      {"crowd", crowd},
      {"many-calls", many_calls},
      {"crash", [] { say(mprotect(memory, kMiB, PROT_NONE) + peek(0)); }},
      {"sent-crash", [] { raise(SIGSEGV); }}};
  if (argc != 2 || pipe(ends.data()) != 0) return 2;
  memory = static_cast<char*>(
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(memory, 7, kSize);
  if (std::string(argv[1]) == "few-mappings") use_up_mappings();
  std::thread([] { say(peek(1)); }).join();
  scenes.at(argv[1])();
  return 0;
}
