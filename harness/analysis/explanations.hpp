// Why rows failed: each cause once.
#pragma once

#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace percycle::harness {

/// Whether the row is over a budget, or allocates more than it did.
bool fails_on_bytes(const reports::Finding& finding);
bool is_slower(const reports::Finding& finding);

/// The same for rows whose bytes rose alike, and which differ only in arguments, configuration or allocator.
/// One profile stands for them all.
std::string family_of(const reports::Finding& finding);

/// The largest gain first.
std::vector<reports::Gain> gains_between(const reports::Profile& before, const reports::Profile& after);

/// `counterparts` has each finding's baseline row, or null.
std::vector<reports::Explanation> explain(const std::vector<reports::Finding>& findings,
                                          const std::vector<const reports::Row*>& counterparts);

}  // namespace percycle::harness
