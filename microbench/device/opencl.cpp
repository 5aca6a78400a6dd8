#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <hwloc.h>
#include <hwloc/opencl.h>

#include <array>

#include "microbench/device/device.hpp"
#include "microbench/support/streams.hpp"

namespace numagauge::microbench {
namespace {

constexpr std::uint64_t kFillWord = 0x0f1e2d3c4b5a6978;
constexpr const char* kCopySource =
    "kernel void copy(global const uint4* from, global uint4* to) { to[get_global_id(0)] = "
    "from[get_global_id(0)]; }";

void check(cl_int code, std::string_view call) {
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
    throw Skipped("the device is out of memory; end other work on it");
  if (code != CL_SUCCESS)
    throw Error("OpenCL's {} failed with error {}; check the driver with clinfo", call, code);
}

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// Calls one of the functions whose last argument takes the error.
template <typename Handle, typename... Parameters, typename... Arguments>
Owned<Handle> create(std::string_view call, cl_int (*release)(Handle),
                     Handle (*make)(Parameters...), Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  Owned<Handle> handle(make(arguments..., &code), release);
  check(code, call);
  return handle;
}

template <typename T>
T property(cl_device_id device, cl_device_info name) {
  T value{};
  clGetDeviceInfo(device, name, sizeof(value), &value, nullptr);
  return value;
}

const std::vector<cl_device_id>& device_ids() {
  static const std::vector<cl_device_id> ids = [] {
    std::vector<cl_device_id> found;
    std::array<cl_platform_id, 16> platforms{};
    cl_uint platform_count = 0;
    // Without any driver the call fails, with -1001.
    if (clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count) != CL_SUCCESS)
      return found;
    for (cl_uint platform = 0; platform < std::min<cl_uint>(platform_count, platforms.size());
         ++platform) {
      std::array<cl_device_id, 64> devices{};
      cl_uint count = 0;
      if (clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, devices.size(), devices.data(),
                         &count) != CL_SUCCESS)
        continue;
      found.insert(found.end(), devices.begin(),
                   devices.begin() + std::min<cl_uint>(count, devices.size()));
    }
    return found;
  }();
  return ids;
}

std::vector<int> cpus_near(cl_device_id device) {
  hwloc_topology_t topology = nullptr;
  std::vector<int> cpus;
  if (hwloc_topology_init(&topology) != 0) return cpus;
  hwloc_bitmap_t set = hwloc_bitmap_alloc();
  if (hwloc_topology_load(topology) == 0 &&
      hwloc_opencl_get_device_cpuset(topology, device, set) == 0) {
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
      cpus.push_back(cpu);
  }
  hwloc_bitmap_free(set);
  hwloc_topology_destroy(topology);
  return cpus;
}

class OpenClWork : public DeviceWork {
 public:
  OpenClWork(cl_device_id device, Activity activity, const Machine& machine, const BufferSpec& site)
      : activity_(activity),
        site_(site),
        host_(machine, site),
        context_(create("clCreateContext", clReleaseContext, clCreateContext, nullptr, 1, &device,
                        nullptr, nullptr)),
        queue_(create("clCreateCommandQueue", clReleaseCommandQueue, clCreateCommandQueue,
                      context_.get(), device, 0)) {
    fill_stream(Operation::copy, host_.bytes(), 0);
    if (activity == Activity::svm) {
      for (Shared& memory : shared_) share(memory);
    } else {
      to_ = buffer(0, nullptr);
    }
    if (activity == Activity::kernel) from_ = buffer(CL_MEM_COPY_HOST_PTR, host_.bytes().data());
    if (activity == Activity::pinned) {
      // A driver pins the memory behind such a buffer, and knows it again by the mapped pointer.
      from_ = buffer(CL_MEM_USE_HOST_PTR, host_.bytes().data());
      cl_int code = CL_SUCCESS;
      pinned_ = clEnqueueMapBuffer(queue(), from_.get(), CL_TRUE, CL_MAP_READ, 0, site_.size, 0,
                                   nullptr, nullptr, &code);
      check(code, "clEnqueueMapBuffer");
    }
    if (activity == Activity::kernel || activity == Activity::svm) build_kernel(device);
  }
  ~OpenClWork() override {
    if (pinned_ != nullptr)
      clEnqueueUnmapMemObject(queue(), from_.get(), pinned_, 0, nullptr, nullptr);
    clFinish(queue());
  }

  Bytes run() override {
    const std::size_t items = site_.size / 16;
    if (kernel_)
      check(clEnqueueNDRangeKernel(queue(), kernel_.get(), 1, nullptr, &items, nullptr, 0, nullptr,
                                   nullptr),
            "clEnqueueNDRangeKernel");
    if (pinned_ != nullptr)
      check(clEnqueueWriteBuffer(queue(), to_.get(), CL_FALSE, 0, site_.size, pinned_, 0, nullptr,
                                 nullptr),
            "clEnqueueWriteBuffer");
    if (activity_ == Activity::fill) fill(kFillWord);
    check(clFinish(queue()), "clFinish");
    return activity_ == Activity::fill ? site_.size : 2 * site_.size;
  }

  void spoil() override {
    fill(1);
    check(clFinish(queue()), "clFinish");
  }

