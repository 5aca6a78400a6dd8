// Gives numagauge.h the arrays and habits of real programs, and checks each outcome with the
// kernel. Usage: existing_arrays SCENARIO... Each scenario runs in a process of its own, and prints
// "NAME: ok" or what went wrong.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <numagauge/numagauge.h>
#include <numaif.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define PAGE ((size_t)getpagesize())
#define CHECK(condition) check(condition, #condition, __LINE__)

// One byte in so many holds a pattern. Writing all would take the guest too long.
enum { kStep = 1021 };
// So would asking the kernel about every page. An odd step cannot fall in with an interleave.
enum { kPagesPerQuestion = 7 };
enum { kMostThreads = 4096, kCannotRunHere = 77 };
static const char* scenario;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  printf("%s: line %d: not %s (%s)\n", scenario, line, condition, numagauge_error());
  exit(1);
}

static int refused(int result, const char* words) {
  return result == -1 && strstr(numagauge_error(), words) != NULL;
}

static char* fill(char* array, size_t size) {
  for (size_t at = 0; at < size; at += kStep) array[at] = (char)(at % 113 + 1);
  return array;
}

static int is_intact(const char* array, size_t size) {
  for (size_t at = 0; at < size; at += kStep) {
    if (array[at] != (char)(at % 113 + 1)) return 0;
  }
  return 1;
}

static char* map(void* address, size_t size, int access, int flags) {
  char* memory = mmap(address, size, access, flags | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  return memory;
}

static char* fresh(size_t size) { return map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE); }
static char* filled(size_t size) { return fill(fresh(size), size); }

static int node_of(const char* address) {
  void* page = (void*)address;
  int node = -1;
  CHECK(move_pages(0, 1, &page, NULL, &node, 0) == 0);
  return node;
}

static int own_node(void) {
  unsigned node = 0;
  syscall(SYS_getcpu, NULL, &node, NULL);
  return (int)node;
}

// It also starts the threads, and LLVM's runtime binds the main thread only then.
static int last_node(void) {
  int last = 0;
#pragma omp parallel reduction(max : last)
  last = own_node();
  return last;
}

static double share_on(int node, const char* array, size_t size) {
  size_t found = 0;
  size_t asked = 0;
  for (size_t at = 0; at < size; at += kPagesPerQuestion * PAGE) {
    // A page that awaits one of the balancer's faults looks absent until it is read.
    (void)*(const volatile char*)(array + at);
    found += node_of(array + at) == node;
    ++asked;
  }
  return (double)found / (double)asked;
}

// Reads the array in a static loop, and gives the share that was then on the reader's node.
static double share_with_readers(const volatile char* array, size_t size, int backwards) {
  const size_t steps = size / PAGE;
  size_t local = 0;
  size_t asked = 0;
#pragma omp parallel for schedule(static) reduction(+ : local, asked)
  for (size_t step = 0; step < steps; ++step) {
    const size_t at = (backwards ? steps - 1 - step : step) * PAGE;
    (void)array[at];
    if (step % kPagesPerQuestion != 1) continue;
    local += node_of((const char*)array + at) == own_node();
    ++asked;
  }
  return (double)local / (double)asked;
}

static void check_goes_to_threads(char* array, size_t size, const char* placement) {
  CHECK(numagauge_place(array, size, placement) == 0);
  CHECK(*numagauge_error() == 0);
  CHECK(share_with_readers(array, size, 0) > 0.97);
  CHECK(numagauge_local_fraction(array, size) > 0.97);
  CHECK(is_intact(array, size));
}

static int near(double value, double expected) {
  return value > expected - 0.08 && value < expected + 0.08;
}

// The smaller size gets base pages and the larger huge ones. Neither is aligned at either end.
static void follows_threads(void) {
  const size_t sizes[] = {5 * MIB + 77, 19 * MIB + 77};
  const char* const placements[] = {"first-touch", "clustered", "next-touch"};
  for (size_t size = 0; size < 2; ++size) {
    for (size_t placement = 0; placement < 3; ++placement) {
      char* array = fill(fresh(sizes[size] + MIB) + MIB - 1000, sizes[size]);
      check_goes_to_threads(array, sizes[size], placements[placement]);
    }
  }
}

