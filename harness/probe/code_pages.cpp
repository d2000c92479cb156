#include "code_pages.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "model/system_files.hpp"

namespace percycle::probe {
namespace {

// Every start pays for its copy in time and memory.
constexpr std::size_t most_code_bytes = std::size_t{64} << 20U;

// A system that forbids writable code keeps the file's pages.
void copy_on_write(std::uintptr_t begin, std::uintptr_t end) {
  const std::size_t page = getpagesize();
  begin -= begin % page;
  void* const code = reinterpret_cast<void*>(begin);
  if (mprotect(code, end - begin, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return;
  for (std::uintptr_t at = begin; at < end; at += page)
    __atomic_fetch_or(reinterpret_cast<volatile char*>(at), 0, __ATOMIC_RELAXED);
  mprotect(code, end - begin, PROT_READ | PROT_EXEC);
}

int copy_code_of(dl_phdr_info* file, std::size_t /*size*/, void* /*data*/) {
  // Both sides of a gate run the same pages of these.
  const std::string_view name = file->dlpi_name;
  if (reports::is_in_system_library_folder(name) || name.starts_with("linux-vdso")) return 0;
  for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
    const std::uintptr_t begin = file->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X) && segment.p_memsz <= most_code_bytes)
      copy_on_write(begin, begin + segment.p_memsz);
  }
  return 0;
}

}  // namespace

void copy_code_pages() { dl_iterate_phdr(copy_code_of, nullptr); }

}  // namespace percycle::probe
