#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <cstring>
#include <map>

#include "launch/profile/debug_info.hpp"

namespace numagauge::profiling {
namespace {

// The recorded process stands as one thread, whose state is that of the trace being unwound.
constexpr pid_t kOnlyThread = 1;
constexpr std::size_t kStackPointer = 7;  // in DWARF's order
constexpr std::size_t kMostCallers = 32;

const ledger::Trace& trace_of(void* state) { return **static_cast<const ledger::Trace**>(state); }

pid_t next_thread(Dwfl* /*dwfl*/, void* state, void** thread_state) {
  if (*thread_state != nullptr) return 0;
  *thread_state = state;
  return kOnlyThread;
}

bool read_stack(Dwfl* /*dwfl*/, Dwarf_Addr address, Dwarf_Word* word, void* state) {
  const ledger::Trace& trace = trace_of(state);
  const std::size_t size = std::min<std::size_t>(trace.stack_size, trace.stack.size());
  const Address offset = address - trace.registers[kStackPointer];
  if (offset > size || size - offset < sizeof(*word)) return false;
  std::memcpy(word, &trace.stack[offset], sizeof(*word));
  return true;
}

bool set_registers(Dwfl_Thread* thread, void* state) {
  const ledger::Trace& trace = trace_of(state);
  dwfl_thread_state_register_pc(thread, trace.instruction);
  return dwfl_thread_state_registers(thread, 0, trace.registers.size(), trace.registers.data());
}

int add_caller(Dwfl_Frame* frame, void* list) {
  auto& addresses = *static_cast<std::vector<Address>*>(list);
  Dwarf_Addr address = 0;
  if (!dwfl_frame_pc(frame, &address, nullptr)) return DWARF_CB_ABORT;
  addresses.push_back(address);
  return addresses.size() < kMostCallers ? DWARF_CB_OK : DWARF_CB_ABORT;
}

const Dwfl_Callbacks kFileFinders{.find_elf = dwfl_linux_proc_find_elf,
                                  .find_debuginfo = dwfl_standard_find_debuginfo};
const Dwfl_Thread_Callbacks kTraceReaders{
    .next_thread = next_thread, .memory_read = read_stack, .set_initial_registers = set_registers};

// Clang writes no index of addresses, which is all that libdw looks in.
Dwarf_Die* unit_at(Dwfl_Module* module, Address address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) > 0) return unit;
  unit = dwfl_module_nextcu(module, nullptr, &bias);
  while (unit != nullptr && dwarf_haspc(unit, address - bias) <= 0)
    unit = dwfl_module_nextcu(module, unit, &bias);
  return unit;
}

std::string full_path(const char* file, Dwarf_Die* unit) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  if (file[0] == '/' || folder == nullptr) return file;
  return std::string(folder) + "/" + file;
}

Dwarf_Word number_in(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
  return number;
}

// Appends the inlined calls around the address, the innermost first. dwarf_getscopes would miss the
// body of an OpenMP region, whose entry lies within a function that does not hold its code.
bool find_inlined_calls(Dwarf_Die* parent, Address address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die entry;
  for (int status = dwarf_child(parent, &entry); status == 0;
       status = dwarf_siblingof(&entry, &entry)) {
    const bool holds_it = dwarf_haspc(&entry, address) > 0;
    const bool is_inlined_call = dwarf_tag(&entry) == DW_TAG_inlined_subroutine;
    if (is_inlined_call && !holds_it) continue;
    const bool is_found_within = find_inlined_calls(&entry, address, calls);
    if (is_inlined_call) calls.push_back(entry);
    if (holds_it || is_found_within) return true;
  }
  return false;
}

}  // namespace

struct DebugInfo::Session {
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl{dwfl_begin(&kFileFinders), dwfl_end};
  const ledger::Trace* trace = nullptr;
};

bool DebugInfo::is_built_in() { return true; }

DebugInfo::DebugInfo(const std::vector<Module>& modules) : session_(std::make_unique<Session>()) {
  // libdw would otherwise ask servers for each library's lines, and wait where there is no network.
  unsetenv("DEBUGINFOD_URLS");
  Dwfl* const dwfl = session_->dwfl.get();
  for (const Module& module : modules)
    dwfl_report_module(dwfl, module.path.c_str(), module.begin, module.end);
  dwfl_report_end(dwfl, nullptr, nullptr);
  dwfl_attach_state(dwfl, nullptr, kOnlyThread, &kTraceReaders,
                    static_cast<void*>(&session_->trace));
}

DebugInfo::~DebugInfo() = default;

std::string DebugInfo::symbol_at(Address address) const {
  Dwfl_Module* const module = dwfl_addrmodule(session_->dwfl.get(), address);
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  return name != nullptr && offset < symbol.st_size ? name : "";
}

std::vector<SourceLine> DebugInfo::lines_at(Address address) const {
  Dwfl_Module* const module = dwfl_addrmodule(session_->dwfl.get(), address);
  Dwarf_Addr bias = 0;
  Dwarf_Die* const unit = module == nullptr ? nullptr : unit_at(module, address, bias);
  Dwarf_Line* const line = unit == nullptr ? nullptr : dwarf_getsrc_die(unit, address - bias);
  const char* const file = dwarf_linesrc(line, nullptr, nullptr);
  if (file == nullptr) return {};
  std::vector<SourceLine> lines{{full_path(file, unit)}};
  dwarf_lineno(line, &lines.front().line);

  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  std::vector<Dwarf_Die> calls;
  find_inlined_calls(unit, address - bias, calls);
  for (Dwarf_Die& call : calls) {
    const char* const caller =
        dwarf_filesrc(files, number_in(&call, DW_AT_call_file), nullptr, nullptr);
    if (caller != nullptr)
      lines.push_back(
          {full_path(caller, unit), static_cast<int>(number_in(&call, DW_AT_call_line))});
  }
  return lines;
}

std::vector<Address> DebugInfo::callers_in(const ledger::Trace& trace) {
  session_->trace = &trace;
  std::vector<Address> addresses;
  dwfl_getthread_frames(session_->dwfl.get(), kOnlyThread, add_caller, &addresses);
  // The first is the instruction itself.
  if (!addresses.empty()) addresses.erase(addresses.begin());
  return addresses;
}

}  // namespace numagauge::profiling
