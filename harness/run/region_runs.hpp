// A program with regions runs to its end, and that one run is a launch for each of its labels.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>

#include "run/launcher.hpp"
#include "run/region_reader.hpp"
#include "run/worker.hpp"
#include "suite/catalog.hpp"

namespace percycle::harness {

class RegionRuns {
 public:
  explicit RegionRuns(const Workplace& workplace) : workplace_(workplace) {}

  /// Runs the program anew, with the counter. That run is also its first count. If it fails before any
  /// region, this throws ScenarioEnded.
  std::vector<reports::Scenario> list(const Binary& binary, const Allocator& allocator);

  /// The program runs only for the first label that asks for this order's host and instrument.
  std::unique_ptr<reports::Runner> launch(const Target& target, const Order& order);

 private:
  struct Key {
    fs::path file;
    std::string library_path;
    const allocators::Backend* backend;
    reports::Instrument instrument;
    int host;
    bool later;
    auto operator<=>(const Key&) const = default;
  };

  std::shared_ptr<const RegionRun> run(const Binary& binary, const Allocator& allocator, const Order& order);

  const Workplace& workplace_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<const RegionRun>> runs_;
};

}  // namespace percycle::harness
