// What the process has mapped where an array lies.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

struct MappedArea {
  std::span<std::byte> bytes;
  bool is_writable = false;
  bool is_shared = false;
  bool has_file = false;
  std::string name;  // a path, "[stack]" or the like; often empty
  // Only with details.
  Bytes page_size = 0;
  Bytes in_huge_pages = 0;  // transparent ones
};

// For the details the kernel walks all pages up to the range's end, which takes a while.
enum class Details { no, yes };

// The areas that overlap the range, whole and in order. Throws Error if they leave a gap in it.
std::vector<MappedArea> areas_under(std::span<std::byte> range, Details details = Details::no);

// How much new memory it would take to write to each of these whole pages: those that are absent,
// or shared with a file or a child process. It gives 0 if the kernel will not say.
Bytes bytes_not_yet_own(std::span<std::byte> pages);

}  // namespace numagauge
