/* numagauge's page placements for arrays that exist already.
 *
 *   cc -fopenmp solver.c $(pkg-config --cflags --libs numagauge)
 *   OMP_PROC_BIND=spread OMP_PLACES=cores ./a.out
 *
 * The array belongs to the caller, and need not be aligned. Its parts are those that
 * schedule(static) gives the caller's OpenMP threads. Call these functions outside parallel
 * regions. None of them prints, exits or changes an array's content. */
#ifndef NUMAGAUGE_NUMAGAUGE_H
#define NUMAGAUGE_NUMAGAUGE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Moves the array's pages as the placement says: "first-touch", "interleave", "one-bank:1" and so
 * on. Returns 0, or -1 with numagauge_error().
 *
 * Under "next-touch" the pages move later, each to the thread that next uses it. Until then they
 * are inaccessible to system calls such as write(), and SIGSEGV must keep its handler. */
int numagauge_place(void* data, size_t bytes, const char* placement);

/* The share of the array that lies on the nodes of the threads whose parts it is, from 0 to 1.
 * Negative on error. */
double numagauge_local_fraction(const void* data, size_t bytes);

/* Ends a next-touch, and leaves the pages where they are. Call it before you free an array, or give
 * it to a system call, if some of it may still await its next touch. Under any other placement it
 * only lets the kernel's balancer move the pages again. Returns 0, or -1 with numagauge_error(). */
int numagauge_release(void* data, size_t bytes);

/* The cause and the remedy if this thread's last call failed, and otherwise "". The text lasts
 * until the thread's next call. */
const char* numagauge_error(void);

#ifdef __cplusplus
}
#endif

#endif