static void follows_banks(void) {
  const int nodes = last_node() + 1;
  const size_t size = 6 * MIB;
  char* array = fill(malloc(size), size);
  CHECK(near(numagauge_local_fraction(array, size), 1.0 / nodes));
  CHECK(numagauge_place(array, size, "interleave") == 0);
  for (int node = 0; node < nodes; ++node) CHECK(near(share_on(node, array, size), 1.0 / nodes));
  CHECK(numagauge_place(array, size, "one-bank:1") == 0);
  CHECK(share_on(1, array + PAGE, size - 2 * PAGE) == 1);
  CHECK(numagauge_place(array, size, "interleave:0=3/1=1") == 0);
  CHECK(near(share_on(0, array, size), 0.75));
  CHECK(numagauge_place(array, size, "serial-touch") == 0);
  CHECK(share_on(own_node(), array + PAGE, size - 2 * PAGE) == 1);
  CHECK(numagauge_place(array, size, "autonuma") == 0);
  CHECK(is_intact(array, size));
}

static void neighbours_stay(void) {
  last_node();
  char* all = filled(24 * MIB);
  char* array = all + 3 * MIB + 100;
  const size_t size = 17 * MIB;
  CHECK(numagauge_place(array, size, "one-bank:1") == 0);
  CHECK(share_on(1, array + PAGE, size - 2 * PAGE) == 1);
  CHECK(share_on(0, all, 3 * MIB) == 1 && node_of(array) == 0);
  CHECK(share_on(0, all + 20 * MIB, 4 * MIB) == 1);
  CHECK(is_intact(all, 24 * MIB));
}

static size_t size_of_stack(void) {
  pthread_attr_t attributes;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstacksize(&attributes, &size);
  return size;
}

static void static_and_stack(void) {
  static char zeroed[4 * MIB];
  check_goes_to_threads(fill(zeroed, sizeof zeroed), sizeof zeroed, "next-touch");
  char automatic[2 * MIB];
  const size_t stack = size_of_stack();
  check_goes_to_threads(fill(automatic, sizeof automatic), sizeof automatic, "first-touch");
  CHECK(size_of_stack() == stack);
  CHECK(refused(numagauge_place(automatic, sizeof automatic, "next-touch"), "stack"));
}

static void untouched_forked_and_locked(void) {
  const size_t size = 4 * MIB;
  // New threads' stacks could share a huge page with the array, so they come first.
  last_node();
  char* untouched = fresh(size);
  CHECK(numagauge_local_fraction(untouched, size) < 0);
  CHECK(numagauge_place(untouched, size, "first-touch") == 0);
  CHECK(untouched[size / 2] == 0);
  CHECK(share_with_readers(fill(untouched, size), size, 0) > 0.97);

  char* shared_with_child = filled(size);
  const pid_t child = fork();
  if (child == 0) pause();
  const int result = numagauge_place(shared_with_child, size, "first-touch");
  kill(child, SIGKILL);
  CHECK(result == 0 && share_with_readers(shared_with_child, size, 0) > 0.97);

  char* locked = filled(size);
  if (mlock(locked, size) == 0) CHECK(numagauge_place(locked, size, "first-touch") == 0);
  CHECK(is_intact(locked, size));
}

static void explicit_huge_pages(void) {
  const size_t size = 8 * MIB;
  char* array = fill(map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_HUGETLB), size);
  check_goes_to_threads(array, size, "first-touch");
  CHECK(refused(numagauge_place(array, size, "next-touch"), "explicit huge pages"));
  CHECK(refused(numagauge_place(array + MIB, MIB, "first-touch"), "shares explicit huge pages"));
}

// What the allocator later puts at these addresses must not be sent to the array's node.
static void leaves_no_binding(void) {
  const size_t size = 2 * MIB;
  char* array = filled(size);
  CHECK(numagauge_place(array, size, "one-bank:1") == 0);
  madvise(array, size, MADV_DONTNEED);
  CHECK(share_on(own_node(), fill(array, size), size) == 1);
  int mode = -1;
  CHECK(numagauge_release(array, size) == 0);
  CHECK(get_mempolicy(&mode, NULL, 0, array, MPOL_F_ADDR) == 0 && mode == MPOL_DEFAULT);
}

