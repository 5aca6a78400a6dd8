// Does to its own memory, once it has threads, one of the things that next-touch could break, and
// prints what came of it. Usage: awkward SCENE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>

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
  write(ends[1], memory + 20 * kMiB, 50) == 50 ? reader.join() : std::abort();
}

// For --arm-after: the stack of a thread that has ended is armed, and libc still has it in a list.
void idle() {
  for (int nap = 0; nap < 60; ++nap) usleep(10'000);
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
      {"idle", idle},
      {"many-calls", many_calls},
      {"crash", [] { say(mprotect(memory, kMiB, PROT_NONE) + peek(0)); }},
      {"sent-crash", [] { raise(SIGSEGV); }}};
  if (argc != 2 || pipe(ends.data()) != 0) return 2;
  memory = static_cast<char*>(
      mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(memory, 7, kSize);
  std::thread([] { say(peek(1)); }).join();
  scenes.at(argv[1])();
  return 0;
}
