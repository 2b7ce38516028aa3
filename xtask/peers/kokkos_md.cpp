// The Lennard-Jones melt in Kokkos, with the kernels of examples/md.
#include <Kokkos_Sort.hpp>

#include "kokkos_rows.hpp"

namespace melt {

constexpr int CELLS = ON_GPU ? 64 : 20, ATOMS = 4 * CELLS * CELLS * CELLS, STEPS_OF_A_LIST = 20;
constexpr double DENSITY = 0.8442, TEMPERATURE = 1.44, CUTOFF = 2.5, REACH = 2.8, TIME_STEP = 0.005;

// As miniMD has them: an atom's coordinates lie together, since they are gathered.
using Positions = Kokkos::View<double* [3], Kokkos::LayoutRight>;
using Gathered = Kokkos::View<const double* [3], Kokkos::LayoutRight,
                              Kokkos::MemoryTraits<Kokkos::RandomAccess>>;
using Vectors = Kokkos::View<double* [3]>;

struct Cube {
  double side;
  int bins;

  KOKKOS_FUNCTION double between(const double* own, const Gathered& x, int j, double* gap) const {
    for (int axis = 0; axis < 3; ++axis) {
      const double plain = own[axis] - x(j, axis);
      gap[axis] = Kokkos::abs(plain) > 0.5 * side ? plain - Kokkos::copysign(side, plain) : plain;
    }
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
  }

  KOKKOS_FUNCTION int place_of(double coordinate) const {
    return Kokkos::min(int(coordinate * (bins / side)), bins - 1);
  }

  KOKKOS_FUNCTION int bin_at(unsigned x, unsigned y, unsigned z) const {
    return (x % bins * bins + y % bins) * bins + z % bins;
  }

  // What `BinSort` asks.
  template <class View>
  KOKKOS_FUNCTION int bin(View& x, int i) const {
    return bin_at(place_of(x(i, 0)), place_of(x(i, 1)), place_of(x(i, 2)));
  }
  KOKKOS_FUNCTION int max_bins() const { return bins * bins * bins; }
  template <class View>
  KOKKOS_FUNCTION bool operator()(View&, int i, int j) const {
    return i < j;
  }
};

struct Melt {
  Cube cube;
  Positions x{"x", ATOMS}, spare_x{"x", ATOMS};
  Vectors v{"v", ATOMS}, spare_v{"v", ATOMS}, f{"f", ATOMS};
  Kokkos::View<int**> lists{"lists", ATOMS, 96};
  Kokkos::View<int*> counts{"counts", ATOMS};
  Kokkos::BinSort<Positions, Cube> sorter;

  void start() {
    const double spacing = std::cbrt(4 / DENSITY);
    cube = {CELLS * spacing, int(CELLS * spacing / REACH)};
    const auto x = this->x;
    const auto v = this->v;
    Kokkos::parallel_for(
        ATOMS, KOKKOS_LAMBDA(int i) {
          const int cell[] = {i / 4 / CELLS / CELLS, i / 4 / CELLS % CELLS, i / 4 % CELLS};
          for (int axis = 0; axis < 3; ++axis) {
            x(i, axis) = spacing * (cell[axis] + (i % 4 != 3 && i % 4 != axis ? 0.5 : 0));
            v(i, axis) = random_real(3 * i + axis) - 0.5;
          }
        });
    const double factor = std::sqrt(TEMPERATURE * (3 * ATOMS - 3) / twice_kinetic());
    Kokkos::parallel_for(
        ATOMS, KOKKOS_LAMBDA(int i) {
          for (int axis = 0; axis < 3; ++axis) v(i, axis) *= factor;
        });
    sorter = decltype(sorter)(x, cube, false);
    rebuild();
    kick(0);
  }

  void rebuild() {
    const auto cube = this->cube;
    const auto x = this->x, sorted_x = spare_x;
    const auto v = this->v, sorted_v = spare_v;
    Kokkos::parallel_for(
        ATOMS, KOKKOS_LAMBDA(int i) {
          for (int axis = 0; axis < 3; ++axis)
            x(i, axis) -= cube.side * Kokkos::floor(x(i, axis) / cube.side);
        });
    Kokkos::deep_copy(sorter.bin_count_atomic, 0);
    sorter.create_permute_vector();
    const auto order = sorter.get_permute_vector();
    Kokkos::parallel_for(
        ATOMS, KOKKOS_LAMBDA(int i) {
          for (int axis = 0; axis < 3; ++axis) {
            sorted_x(i, axis) = x(order(i), axis);
            sorted_v(i, axis) = v(order(i), axis);
          }
        });
    // The sorter keeps the view of its keys.
    Kokkos::deep_copy(Kokkos::DefaultExecutionSpace(), x, sorted_x);
    std::swap(this->v, spare_v);
    for (int most; (most = list()) > lists.extent_int(1);)
      Kokkos::realloc(lists, ATOMS, most + most / 8);
  }

