// Turns addresses into the places that a program's author knows: not the allocator's line, nor
// that of std::vector or memset, but the author's own that led there.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "launch/profile/debug_info.hpp"

namespace numagauge::profiling {

struct Place {
  // "solver.c:42", or else the symbol, or else the offset.
  std::string text() const;

  SourceLine source;   // its line is 0 where there is no debug information
  std::string symbol;  // readable, and without parameters
  std::string offset;  // "solver+0x11a4", as addr2line takes it
};

class Places {
 public:
  // The recording must outlive this.
  explicit Places(const Recording& recording);

  // The author's places in a stack of return addresses, the innermost first. Those with lines come
  // alone if there are any. A stack ends at an OpenMP runtime, beyond which its threads differ.
  std::vector<Place> callers(const std::vector<Address>& frames);
  Place place_of(const Touch& touch, bool is_first_touch);
  std::string offset_of(Address address) const;

 private:
  const Module* module_at(Address address) const;
  const std::vector<Place>& own_places_at(Address address);

  const Recording& recording_;
  std::vector<Module> modules_;
  DebugInfo debug_info_;
  std::map<Address, std::vector<Place>> known_;
};

// A symbol as its author wrote it: C++'s is demangled, and loses its parameters.
std::string readable_symbol(const std::string& symbol);

}  // namespace numagauge::profiling
