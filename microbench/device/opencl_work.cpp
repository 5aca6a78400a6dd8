// What a device does in `device-interference`.
#include <numa.h>

#include <functional>
#include <future>

#include "microbench/device/device.hpp"
#include "microbench/device/opencl.hpp"
#include "microbench/support/streams.hpp"

namespace numagauge::microbench {
namespace {

constexpr std::uint64_t kFillWord = 0x0f1e2d3c4b5a6978;
constexpr std::uint64_t kSpoiltWord = 1;
constexpr const char* kCopySource =
    "kernel void copy(global const uint4* from, global uint4* to) { to[get_global_id(0)] = "
    "from[get_global_id(0)]; }";
constexpr Bytes kBytesPerWorkItem = 16;

// The kernel cannot see memory that lives on the device, or that its driver owns.
bool is_host_memory(std::span<std::byte> bytes) {
  constexpr std::size_t kSampledPages = 64;
  return !Census(bytes, kSampledPages).count().contains(kNowhere);
}

// Drivers choose the alignment, so a page more is taken, and the buffer starts on a whole one.
std::byte* first_whole_page(void* start) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  return static_cast<std::byte*>(start) + (round_up(address, base_page_size()) - address);
}

// What the four activities share: a queue on the device, and a target of the buffer's size.
class OpenClWork : public DeviceWork {
 public:
  OpenClWork(const cl::Device& device, BufferSpec spec)
      : spec_(std::move(spec)), context_(device), queue_(context_, device) {}

  Bytes run() final {
    return explained([this] {
      const Bytes moved = enqueue();
      queue_.finish();
      return moved;
    });
  }
  void spoil() final {
    explained([this] {
      enqueue_fill(kSpoiltWord);
      queue_.finish();
    });
  }
  std::optional<int> verify() final {
    return explained([this] { return check_target(); });
  }

 protected:
  // Returns the bytes, as `run` counts them.
  virtual Bytes enqueue() = 0;
  virtual void enqueue_fill(std::uint64_t word) = 0;
  virtual std::optional<int> check_target() = 0;

  cl::Kernel copy_kernel() const { return {cl::Program(context_, kCopySource, true), "copy"}; }
  void enqueue_kernel(const cl::Kernel& kernel) const {
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(spec_.size / kBytesPerWorkItem));
  }

  BufferSpec spec_;
  cl::Context context_;
  cl::CommandQueue queue_;
};

// Work whose target is an ordinary buffer, which lies wherever the driver chooses.
class BufferWork : public OpenClWork {
 public:
  BufferWork(const cl::Device& device, const BufferSpec& spec)
      : OpenClWork(device, spec), target_(context_, CL_MEM_READ_WRITE, spec.size) {}

 protected:
  void enqueue_fill(std::uint64_t word) override {
    queue_.enqueueFillBuffer(target_, word, 0, spec_.size);
  }

  void check_result_of(Operation done) {
    std::vector<std::byte> copy(spec_.size);
    queue_.enqueueReadBuffer(target_, CL_TRUE, 0, copy.size(), copy.data());
    check_output(done, {{copy.data()}, spec_.size}, kFillWord);
  }

  cl::Buffer target_;
};

class FillWork : public BufferWork {
 public:
  using BufferWork::BufferWork;

 private:
  Bytes enqueue() override {
    enqueue_fill(kFillWord);
    return spec_.size;
  }

  std::optional<int> check_target() override {
    check_result_of(Operation::write);
    return std::nullopt;
  }
};

class KernelWork : public BufferWork {
 public:
  KernelWork(const cl::Device& device, const Machine& machine, const BufferSpec& spec)
      : BufferWork(device, spec), kernel_(copy_kernel()) {
    const ProbeBuffer host(machine, spec);
    fill_stream(Operation::copy, host.bytes(), 0);
    source_ = cl::Buffer(context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, spec.size,
                         host.bytes().data());
    kernel_.setArg(0, source_);
    kernel_.setArg(1, target_);
  }

 private:
  Bytes enqueue() override {
    enqueue_kernel(kernel_);
    return 2 * spec_.size;
  }

  std::optional<int> check_target() override {
    check_result_of(Operation::copy);
    return std::nullopt;
  }

  cl::Buffer source_;
  cl::Kernel kernel_;
};

// A copy from pinned host memory. Drivers pin only memory that they have allocated themselves, and
// know it again by the mapped pointer.
class PinnedWork : public BufferWork {
 public:
  PinnedWork(const cl::Device& device, const BufferSpec& spec) : BufferWork(device, spec) {
    // Pinned pages cannot be moved later. The thread's memory policy ends with the thread.
    std::async(std::launch::async, [this] { allocate_on_bank(); }).get();
    if (!is_host_memory(host_)) return;
    hold(host_, spec_.nodes);
    try {
      check_pages(host_, spec_.nodes, PageKind::base);
    } catch (const Invalid&) {
      throw Skipped("the driver chooses the node of pinned memory itself ({}); choose that --bank",
                    describe(Census(host_).count()));
    }
  }

