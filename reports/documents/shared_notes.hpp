#pragma once

#include <map>
#include <string>
#include <vector>

#include "documents/document.hpp"

namespace percycle::reports {

/// "a", "a and b", "a, b, c and 4 more"
std::string first_few(const std::vector<std::string>& names);

/// A note that many rows share stands once, also if its figures differ from row to row.
class SharedNotes {
 public:
  void add(std::string row, const std::string& note);
  void append_to(std::vector<Cell>& notes, Tone tone, const char* after_names = ": ") const;

 private:
  struct Kind {
    std::vector<std::string> rows;
    std::vector<std::string> notes;
  };
  std::map<std::string, std::size_t> places_;  // by a note's words
  std::vector<Kind> kinds_;
};

}  // namespace percycle::reports
