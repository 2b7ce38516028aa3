// A kernel's `println!` leaves its arguments in host memory, where the host formats them later.
#pragma once
#include "fault.hpp"

namespace sokko {

// As in src/space/printout.rs.
constexpr u64 PRINTOUT_WORDS = 1 << 20;

// An entry is a word that names the statement, and then WORDS words of arguments.
template <u64 WORDS, class T>
SOKKO_FUNCTION Unit print(Context& context, u32 check, T values) {
  const Control& control = context.control;
  const u64 start = atomicAdd(&control.counters->printed_words, 1 + WORDS);
  if (start == 0) control.fault->has_printed = 1;
  if (start + 1 + WORDS > PRINTOUT_WORDS) {
    if (start <= PRINTOUT_WORDS) control.fault->has_overflowed = 1;
    return {};
  }
  u64* const entry = reinterpret_cast<u64*>(control.fault->printout) + start;
  const auto words = bit_cast<Array<u64, WORDS>>(values);
  entry[0] = control.kernel << 32 | (check + 1);
  for (u64 word = 0; word != WORDS; ++word) entry[1 + word] = words[word];
  return {};
}

}  // namespace sokko
