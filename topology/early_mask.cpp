// .preinit_array runs before any shared library's constructor. Only a program may have one, so this
// file is linked into programs and is no part of a library.
#include "topology/affinity.hpp"

namespace {

using Hook = void (*)();
__attribute__((section(".preinit_array"), used)) const Hook kHook =
    numagauge::remember_granted_cpus;

}  // namespace