static void bad_input(void) {
  const size_t size = MIB;
  char* array = filled(size);
  CHECK(refused(numagauge_place(NULL, size, "first-touch"), "null pointer"));
  CHECK(refused(numagauge_place(array, size, NULL), "null pointer"));
  CHECK(refused(numagauge_place(array, size, "first-tuch"), "did you mean 'first-touch'"));
  CHECK(refused(numagauge_place(array, size, ""), "unknown placement"));
  CHECK(refused(numagauge_place(array, size, "one-bank:999"), "no bank 999"));
  CHECK(refused(numagauge_place(array, size, "replicate"), "one address"));
  CHECK(refused(numagauge_place(array, size, "first-touch+dynamic"), "leave out '+dynamic'"));
  CHECK(refused(numagauge_place(array, (size_t)-8, "first-touch"), "check the size"));
  CHECK(refused((int)numagauge_local_fraction(NULL, size), "null pointer"));
  CHECK(refused(numagauge_release(NULL, size), "null pointer"));
  CHECK(numagauge_place(array, 0, "first-touch") == 0);
  CHECK(numagauge_place(array + 1, 10, "next-touch") == 0);

  char* shared = map(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED);
  CHECK(refused(numagauge_place(shared, size, "interleave"), "shared memory"));
  mprotect(array + size / 2, PAGE, PROT_READ);
  CHECK(refused(numagauge_place(array, size, "next-touch"), "read-only"));
  munmap(array + size / 2, PAGE);
  CHECK(refused(numagauge_place(array, size, "interleave"), "nothing is mapped 524288 bytes"));
  CHECK(refused((int)numagauge_local_fraction(array, size), "nothing is mapped"));
  CHECK(is_intact(array, size / 2));
#pragma omp parallel num_threads(2)
  CHECK(refused(numagauge_place(array, size / 2, "first-touch"), "inside a parallel region"));
}

// The array is larger than a node of the guest.
static void full_node(void) {
  last_node();
  char* array = fill(fresh(300 * MIB), MIB);
  CHECK(refused(numagauge_place(array, 300 * MIB, "one-bank:1"), "but node 1 has"));
  CHECK(is_intact(array, MIB) && share_on(0, array, MIB) == 1);
}

// A pipe holds on to spliced pages as a network card does to registered ones.
static void pinned_pages(void) {
  char* array = filled(MIB);
  int ends[2];
  const struct iovec pinned = {array, 16 * PAGE};
  CHECK(pipe(ends) == 0 && vmsplice(ends[1], &pinned, 1, 0) > 0);
  CHECK(refused(numagauge_place(array, MIB, "one-bank:1"), "would not move"));
  CHECK(is_intact(array, MIB));
}

static void unbound_threads(void) {
  char* array = filled(MIB);
  const char* const remedy = "OMP_PROC_BIND=spread";
  CHECK(refused(numagauge_place(array, MIB, "first-touch"), remedy));
  CHECK(refused(numagauge_place(array, MIB, "clustered"), remedy));
  CHECK(refused(numagauge_place(array, MIB, "next-touch"), remedy));
  CHECK(refused((int)numagauge_local_fraction(array, MIB), remedy));
  CHECK(numagauge_place(array, MIB, "interleave") == 0);
}

static void masks_stay(void) {
  static cpu_set_t before[kMostThreads];
#pragma omp parallel
  sched_getaffinity(0, sizeof(cpu_set_t), &before[omp_get_thread_num()]);
  check_goes_to_threads(filled(MIB), MIB, "first-touch");
#pragma omp parallel
  {
    cpu_set_t after;
    sched_getaffinity(0, sizeof after, &after);
    CHECK(CPU_EQUAL(&after, &before[omp_get_thread_num()]));
  }
}

static void* place_and_fail(void* placement) {
  omp_set_num_threads(2);
  for (int round = 0; round < 3; ++round) {
    char* array = filled(MIB);
    CHECK(numagauge_place(array, MIB, "next-touch") == 0 && is_intact(array, MIB));
    CHECK(refused(numagauge_place(array, MIB, placement), placement));
  }
  return NULL;
}

static void several_callers(void) {
  pthread_t other;
  pthread_create(&other, NULL, place_and_fail, "one mistake");
  place_and_fail("another mistake");
  pthread_join(other, NULL);
}

static void next_user_decides(void) {
  const size_t size = 4 * MIB;
  char* array = filled(size);
  CHECK(numagauge_place(array, size, "next-touch") == 0);
  CHECK(share_with_readers(array, size, 1) > 0.95);
}

static void system_calls(void) {
  char* array = filled(MIB);
  const int file = memfd_create("output", 0);
  CHECK(numagauge_place(array, MIB, "next-touch") == 0);
  CHECK(write(file, array, MIB) == -1 && errno == EFAULT);
  CHECK(numagauge_release(array, MIB) == 0);
  CHECK(write(file, array, MIB) == MIB);
  CHECK(numagauge_place(array, MIB, "next-touch") == 0);
  CHECK(numagauge_place(array, MIB, "interleave") == 0);
  CHECK(write(file, array, MIB) == MIB);
}

static sigjmp_buf after_fault;
static void jump_back(int signal) { siglongjmp(after_fault, signal); }

static int faults(const volatile char* address) {
  if (sigsetjmp(after_fault, 1) != 0) return 1;
  (void)*address;
  return 0;
}

