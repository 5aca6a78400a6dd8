// The one lock of next-touch. Faults and system calls are served under the shared lock; a round
// begins and ends under the exclusive one. A holder has all signals blocked, and touches no memory
// of the program's.
#pragma once

namespace numagauge::preload {

class SharedLock {
 public:
  SharedLock();
  SharedLock(const SharedLock&) = delete;
  SharedLock& operator=(const SharedLock&) = delete;
  ~SharedLock();
};

class ExclusiveLock {
 public:
  ExclusiveLock();
  ExclusiveLock(const ExclusiveLock&) = delete;
  ExclusiveLock& operator=(const ExclusiveLock&) = delete;
  ~ExclusiveLock();
};

}  // namespace numagauge::preload
