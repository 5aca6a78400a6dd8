#include "launch/profile/places.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>

namespace numagauge::profiling {
namespace {

bool is_openmp_runtime(const Module& module) {
  return starts_with_any(file_name(module.path), {"libgomp", "libomp.", "libiomp"});
}

bool is_runtime(const Module& module) {
  return is_openmp_runtime(module) ||
         starts_with_any(file_name(module.path),
                         {"libc.", "libc-", "libm.", "libm-", "libpthread", "ld-", "libstdc++",
                          "libc++", "libgcc_s", "libgfortran", "libifcore", "libflang", "libnuma.",
                          "libnumagauge-", "libjemalloc", "libtcmalloc", "libasan"});
}

bool is_system_header(std::string_view path) {
  return std::ranges::any_of(
      std::array{"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/"},
      [&](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

// C++'s namespaces std and __gnu_cxx, and its operator new.
bool is_standard_symbol(std::string_view symbol) {
  return starts_with_any(symbol, {"_ZSt", "_ZNS", "_ZNKS", "_ZN9__gnu_cxx", "_Znw", "_Zna"});
}

// A module's mappings follow each other, from the start of its file on. Data files are left out.
std::vector<Module> modules_in(const std::string& maps) {
  std::vector<Module> modules;
  Module current;
  for (const std::string& line : split(maps, '\n')) {
    unsigned long begin = 0;
    unsigned long end = 0;
    char execute = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote the numbers
    const int fields = std::sscanf(line.c_str(), "%lx-%lx %*c%*c%c", &begin, &end, &execute);
    if (fields != 3 || line.find('/') == std::string::npos) continue;
    const std::string path = line.substr(line.find('/'));
    if (path != current.path) current = {path, begin};
    current.end = end;
    const bool is_listed = !modules.empty() && modules.back().begin == current.begin;
    if (is_listed) {
      modules.back().end = end;
    } else if (execute == 'x') {
      modules.push_back(current);
    }
  }
  return modules;
}

bool has_line(const Place& place) { return place.source.line > 0; }

void keep_lines_if_any(std::vector<Place>& places) {
  if (std::ranges::any_of(places, has_line)) std::erase_if(places, std::not_fn(has_line));
}

}  // namespace

std::string Place::text() const {
  if (source.line > 0) return fmt::format("{}:{}", file_name(source.file), source.line);
  return symbol.empty() ? offset : symbol;
}

Places::Places(const Recording& recording)
    : recording_(recording), modules_(modules_in(recording.maps)), debug_info_(modules_) {}

const Module* Places::module_at(Address address) const {
  for (const Module& module : modules_) {
    if (module.begin <= address && address < module.end) return &module;
  }
  return nullptr;
}

std::string Places::offset_of(Address address) const {
  // A program that is not position-independent is loaded here, and its addresses are its own.
  constexpr Address kFixedStart = 0x400000;
  const Module* module = module_at(address);
  if (module == nullptr) return fmt::format("{:#x}", address);
  const Address base = module->begin == kFixedStart ? 0 : module->begin;
  return fmt::format("{}+{:#x}", file_name(module->path), address - base);
}

const std::vector<Place>& Places::own_places_at(Address address) {
  if (known_.contains(address)) return known_.at(address);
  std::vector<Place>& places = known_[address];
  const Module* module = module_at(address);
  if (module != nullptr && is_runtime(*module)) return places;
  const std::string symbol = debug_info_.symbol_at(address);
  Place place{.symbol = readable_symbol(symbol), .offset = offset_of(address)};
  const std::vector<SourceLine> lines = debug_info_.lines_at(address);
  if (lines.empty() && !is_standard_symbol(symbol)) places.push_back(place);
  for (const SourceLine& line : lines) {
    place.source = line;
    if (!is_system_header(line.file)) places.push_back(place);
  }
  return places;
}

std::vector<Place> Places::callers(const std::vector<Address>& frames) {
  std::vector<Place> places;
  for (const Address return_address : frames) {
    const Module* module = module_at(return_address);
    if (module != nullptr && is_openmp_runtime(*module) && !places.empty()) break;
    // The call itself ends just before its return address.
    const std::vector<Place>& own = own_places_at(return_address - 1);
    places.insert(places.end(), own.begin(), own.end());
  }
  keep_lines_if_any(places);
  return places;
}

Place Places::place_of(const Touch& touch, bool is_first_touch) {
  std::vector<Place> places = own_places_at(touch.instruction);
  if (!places.empty() && has_line(places.front())) return places.front();
  for (const ledger::Trace& trace : recording_.traces) {
    const bool is_its_trace = trace.site == touch.site && trace.instruction == touch.instruction &&
                              trace.is_first_touch == is_first_touch;
    if (!is_its_trace) continue;
    const std::vector<Place> outer = callers(debug_info_.callers_in(trace));
    places.insert(places.end(), outer.begin(), outer.end());
  }
  keep_lines_if_any(places);
  return places.empty() ? Place{.offset = offset_of(touch.instruction)} : places.front();
}

std::string readable_symbol(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return symbol;
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  std::string name = demangled.get();
  for (auto at = name.find(kUnnamed); at != std::string::npos; at = name.find(kUnnamed))
    name.erase(at, kUnnamed.size());
  // A function's static variable keeps its own name, which follows the parameters.
  const std::size_t variable = name.rfind(")::");
  const std::string tail = variable == std::string::npos ? "" : name.substr(variable + 1);
  return name.substr(0, name.find('(')) + tail.substr(0, tail.find('('));
}

}  // namespace numagauge::profiling