// The handler has a small stack of its own, and ours must not run over its end.
static void own_handler(void) {
  const size_t least_stack = (size_t)sysconf(_SC_MINSIGSTKSZ) + 5000;
  char* below_stack = filled(MIB);
  const stack_t stack = {.ss_sp = below_stack + MIB / 2, .ss_size = least_stack};
  const struct sigaction action = {.sa_handler = jump_back, .sa_flags = SA_ONSTACK};
  CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGSEGV, &action, NULL) == 0);
  char* guard = map(NULL, PAGE, PROT_NONE, MAP_PRIVATE);
  char* array = filled(2 * MIB);
  for (int round = 0; round < 2; ++round) {
    CHECK(numagauge_place(array, 2 * MIB, "next-touch") == 0);
    CHECK(faults(guard) && faults(guard) && faults((char*)PAGE) && !faults(array));
    CHECK(share_with_readers(array, 2 * MIB, 0) > 0.95 && is_intact(below_stack, MIB / 2));
    // The program may protect its array again, and install its handler again.
    mprotect(array, PAGE, PROT_NONE);
    CHECK(faults(array));
    mprotect(array, PAGE, PROT_READ | PROT_WRITE);
    sigaction(SIGSEGV, &action, NULL);
  }
}

static void note_crash(int signal) { (void)signal; }

// This kind of handler reports, returns, and counts on the repeated fault to end the program.
static void crash_stays_crash(void) {
  const pid_t child = fork();
  if (child == 0) {
    const struct sigaction action = {.sa_handler = note_crash, .sa_flags = SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
    CHECK(numagauge_place(filled(MIB), MIB, "next-touch") == 0);
    alarm(60);
    *(volatile char*)map(NULL, PAGE, PROT_NONE, MAP_PRIVATE) = 1;
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void blocked_faults(void) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  CHECK(refused(numagauge_place(filled(MIB), MIB, "next-touch"), "blocks SIGSEGV"));
}

// What is mapped at the freed array's addresses must keep its own protection.
static void freed_while_armed(void) {
  signal(SIGSEGV, jump_back);
  char* array = filled(MIB);
  CHECK(numagauge_place(array, MIB, "next-touch") == 0);
  char* successor = map(array + MIB / 2 + PAGE, MIB / 2 - PAGE, PROT_NONE, MAP_PRIVATE | MAP_FIXED);
  CHECK(faults(successor) && !faults(successor - 1) && faults(successor));
  CHECK(numagauge_release(array, MIB) == 0);
  CHECK(faults(successor + MIB / 4) && is_intact(array, MIB / 2));

  char* grown = fill(malloc(MIB), MIB);
  CHECK(numagauge_place(grown, MIB, "next-touch") == 0);
  CHECK(is_intact(realloc(grown, 3 * MIB), MIB));
}

// More arrays come and go than can await their touch at once.
static void many_arrays(void) {
  omp_set_num_threads(1);
  const size_t count = 1100;
  char* pages = fresh(count * PAGE);
  for (char* array = pages; array < pages + count * PAGE; array += PAGE) {
    CHECK(numagauge_place(array, PAGE, "next-touch") == 0);
    munmap(array, PAGE);
  }
}

#define SCENARIO(function) {#function, function}
static const struct {
  const char* name;
  void (*run)(void);
} scenarios[] = {
    SCENARIO(follows_threads),     SCENARIO(follows_banks),
    SCENARIO(neighbours_stay),     SCENARIO(static_and_stack),
    SCENARIO(explicit_huge_pages), SCENARIO(untouched_forked_and_locked),
    SCENARIO(leaves_no_binding),   SCENARIO(bad_input),
    SCENARIO(full_node),           SCENARIO(pinned_pages),
    SCENARIO(unbound_threads),     SCENARIO(masks_stay),
    SCENARIO(several_callers),     SCENARIO(next_user_decides),
    SCENARIO(system_calls),        SCENARIO(own_handler),
    SCENARIO(crash_stays_crash),   SCENARIO(blocked_faults),
    SCENARIO(freed_while_armed),   SCENARIO(many_arrays),
};

static void run_scenario(void) {
  for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(scenarios[index].name, scenario) != 0) continue;
    scenarios[index].run();
    printf("%s: ok\n", scenario);
  }
  exit(0);
}

int main(int argc, char** argv) {
  if (move_pages(0, 0, NULL, NULL, NULL, 0) != 0) {
    fprintf(stderr, "this host does not say where pages are\n");
    return kCannotRunHere;
  }
  for (int word = 1; word < argc; ++word) {
    scenario = argv[word];
    fflush(stdout);
    if (fork() == 0) run_scenario();
    int status = 0;
    wait(&status);
    if (WIFSIGNALED(status)) printf("%s: ended by signal %d\n", scenario, WTERMSIG(status));
  }
  return 0;
}