  int list() {
    const auto cube = this->cube;
    const Gathered x = this->x;
    const auto lists = this->lists;
    const auto counts = this->counts;
    const auto offsets = sorter.get_bin_offsets();
    const auto sizes = sorter.get_bin_count();
    Kokkos::parallel_for(
        ATOMS, KOKKOS_LAMBDA(int i) {
          const double own[] = {x(i, 0), x(i, 1), x(i, 2)};
          const int first[] = {cube.place_of(own[0]) + cube.bins - 1,
                               cube.place_of(own[1]) + cube.bins - 1,
                               cube.place_of(own[2]) + cube.bins - 1};
          int found = 0;
          for (int step = 0; step < 27; ++step) {
            const int bin =
                cube.bin_at(first[0] + step / 9, first[1] + step / 3 % 3, first[2] + step % 3);
            for (int j = offsets(bin), end = j + sizes(bin); j < end; ++j) {
              double gap[3];
              const bool is_near = cube.between(own, x, j, gap) < REACH * REACH && j != i;
              if (is_near && found < lists.extent_int(1)) lists(i, found) = j;
              found += is_near;
            }
          }
          counts(i) = found;
        });
    int most = 0;
    Kokkos::parallel_reduce(
        ATOMS, KOKKOS_LAMBDA(int i, int& most) { most = Kokkos::max(most, counts(i)); },
        Kokkos::Max<int>(most));
    return most;
  }

  void drift() {
    const auto x = this->x;
    const auto v = this->v, f = this->f;
    Kokkos::parallel_for(
        ATOMS, KOKKOS_LAMBDA(int i) {
          for (int axis = 0; axis < 3; ++axis)
            x(i, axis) += TIME_STEP * (v(i, axis) += 0.5 * TIME_STEP * f(i, axis));
        });
  }

  void kick(double time) {
    const auto cube = this->cube;
    const Gathered x = this->x;
    const auto v = this->v, f = this->f;
    const auto lists = this->lists;
    const auto counts = this->counts;
    Kokkos::parallel_for(
        ATOMS, KOKKOS_LAMBDA(int i) {
          const double own[] = {x(i, 0), x(i, 1), x(i, 2)};
          double total[3] = {}, gap[3];
          for (int entry = 0, count = counts(i); entry < count; ++entry) {
            const double square = cube.between(own, x, lists(i, entry), gap);
            if (square >= CUTOFF * CUTOFF) continue;
            const double inverse = 1 / square, sixth = inverse * inverse * inverse;
            const double strength = 48 * sixth * (sixth - 0.5) * inverse;
            for (int axis = 0; axis < 3; ++axis) total[axis] += strength * gap[axis];
          }
          for (int axis = 0; axis < 3; ++axis) v(i, axis) += time * (f(i, axis) = total[axis]);
        });
  }

  double twice_kinetic() const {
    const auto v = this->v;
    double total = 0;
    Kokkos::parallel_reduce(
        ATOMS,
        KOKKOS_LAMBDA(int i, double& sum) {
          for (int axis = 0; axis < 3; ++axis) sum += v(i, axis) * v(i, axis);
        },
        total);
    return total;
  }

  double total_energy() const {
    const auto cube = this->cube;
    const Gathered x = this->x;
    const auto lists = this->lists;
    const auto counts = this->counts;
    double total = 0;
    Kokkos::parallel_reduce(
        ATOMS,
        KOKKOS_LAMBDA(int i, double& sum) {
          const double own[] = {x(i, 0), x(i, 1), x(i, 2)};
          for (int entry = 0; entry < counts(i); ++entry) {
            double gap[3];
            const double square = cube.between(own, x, lists(i, entry), gap),
                         sixth = 1 / (square * square * square);
            if (square < CUTOFF * CUTOFF) sum += 2 * sixth * (sixth - 1);
          }
        },
        total);
    return (total + 0.5 * twice_kinetic()) / ATOMS;
  }
};

}  // namespace melt

double md() {
  melt::Melt melt;
  melt.start();
  const double micros = fenced([&] {
    for (int step = 1; step <= melt::STEPS_OF_A_LIST; ++step) {
      melt.drift();
      if (step == melt::STEPS_OF_A_LIST) melt.rebuild();
      melt.kick(0.5 * melt::TIME_STEP);
    }
  });
  require(std::abs(melt.total_energy() + 4.62) < 0.01, "md");
  return micros / melt::STEPS_OF_A_LIST;
}
