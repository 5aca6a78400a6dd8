// A process for `inspect` to look at. Its arguments are steps, which it takes in order. It then
// prints its id and stays until it is killed.
//
//   on=CPU     moves the main thread there, so that what follows is placed on that CPU's node
//   heap=MIB   fills private memory        shared=MIB  fills shared memory
//   file=PATH  maps a file and reads it    views=N     maps the last shared memory N times more
//   busy=CPU   starts a thread that spins there, or anywhere for -1
//   idle=N     starts threads that sleep   orphan=1    ends the main thread before the others
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

void move_to(long cpu) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (int each = 0; each < CPU_SETSIZE; ++each) {
    if (cpu < 0 || each == cpu) CPU_SET(each, &mask);
  }
  sched_setaffinity(0, sizeof(mask), &mask);
}

void map_all_of(int file, int protection) {
  const off_t size = lseek(file, 0, SEEK_END);
  if (mmap(nullptr, size, protection, MAP_SHARED | MAP_POPULATE, file, 0) == MAP_FAILED)
    std::abort();
}

void spin_on(long cpu) {
  move_to(cpu);
  pthread_setname_np(pthread_self(), "spinner");
  for (volatile bool goes_on = true; goes_on;) {
#ifdef __x86_64__
    __builtin_ia32_pause();  // lets an emulator go on with its other CPUs
#endif
  }
}

}  // namespace

int main(int count, char** words) {
  int shared = -1;
  bool ends_main_thread = false;
  for (int index = 1; index < count; ++index) {
    const std::string word = words[index];
    const std::string step = word.substr(0, word.find('='));
    const std::string value = word.substr(step.size() + 1);
    const long number = std::strtol(value.c_str(), nullptr, 10);
    if (step == "on") {
      move_to(number);
    } else if (step == "heap") {
      const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
      if (mmap(nullptr, number << 20, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) return 1;
    } else if (step == "shared") {
      shared = memfd_create("planted", 0);
      if (ftruncate(shared, number << 20) != 0) return 1;
      map_all_of(shared, PROT_READ | PROT_WRITE);
    } else if (step == "views") {
      for (long view = 0; view < number; ++view) map_all_of(shared, PROT_READ);
    } else if (step == "file") {
      map_all_of(open(value.c_str(), O_RDONLY), PROT_READ);
    } else if (step == "busy") {
      std::thread(spin_on, number).detach();
    } else if (step == "idle") {
      for (long thread = 0; thread < number; ++thread) std::thread(pause).detach();
    } else if (step == "orphan") {
      ends_main_thread = true;
    } else {
      return 2;
    }
  }
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  if (ends_main_thread) pthread_exit(nullptr);
  pause();
}
