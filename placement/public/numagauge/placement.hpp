// numagauge's placements for your own program:
//
//   find_package(numagauge REQUIRED)
//   target_link_libraries(app PRIVATE numagauge::placement)
//
// Errors are thrown as std::runtime_error, with the cause and the remedy.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

namespace numagauge {

// A contiguous array whose pages follow a placement. It must not outlive its Placer.
template <typename T>
class PlacedArray;

// Pinned threads and a placement. The thread that creates it must be the only one to call it. It is
// one of those threads during each call, and has its own affinity mask back in between.
class Placer {
 public:
  // `placement` and `layout` are as on numagauge's command line; 0 threads is one for each core.
  explicit Placer(const std::string& placement, const std::string& layout = "auto",
                  int threads = 0);
  Placer(const Placer&) = delete;
  Placer& operator=(const Placer&) = delete;
  ~Placer();

  // Element i starts as value_of(i), which many threads may call at once. `replicate` copies an
  // array of const T to every node. Under next-touch, system calls fail with EFAULT on elements
  // that no thread has touched yet. It throws if the pages are not where the placement puts them.
  template <typename T, typename ValueOf>
  PlacedArray<T> allocate(std::size_t count, const ValueOf& value_of);

  class Storage;

 private:
  template <typename T>
  friend class PlacedArray;
  struct State;
  using Visitor = std::function<void(void* data, std::size_t begin, std::size_t end)>;

  std::shared_ptr<Storage> allocate_bytes(std::size_t count, std::size_t element_size,
                                          bool read_only, const Visitor& initialise);
  static void* data_of(const Storage& storage);
  static void visit(Storage& storage, const Visitor& body);
  static double local_fraction_of(Storage& storage);

  std::unique_ptr<State> state_;
};

template <typename T>
class PlacedArray {
 public:
  T* data() const { return static_cast<T*>(Placer::data_of(*storage_)); }
  std::size_t size() const { return size_; }

  // Calls body(data, begin, end) on the threads, by the placement's schedule, until every element
  // has been in one range. `data` is the whole array, in the copy that is nearest to the thread.
  template <typename Body>
  void for_each(const Body& body) {
    Placer::visit(*storage_, [&](void* all, std::size_t begin, std::size_t end) {
      body(static_cast<T*>(all), begin, end);
    });
  }
  // Asks the kernel what share of the last for_each's elements lay on the node that worked on them.
  double local_fraction() { return Placer::local_fraction_of(*storage_); }

 private:
  friend class Placer;
  PlacedArray(std::shared_ptr<Placer::Storage> storage, std::size_t size)
      : storage_(std::move(storage)), size_(size) {}

  std::shared_ptr<Placer::Storage> storage_;
  std::size_t size_;
};

template <typename T, typename ValueOf>
PlacedArray<T> Placer::allocate(std::size_t count, const ValueOf& value_of) {
  static_assert(std::is_trivially_copyable_v<T>,
                "elements are never destroyed, and may be copied as bytes");
  const auto initialise = [&](void* first, std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index)
      new (static_cast<std::remove_const_t<T>*>(first) + (index - begin)) T(value_of(index));
  };
  return {allocate_bytes(count, sizeof(T), std::is_const_v<T>, initialise), count};
}

}  // namespace numagauge
