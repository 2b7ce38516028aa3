// What the files of Kokkos's peer share.
#pragma once
#include <Kokkos_Core.hpp>
#include <cmath>
#include <string>

#include "timing.hpp"

using Index = std::int64_t;
using Range = Kokkos::RangePolicy<>;

constexpr bool ON_GPU =
    !Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible;

template <class Work>
double fenced(Work work) {
  return median_micros([&] {
    work();
    Kokkos::fence();
  });
}

inline bool is_near(double value, double expected, double tolerance) {
  return std::abs(value - expected) <= tolerance * std::abs(expected);
}

double cg();
double md();
double hash_insert();
double hash_find();
double scatter_add(Index cells);
double random_numbers(bool is_normal);
void time_wide(const std::string& id);