  std::optional<int> verify() override {
    std::optional<int> node;
    const auto check_data = [&](std::byte* data) {
      check_output(activity_ == Activity::fill ? Operation::write : Operation::copy,
                   {{data}, site_.size}, kFillWord);
    };
    if (activity_ == Activity::svm) {
      with_mapped(shared_[1], [&](std::span<std::byte> bytes) {
        check_data(bytes.data());
        // The kernel cannot see memory that lives on the device, or that its driver owns.
        if (!Census(bytes, 64).count().contains(kNowhere))
          node = check_pages(bytes, site_.nodes, PageKind::base);
      });
      return node;
    }
    std::vector<std::byte> copy(site_.size);
    check(clEnqueueReadBuffer(queue(), to_.get(), CL_TRUE, 0, copy.size(), copy.data(), 0, nullptr,
                              nullptr),
          "clEnqueueReadBuffer");
    check_data(copy.data());
    return activity_ == Activity::pinned ? std::optional(host_.check()) : node;
  }

 private:
  using Shared = std::shared_ptr<std::byte>;

  cl_command_queue queue() const { return queue_.get(); }
  Owned<cl_mem> buffer(cl_mem_flags flags, void* host) const {
    return create("clCreateBuffer", clReleaseMemObject, clCreateBuffer, context_.get(),
                  flags | CL_MEM_READ_WRITE, site_.size, host);
  }

  void with_mapped(const Shared& memory,
                   const std::function<void(std::span<std::byte>)>& use) const {
    check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, memory.get(), site_.size, 0,
                          nullptr, nullptr),
          "clEnqueueSVMMap");
    use({memory.get(), site_.size});
    check(clEnqueueSVMUnmap(queue(), memory.get(), 0, nullptr, nullptr), "clEnqueueSVMUnmap");
  }

  // Drivers choose the alignment, so a page more is taken, and the buffer starts on a whole one.
  void share(Shared& memory) const {
    const Bytes page = base_page_size();
    void* start = clSVMAlloc(context_.get(), CL_MEM_READ_WRITE, site_.size + page, 0);
    if (start == nullptr)
      throw Skipped("the device gave no shared virtual memory; end other work on it");
    const Shared whole(static_cast<std::byte*>(start),
                       [context = context_.get()](std::byte* bytes) { clSVMFree(context, bytes); });
    memory = {whole, whole.get() + (page - reinterpret_cast<std::uintptr_t>(start) % page) % page};
    with_mapped(memory, [&](std::span<std::byte> bytes) {
      fill_stream(Operation::copy, bytes, 0);
      if (!Census(bytes, 64).count().contains(kNowhere)) hold(bytes, site_.nodes);
    });
  }

  void fill(std::uint64_t word) const {
    check(activity_ == Activity::svm
              ? clEnqueueSVMMemFill(queue(), shared_[1].get(), &word, sizeof(word), site_.size, 0,
                                    nullptr, nullptr)
              : clEnqueueFillBuffer(queue(), to_.get(), &word, sizeof(word), 0, site_.size, 0,
                                    nullptr, nullptr),
          "fill");
  }

  void build_kernel(cl_device_id device) {
    const char* source = kCopySource;
    const auto program = create("clCreateProgramWithSource", clReleaseProgram,
                                clCreateProgramWithSource, context_.get(), 1, &source, nullptr);
    check(clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr), "clBuildProgram");
    kernel_ = create("clCreateKernel", clReleaseKernel, clCreateKernel, program.get(), "copy");
    for (cl_uint index = 0; index < 2; ++index) {
      cl_mem memory = (index == 0 ? from_ : to_).get();
      check(activity_ == Activity::svm
                ? clSetKernelArgSVMPointer(kernel_.get(), index, shared_[index].get())
                : clSetKernelArg(kernel_.get(), index, sizeof(cl_mem),
                                 static_cast<const void*>(&memory)),
            "clSetKernelArg");
    }
  }

  Activity activity_;
  BufferSpec site_;
  ProbeBuffer host_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  Owned<cl_mem> from_{nullptr, clReleaseMemObject};
  Owned<cl_mem> to_{nullptr, clReleaseMemObject};
  std::array<Shared, 2> shared_;
  void* pinned_ = nullptr;
  Owned<cl_kernel> kernel_{nullptr, clReleaseKernel};
};

}  // namespace

const std::vector<DeviceInfo>& list_devices() {
  static const std::vector<DeviceInfo> all = [] {
    std::vector<DeviceInfo> devices;
    for (cl_device_id id : device_ids()) {
      devices.push_back({property<std::array<char, 256>>(id, CL_DEVICE_NAME).data(),
                         (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
                         property<cl_device_svm_capabilities>(id, CL_DEVICE_SVM_CAPABILITIES) != 0,
                         property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE), cpus_near(id)});
    }
    return devices;
  }();
  return all;
}

std::string device_remedy() {
  return "OpenCL finds no device; install the device's OpenCL driver, and check it with clinfo";
}

std::shared_ptr<DeviceWork> DeviceWork::make(std::size_t device, Activity activity,
                                             const Machine& machine, const BufferSpec& site) {
  auto work = std::make_shared<OpenClWork>(device_ids().at(device), activity, machine, site);
  work->run();
  return work;
}

}  // namespace numagauge::microbench
