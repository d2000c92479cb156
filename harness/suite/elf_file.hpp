#pragma once

#include <elf.h>

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

namespace percycle::harness {

/// A read-only view of a 64-bit ELF file. Whatever lies outside a damaged file reads as empty.
class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& file);
  ElfFile(const ElfFile&) = delete;
  ~ElfFile();

  bool is_elf() const { return bytes_.starts_with(ELFMAG); }
  /// The loader would crash on a file that ends before its last table.
  bool is_whole() const;
  /// Whether it names a dynamic loader, as a program does and a library does not.
  bool has_interpreter() const { return !section(".interp").empty(); }
  bool contains(std::string_view text) const;
  /// Whether it exports a function of that name.
  bool defines(std::string_view symbol) const { return has_symbol(symbol, true); }
  bool imports(std::string_view symbol) const { return has_symbol(symbol, false); }
  std::string_view section(std::string_view name) const;

  /// The address and the content of all that is loaded to run: not debug information, nor the build id.
  std::vector<std::pair<std::uint64_t, std::string_view>> loaded_sections() const;

 private:
  bool has_symbol(std::string_view symbol, bool defined) const;
  std::string_view slice(std::uint64_t offset, std::uint64_t size) const;
  template <class Record>
  Record record_at(std::uint64_t offset) const;
  Elf64_Shdr section_header(std::size_t index) const;

  std::string_view bytes_;
  Elf64_Ehdr header_{};
};

}  // namespace percycle::harness
