#include "symbols/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdio>
#include <cstdlib>
#include <span>

namespace percycle::harness {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype([](T* block) { std::free(block); })>;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::string demangled(const char* name) {
  // Without its version, or a suffix such as .cold or .isra.0, which changes from build to build.
  std::string plain = text_of(name).substr(0, text_of(name).find_first_of(".@"));
  // g++ 12 names a coroutine's body by a type that ends in the coroutine's own name and ".Frame".
  for (std::size_t at = 0; plain.starts_with("_Z") && at != std::string::npos;
       at = plain.find("_Z", at + 1)) {
    const Malloced<char> readable(abi::__cxa_demangle(plain.c_str() + at, nullptr, nullptr, nullptr));
    if (readable) return readable.get();
  }
  return plain;
}

std::string name_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* mangled = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return mangled != nullptr ? demangled(mangled) : text_of(dwarf_diename(&function));
}

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// One by one, since clang writes no index of their addresses.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr) return unit;
  while ((unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr &&
         dwarf_haspc(unit, address - bias) <= 0) {
  }
  return unit;
}

// The inlined calls that hold the address, from the outermost in.
void find_inlined(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& found) {
  Dwarf_Die child;
  for (int none = dwarf_child(&parent, &child); none == 0; none = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool holds = dwarf_haspc(&child, address) > 0;
    if (holds && tag == DW_TAG_inlined_subroutine) found.push_back(child);
    // A lambda's code is described inside the function that defines it, which does not hold its addresses.
    const bool may_define = tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
                            tag == DW_TAG_class_type || tag == DW_TAG_subprogram ||
                            tag == DW_TAG_lexical_block;
    if (holds || (may_define && found.empty())) find_inlined(child, address, found);
    if (holds || (!found.empty() && dwarf_haspc(&parent, address) <= 0)) return;
  }
}

std::vector<SourceLine> lines_at(Dwfl_Module* module, Dwarf_Addr address, const std::string& function) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = unit_at(module, address, bias);
  if (unit == nullptr) return {{function}};
  Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias);
  int number = 0;
  dwarf_lineno(line, &number);
  std::vector<SourceLine> lines{
      {function, text_of(dwarf_linesrc(line, nullptr, nullptr)), static_cast<std::uint64_t>(number)}};

  std::vector<Dwarf_Die> calls;
  find_inlined(*unit, address - bias, calls);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    lines.back().function = name_of(*call);
    lines.push_back({function,
                     text_of(dwarf_filesrc(files, number_in(*call, DW_AT_call_file), nullptr, nullptr)),
                     number_in(*call, DW_AT_call_line)});
  }
  return lines;
}

// Only what is on this machine: dwfl_standard_find_debuginfo would ask the network too.
constexpr Dwfl_Callbacks callbacks{dwfl_linux_proc_find_elf, dwfl_build_id_find_debuginfo, nullptr, nullptr};

}  // namespace

Symbols::Symbols(pid_t process, const std::filesystem::path& binary)
    : modules_(dwfl_begin(&callbacks), dwfl_end), frames_(binary) {
  dwfl_linux_proc_report(modules_.get(), process);
  dwfl_report_end(modules_.get(), nullptr, nullptr);
}

Symbols::Symbols(const std::filesystem::path& maps, const std::filesystem::path& binary)
    : modules_(dwfl_begin(&callbacks), dwfl_end), frames_(binary) {
  if (std::FILE* const stream = std::fopen(maps.c_str(), "re")) {
    dwfl_linux_proc_maps_report(modules_.get(), stream);
    std::fclose(stream);
  }
  dwfl_report_end(modules_.get(), nullptr, nullptr);
}

const Symbols::Place& Symbols::at(std::uint64_t address) {
  const auto [place, is_new] = known_.try_emplace(address);
  if (!is_new) return place->second;
  Dwfl_Module* module = dwfl_addrmodule(modules_.get(), address);
  if (module == nullptr) return place->second = {frames_.code_in("", {{}})};

  GElf_Off offset = 0;
  GElf_Sym symbol{};
  Dwarf_Addr bias = 0;
  dwfl_module_getelf(module, &bias);
  const std::string function =
      demangled(dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr));
  const char* file = dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return place->second = {frames_.code_in(text_of(file), lines_at(module, address, function)), address - bias,
                          function.empty() ? std::nullopt : std::optional(address - bias - offset)};
}

}  // namespace percycle::harness
