// Where our copies and builds of other people's projects are kept.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "process/system.hpp"

namespace percycle::harness {

/// A folder for one revision's sources and builds. No other run uses or removes it while this exists.
/// All slots' paths have one length, because programs keep them in strings, whose bytes we count.
class Slot {
 public:
  /// The slot that holds `revision` of `project`. If there is none, it takes over one of the project's older
  /// revisions, whose objects are mostly still good.
  static std::unique_ptr<Slot> take(const std::string& project, const std::string& revision);
  Slot(const Slot&) = delete;
  ~Slot();

  const fs::path& path() const { return path_; }

  /// Call after building. Removes the slots that were used longest ago, until the cache is within its limit.
  void make_room() const;

  /// The name of the revision that is no commit.
  static constexpr const char* working_tree = "working-tree";

 private:
  Slot(fs::path path, int lock) : path_(std::move(path)), lock_(lock) {}
  static std::unique_ptr<Slot> try_lock(const fs::path& path);

  fs::path path_;
  int lock_;
};

/// A one-line file in a slot. One that is missing reads as empty.
std::string read_note(const fs::path& file);

}  // namespace percycle::harness
