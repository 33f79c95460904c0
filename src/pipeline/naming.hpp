#pragma once

#include "base/error.hpp"
#include "base/subject.hpp"
#include "pipeline/plan.hpp"

namespace fl {

/// An error names its branch where there are others that it could be about.
inline Error attributed(const BranchPlan& branch, const Error& error) {
  return branch.has_siblings ? Error(error.fault(), about(branch.name, error.what())) : error;
}

/// Runs a step of one branch, so that its messages and errors name the branch.
template <class Step>
decltype(auto) on_behalf_of(const BranchPlan& branch, Step step) {
  const Subject subject(branch.name);
  try {
    return step();
  } catch (const Error& error) {
    if (!branch.has_siblings) throw;
    throw attributed(branch, error);
  }
}

}  // namespace fl