 private:
  void allocate_on_bank() {
    if (!placement_refusal()) numa_set_preferred(spec_.nodes.begin()->first);
    const Bytes padded = spec_.size + base_page_size();
    const cl::Buffer source(context_, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, padded);
    void* start = queue_.enqueueMapBuffer(source, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, padded);
    // The C calls do not throw.
    mapping_.reset(start, [queue = queue_, source](void* mapped) {
      clEnqueueUnmapMemObject(queue(), source(), mapped, 0, nullptr, nullptr);
      clFinish(queue());
    });
    host_ = {first_whole_page(start), spec_.size};
    fill_stream(Operation::copy, host_, 0);
  }

  // Each byte crosses from the host to the device once.
  Bytes enqueue() override {
    queue_.enqueueWriteBuffer(target_, CL_FALSE, 0, host_.size(), host_.data());
    return host_.size();
  }

  std::optional<int> check_target() override {
    check_result_of(Operation::copy);
    if (!is_host_memory(host_)) return std::nullopt;
    return check_pages(host_, spec_.nodes, PageKind::base);
  }

  std::shared_ptr<void> mapping_;
  std::span<std::byte> host_;
};

// The copy kernel on shared virtual memory.
class SharedMemoryWork : public OpenClWork {
 public:
  SharedMemoryWork(const cl::Device& device, const BufferSpec& spec)
      : OpenClWork(device, spec), source_(allocate()), target_(allocate()), kernel_(copy_kernel()) {
    kernel_.setArg(0, source_.get());
    kernel_.setArg(1, target_.get());
  }
  ~SharedMemoryWork() override { clFinish(queue_()); }

 private:
  using SharedMemory = std::shared_ptr<std::byte>;

  void with_mapped(const SharedMemory& memory,
                   const std::function<void(std::span<std::byte>)>& use) const {
    queue_.enqueueMapSVM(memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, spec_.size);
    use({memory.get(), spec_.size});
    queue_.enqueueUnmapSVM(memory.get());
  }

  SharedMemory allocate() const {
    void* start = clSVMAlloc(context_(), CL_MEM_READ_WRITE, spec_.size + base_page_size(), 0);
    if (start == nullptr)
      throw Skipped("the device gave no shared virtual memory; end other work on it");
    const std::shared_ptr<void> whole(
        start, [context = context_](void* bytes) { clSVMFree(context(), bytes); });
    SharedMemory memory(whole, first_whole_page(start));
    with_mapped(memory, [this](std::span<std::byte> bytes) {
      fill_stream(Operation::copy, bytes, 0);
      if (is_host_memory(bytes)) hold(bytes, spec_.nodes);
    });
    return memory;
  }

  Bytes enqueue() override {
    enqueue_kernel(kernel_);
    return 2 * spec_.size;
  }

  // Debian 12's bindings have no such call.
  void enqueue_fill(std::uint64_t word) override {
    const cl_int code = clEnqueueSVMMemFill(queue_(), target_.get(), &word, sizeof(word),
                                            spec_.size, 0, nullptr, nullptr);
    if (code != CL_SUCCESS) throw cl::Error(code, "clEnqueueSVMMemFill");
  }

  std::optional<int> check_target() override {
    std::optional<int> node;
    with_mapped(target_, [&](std::span<std::byte> bytes) {
      check_output(Operation::copy, {{bytes.data()}, spec_.size}, 0);
      if (is_host_memory(bytes)) node = check_pages(bytes, spec_.nodes, PageKind::base);
    });
    return node;
  }

  SharedMemory source_;
  SharedMemory target_;
  cl::Kernel kernel_;
};

}  // namespace

std::shared_ptr<DeviceWork> DeviceWork::make(std::size_t device, Activity activity,
                                             const Machine& machine,
                                             const BufferSpec& buffer_spec) {
  const cl::Device& chosen = opencl_devices().at(device);
  auto work = explained([&]() -> std::shared_ptr<DeviceWork> {
    if (activity == Activity::svm) return std::make_shared<SharedMemoryWork>(chosen, buffer_spec);
    if (activity == Activity::pinned) return std::make_shared<PinnedWork>(chosen, buffer_spec);
    if (activity == Activity::fill) return std::make_shared<FillWork>(chosen, buffer_spec);
    return std::make_shared<KernelWork>(chosen, machine, buffer_spec);
  });
  work->run();
  return work;
}

}  // namespace numagauge::microbench
