#include "run/heaptrack_records.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "symbols/frames.hpp"

namespace percycle::harness {
namespace {

using reports::Frame;
using reports::Stack;

// One record a line, numbers in hexadecimal. Addresses and traces count from 1, allocation kinds
// from 0.
//   i ADDRESS ...                                     a code address, inside its call instruction
//   t ADDRESS PARENT                                  a trace
//   a SIZE TRACE                                      a kind of allocation
//   + KIND                                            an allocation
class Records {
 public:
  explicit Records(Symbols& symbols) : symbols_(symbols) {}

  void read(const std::string& line) {
    if (line.starts_with("+ ")) {
      ++kinds_.at(std::stoull(line.substr(2), nullptr, 16)).count;
    } else if (line.starts_with("i ")) {
      addresses_.push_back(&symbols_.at(numbers_in(line).at(0)).code);
    } else if (line.starts_with("t ")) {
      const auto numbers = numbers_in(line);
      traces_.push_back({numbers.at(0), numbers.at(1)});
    } else if (line.starts_with("a ")) {
      const auto numbers = numbers_in(line);
      kinds_.push_back({numbers.at(0), numbers.at(1)});
    }
  }

  std::vector<Stack> stacks() const {
    std::map<std::uint64_t, Stack> by_trace;
    for (const Kind& kind : kinds_) {
      by_trace[kind.trace].allocations += kind.count;
      by_trace[kind.trace].bytes += kind.count * kind.size;
    }
    std::map<std::vector<Frame>, Stack> by_frames;
    for (const auto& [trace, sum] : by_trace) {
      Stack& stack = by_frames[frames_in(trace)];
      stack.allocations += sum.allocations;
      stack.bytes += sum.bytes;
    }
    return heaviest_first(by_frames);
  }

 private:
  struct Trace {
    std::uint64_t address = 0;
    std::uint64_t parent = 0;
  };
  struct Kind {
    std::uint64_t size;
    std::uint64_t trace;
    std::uint64_t count = 0;
  };

  static std::vector<std::uint64_t> numbers_in(const std::string& line) {
    std::vector<std::uint64_t> numbers;
    std::istringstream stream(line.substr(2));
    for (std::uint64_t number = 0; stream >> std::hex >> number;) numbers.push_back(number);
    return numbers;
  }

  std::vector<Frame> frames_in(std::uint64_t trace) const {
    std::vector<const Code*> stack;
    for (; trace != 0; trace = traces_.at(trace).parent)
      stack.push_back(addresses_.at(traces_.at(trace).address));
    return frames_of(stack);
  }

  Symbols& symbols_;
  std::vector<const Code*> addresses_{&symbols_.at(0).code};
  std::vector<Trace> traces_{1};
  std::vector<Kind> kinds_;
};

}  // namespace

std::vector<Stack> stacks_in(const std::string& records, Symbols& symbols) {
  Records parsed(symbols);
  std::istringstream lines(records);
  for (std::string line; std::getline(lines, line);) parsed.read(line);
  return parsed.stacks();
}

}  // namespace percycle::harness
