// The functions of numagauge.h, and those that the Fortran module calls.
#include <pthread.h>

#include <cstdint>

#include "placement/existing/existing_array.hpp"
#include "placement/pages/huge_pages.hpp"
#include "placement/public/numagauge/numagauge.h"

namespace numagauge {

// The Fortran standard fixes these first two members of every compiler's array descriptor.
struct FortranDescriptor {
  void* data;
  std::size_t element_size;
};

// The type `extent` of numagauge.f90.
struct FortranExtent {
  void* data;
  std::int64_t elements;
  std::size_t element_size;
  bool is_contiguous;
};

namespace {

thread_local std::string last_message;
thread_local const char* last_error = "";

void remember_error(const char* message) noexcept {
  try {
    last_message = message;
    last_error = last_message.c_str();
  } catch (const std::bad_alloc&) {
    last_error = "the process is out of memory; free some";
  }
}

// Gives the work's result, or -1 if it throws.
template <typename Work>
auto report_errors_of(const Work& work) noexcept {
  // A cancellation would unwind the thread with an exception that must not be caught.
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  decltype(work()) result = -1;
  last_error = "";
  try {
    result = work();
  } catch (const std::bad_alloc&) {
    remember_error("the process is out of memory; free some");
  } catch (const std::exception& error) {
    remember_error(error.what());
  }
  pthread_setcancelstate(cancellation, nullptr);
  return result;
}

std::span<std::byte> fortran_array(const FortranExtent& extent) {
  if (extent.elements == 0) return {};
  if (extent.elements < 0)
    throw Error("the array has an assumed size; pass a section with its bounds, as in a(1:n)");
  if (!extent.is_contiguous)
    throw Error("the array is not contiguous; pass the whole array that it is a section of");
  return array_at(extent.data, extent.elements * extent.element_size);
}

int place_array(std::span<std::byte> bytes, const char* name) {
  if (name == nullptr) throw Error("the placement is a null pointer; name one, as \"first-touch\"");
  const CallerThreads threads;
  const Placement placement = parse_for_existing_arrays(trim(name), threads);
  if (bytes.empty()) return 0;
  const PageKind pages = usual_pages(bytes.size(), threads.mapping().clusters());
  const ExistingArray array(bytes, placement, threads, pages);
  // The program has made its start already, so a mover takes the pages from where they are.
  if (placement.pages.mover) {
    array.release();
  } else {
    array.place();
  }
  return 0;
}

double local_fraction_of_array(std::span<std::byte> bytes) {
  if (bytes.empty()) throw Error("an empty array has no local fraction; check the size");
  return locality_of(bytes, CallerThreads()).fraction();
}

int release_array(std::span<std::byte> bytes) {
  if (!bytes.empty()) let_go_of(bytes);
  return 0;
}

}  // namespace
}  // namespace numagauge

using numagauge::array_at;
using numagauge::fortran_array;
using numagauge::FortranDescriptor;
using numagauge::FortranExtent;
using numagauge::local_fraction_of_array;
using numagauge::place_array;
using numagauge::release_array;
using numagauge::report_errors_of;

extern "C" {

int numagauge_place(void* data, size_t bytes, const char* placement) {
  return report_errors_of([&] { return place_array(array_at(data, bytes), placement); });
}

double numagauge_local_fraction(const void* data, size_t bytes) {
  return report_errors_of([&] { return local_fraction_of_array(array_at(data, bytes)); });
}

int numagauge_release(void* data, size_t bytes) {
  return report_errors_of([&] { return release_array(array_at(data, bytes)); });
}

const char* numagauge_error() { return numagauge::last_error; }

size_t numagauge_fortran_element_size(const FortranDescriptor* array) {
  return array->element_size;
}

int numagauge_fortran_place(const FortranExtent* array, const char* placement) {
  return report_errors_of([&] { return place_array(fortran_array(*array), placement); });
}

double numagauge_fortran_local_fraction(const FortranExtent* array) {
  return report_errors_of([&] { return local_fraction_of_array(fortran_array(*array)); });
}

int numagauge_fortran_release(const FortranExtent* array) {
  return report_errors_of([&] { return release_array(fortran_array(*array)); });
}

}  // extern "C"
