// One comparison in words.
#pragma once

#include <string>
#include <string_view>

#include "model/verdict.hpp"

namespace percycle::reports {

std::string_view name_of(Outcome outcome);

struct ComparisonText {
  std::string measure;
  std::string before = {};
  std::string after = {};
  std::string remark = {};
};

ComparisonText text_of(const Comparison& comparison, const Finding& finding);

}  // namespace percycle::reports
