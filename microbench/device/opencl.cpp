// The device's side of `device-interference`, through OpenCL's C++ bindings.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 200
// Debian 12's bindings do not compile with a minimum of 1.2, which is all that we need.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#include <CL/opencl.hpp>
// hwloc's helper needs OpenCL's version to be chosen first.
#include <hwloc.h>
#include <hwloc/opencl.h>

#include <functional>

#include "microbench/device/device.hpp"
#include "microbench/support/streams.hpp"

namespace numagauge::microbench {
namespace {

constexpr std::uint64_t kFillWord = 0x0f1e2d3c4b5a6978;
constexpr std::uint64_t kSpoiltWord = 1;
constexpr const char* kCopySource =
    "kernel void copy(global const uint4* from, global uint4* to) { to[get_global_id(0)] = "
    "from[get_global_id(0)]; }";
constexpr Bytes kBytesPerWorkItem = 16;

// Turns OpenCL's exceptions into ours, with a remedy.
auto explained(const auto& calls) {
  try {
    return calls();
  } catch (const cl::Error& error) {
    if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY)
      throw Skipped("the device is out of memory; end other work on it");
    throw Error("OpenCL's {} failed with error {}; check the driver with clinfo", error.what(),
                error.err());
  }
}

// Asking fails where there is no driver at all, and on a platform without devices.
std::vector<cl::Device> find_devices() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return {};
  }
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      all.insert(all.end(), devices.begin(), devices.end());
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): the other platforms still count
    }
  }
  return all;
}

// The list is never destroyed, since a driver may be unloaded before static objects are.
const std::vector<cl::Device>& opencl_devices() {
  static const auto* const devices = new std::vector(find_devices());
  return *devices;
}

// A device of OpenCL 1.2 does not know the question.
bool has_svm(const cl::Device& device) {
  try {
    return device.getInfo<CL_DEVICE_SVM_CAPABILITIES>() != 0;
  } catch (const cl::Error&) {
    return false;
  }
}

std::vector<int> cpus_near(const cl::Device& device) {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) return {};
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topology(
      handle, hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> set(hwloc_bitmap_alloc(),
                                                                          hwloc_bitmap_free);
  if (hwloc_topology_load(handle) != 0) return {};
  if (hwloc_opencl_get_device_cpuset(handle, device(), set.get()) != 0) return {};
  std::vector<int> cpus;
  for (int cpu = hwloc_bitmap_first(set.get()); cpu >= 0; cpu = hwloc_bitmap_next(set.get(), cpu))
    cpus.push_back(cpu);
  return cpus;
}

// The kernel cannot see memory that lives on the device, or that its driver owns.
bool is_host_memory(std::span<std::byte> bytes) {
  constexpr std::size_t kSampledPages = 64;
  return !Census(bytes, kSampledPages).count().contains(kNowhere);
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
  // Returns the bytes that the work reads and writes.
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

// Work on ordinary OpenCL buffers: a copy kernel, a copy from pinned host memory, or a fill.
class BufferWork : public OpenClWork {
 public:
  BufferWork(const cl::Device& device, Activity activity, const Machine& machine,
             const BufferSpec& spec)
      : OpenClWork(device, spec),
        activity_(activity),
        host_(machine, spec),
        target_(context_, CL_MEM_READ_WRITE, spec.size) {
    std::byte* const host_data = host_.bytes().data();
    fill_stream(Operation::copy, host_.bytes(), 0);
    if (activity == Activity::kernel) {
      source_ =
          cl::Buffer(context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, spec.size, host_data);
      kernel_ = copy_kernel();
      kernel_.setArg(0, source_);
      kernel_.setArg(1, target_);
    }
    if (activity == Activity::pinned) {
      // A driver pins the memory behind such a buffer, and knows it again by the mapped pointer.
      source_ = cl::Buffer(context_, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, spec.size, host_data);
      pinned_ = queue_.enqueueMapBuffer(source_, CL_TRUE, CL_MAP_READ, 0, spec.size);
    }
  }
  // The C calls do not throw.
  ~BufferWork() override {
    if (pinned_ != nullptr)
      clEnqueueUnmapMemObject(queue_(), source_(), pinned_, 0, nullptr, nullptr);
    clFinish(queue_());
  }

 private:
  Bytes enqueue() override {
    if (activity_ == Activity::fill) {
      enqueue_fill(kFillWord);
      return spec_.size;
    }
    if (activity_ == Activity::pinned) {
      queue_.enqueueWriteBuffer(target_, CL_FALSE, 0, spec_.size, pinned_);
    } else {
      enqueue_kernel(kernel_);
    }
    return 2 * spec_.size;
  }

  void enqueue_fill(std::uint64_t word) override {
    queue_.enqueueFillBuffer(target_, word, 0, spec_.size);
  }

  std::optional<int> check_target() override {
    std::vector<std::byte> copy(spec_.size);
    queue_.enqueueReadBuffer(target_, CL_TRUE, 0, copy.size(), copy.data());
    const Operation done = activity_ == Activity::fill ? Operation::write : Operation::copy;
    check_output(done, {{copy.data()}, spec_.size}, kFillWord);
    if (activity_ != Activity::pinned) return std::nullopt;
    return host_.check();
  }

  Activity activity_;
  ProbeBuffer host_;
  cl::Buffer source_;
  cl::Buffer target_;
  cl::Kernel kernel_;
  void* pinned_ = nullptr;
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

  // Drivers choose the alignment, so a page more is taken, and the buffer starts on a whole one.
  SharedMemory allocate() const {
    const Bytes page = base_page_size();
    void* start = clSVMAlloc(context_(), CL_MEM_READ_WRITE, spec_.size + page, 0);
    if (start == nullptr)
      throw Skipped("the device gave no shared virtual memory; end other work on it");
    const std::shared_ptr<void> whole(
        start, [context = context_](void* bytes) { clSVMFree(context(), bytes); });
    const std::uintptr_t aligned = round_up(reinterpret_cast<std::uintptr_t>(start), page);
    SharedMemory memory(whole, reinterpret_cast<std::byte*>(aligned));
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

std::vector<DeviceInfo> describe_devices() {
  std::vector<DeviceInfo> infos;
  for (const cl::Device& device : opencl_devices()) {
    infos.push_back({.name = device.getInfo<CL_DEVICE_NAME>(),
                     .is_cpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0,
                     .has_svm = has_svm(device),
                     .largest_buffer = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
                     .near_cpus = cpus_near(device)});
  }
  return infos;
}

}  // namespace

const std::vector<DeviceInfo>& list_devices() {
  static const std::vector<DeviceInfo> all = explained(describe_devices);
  return all;
}

std::string device_remedy() {
  return "OpenCL finds no device; install the device's OpenCL driver, and check it with clinfo";
}

std::shared_ptr<DeviceWork> DeviceWork::make(std::size_t device, Activity activity,
                                             const Machine& machine,
                                             const BufferSpec& buffer_spec) {
  const cl::Device& chosen = opencl_devices().at(device);
  auto work = explained([&]() -> std::shared_ptr<DeviceWork> {
    if (activity == Activity::svm) return std::make_shared<SharedMemoryWork>(chosen, buffer_spec);
    return std::make_shared<BufferWork>(chosen, activity, machine, buffer_spec);
  });
  work->run();
  return work;
}

}  // namespace numagauge::microbench
