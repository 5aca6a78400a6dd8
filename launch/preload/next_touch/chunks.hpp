// The armed memory: regions, cut into chunks that are closed (inaccessible) until they are opened.
// Safe in a signal handler.
#pragma once

#include <sys/mman.h>

#include <optional>

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

// These build a round, in this order. They need the exclusive lock, and all chunks open.
void forget_regions();
// `protection` is what the program has set. A region with a chunk size of its own is closed as a
// whole, be it in use or not.
void add_region(Span span, int protection = PROT_READ | PROT_WRITE, Bytes own_chunk_size = 0);
// Takes the pages of `span` out of the regions.
void spare(Span span);
// The same for all from the start of its region up to `top`.
void spare_stack_below(Address top);

// Reduces the regions to a sample, spread evenly over the pages that are in use. Single pages give
// a truer picture, but break up the huge pages in which they lie.
enum class SampleUnit { page, huge_page };
void reduce_to_sample(SampleUnit unit);

struct ChunkPlan {
  Bytes chunk_size = 0;         // a power of two
  Bytes huge_pages_from = 0;    // a region of this size is never cut finer than a huge page
  std::size_t most_chunks = 0;  // each closed chunk may cost the process two mappings
};
// Closes the chunks that hold pages in use, and returns their size.
Bytes close_chunks(const ChunkPlan& plan);

// Any thread may call these under the shared lock. On return, the chunks are open.
//
// The chunk at `address`, if it was closed and this thread is the one that opened it.
std::optional<Span> open_chunk_at(Address address);
void open_span(Span span);
// The start of the first closed chunk in `span`, or of `span` if that is later.
std::optional<Address> first_closed_in(Span span);
Bytes closed_bytes();

// Gives the chunk at `address` as much of `protection` as the program allows, which may be none,
// but goes on counting it as closed: whatever opens a closed chunk for good does so with this one
// too. Gives nothing if that has already happened. It needs the shared lock.
struct AjarChunk {
  Span span;
  int protection = 0;
};
std::optional<AjarChunk> set_ajar(Address address, int protection);

}  // namespace numagauge::preload
