#include "suite/elf_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "model/results.hpp"

namespace percycle::harness {

template <class Record>
Record ElfFile::record_at(std::uint64_t offset) const {
  Record record{};
  slice(offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

ElfFile::ElfFile(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    throw reports::InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  struct stat status{};
  fstat(descriptor, &status);
  void* memory = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (memory != MAP_FAILED)
    bytes_ = {static_cast<const char*>(memory), static_cast<std::size_t>(status.st_size)};
  if (is_elf()) header_ = record_at<Elf64_Ehdr>(0);
}

ElfFile::~ElfFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

bool ElfFile::is_whole() const {
  return !slice(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr)).empty();
}

bool ElfFile::contains(std::string_view text) const {
  for (const char* name : {".rodata", ".dynstr"}) {
    const std::string_view strings = section(name);
    if (!strings.empty() && memmem(strings.data(), strings.size(), text.data(), text.size()) != nullptr)
      return true;
  }
  return false;
}

bool ElfFile::has_symbol(std::string_view symbol, bool defined) const {
  const std::string_view names = section(".dynstr");
  for (std::string_view table = section(".dynsym"); table.size() >= sizeof(Elf64_Sym);
       table.remove_prefix(sizeof(Elf64_Sym))) {
    const auto entry = record_at<Elf64_Sym>(table.data() - bytes_.data());
    const std::string_view name = names.substr(std::min<std::size_t>(entry.st_name, names.size()));
    if ((entry.st_shndx != SHN_UNDEF) == defined && name.substr(0, name.find('\0')) == symbol) return true;
  }
  return false;
}

std::string_view ElfFile::section(std::string_view name) const {
  const Elf64_Shdr names = section_header(header_.e_shstrndx);
  for (std::size_t i = 0; i < header_.e_shnum; ++i) {
    const Elf64_Shdr candidate = section_header(i);
    const std::string_view its_name = slice(names.sh_offset + candidate.sh_name, name.size() + 1);
    if (its_name.starts_with(name) && its_name.back() == '\0')
      return slice(candidate.sh_offset, candidate.sh_size);
  }
  return {};
}

std::vector<std::pair<std::uint64_t, std::string_view>> ElfFile::loaded_sections() const {
  std::vector<std::pair<std::uint64_t, std::string_view>> sections;
  for (std::size_t i = 0; i < header_.e_shnum; ++i) {
    const Elf64_Shdr header = section_header(i);
    if ((header.sh_flags & SHF_ALLOC) == 0 || header.sh_type == SHT_NOTE) continue;
    // Its end, which tells the size of one that is all zeros.
    sections.emplace_back(header.sh_addr + header.sh_size,
                          header.sh_type == SHT_NOBITS ? "" : slice(header.sh_offset, header.sh_size));
  }
  return sections;
}

std::string_view ElfFile::slice(std::uint64_t offset, std::uint64_t size) const {
  return offset <= bytes_.size() && size <= bytes_.size() - offset ? bytes_.substr(offset, size) : "";
}

Elf64_Shdr ElfFile::section_header(std::size_t index) const {
  return record_at<Elf64_Shdr>(header_.e_shoff + index * sizeof(Elf64_Shdr));
}

}  // namespace percycle::harness
