// Kokkos's UnorderedMap, ScatterView and random numbers, on the inputs of
// benches/src/containers.rs.
#include <Kokkos_Random.hpp>
#include <Kokkos_ScatterView.hpp>
#include <Kokkos_UnorderedMap.hpp>

#include "kokkos_rows.hpp"

namespace {

constexpr Index count_of(Index on_gpu) { return ON_GPU ? on_gpu : on_gpu / 4; }

constexpr Index KEYS = count_of(1 << 24);
using Keys = Kokkos::View<std::uint64_t*>;
using Map = Kokkos::UnorderedMap<std::uint64_t, std::uint32_t>;

Keys random_keys() {
  const Keys keys("keys", KEYS / 2 * 3);
  Kokkos::parallel_for(keys.size(), KOKKOS_LAMBDA(Index i) { keys(i) = random_bits(i); });
  return keys;
}

void insert(const Map& map, const Keys& keys) {
  Kokkos::parallel_for(KEYS, KOKKOS_LAMBDA(int i) { map.insert(keys(i), i); });
  Kokkos::fence();
}

}  // namespace

double hash_insert() {
  const Keys keys = random_keys();
  Map map(KEYS);
  const auto clear = [&] {
    map.clear();
    Kokkos::fence();
  };
  const double micros = median_micros(clear, [&] { insert(map, keys); });
  require(map.size() == KEYS, "hash-insert");
  return micros;
}

double hash_find() {
  const Keys keys = random_keys();
  const Map map(KEYS);
  insert(map, keys);
  auto kernel = KOKKOS_LAMBDA(Index i, Index & found) {
    const auto slot = map.find(keys(i));
    found += map.valid_at(slot) && map.value_at(slot) == i;
  };
  Index found = 0;
  const double micros =
      median_micros([&] { Kokkos::parallel_reduce(Range(KEYS / 2, keys.size()), kernel, found); });
  require(found == KEYS / 2, "hash-find");
  return micros;
}

double scatter_add(Index cells) {
  const Kokkos::View<std::uint32_t*> targets("targets", count_of(1 << 26));
  Kokkos::parallel_for(
      targets.size(), KOKKOS_LAMBDA(Index i) { targets(i) = random_bits(i) % cells; });
  Kokkos::View<double*> sums("sums", cells);
  Kokkos::Experimental::ScatterView<double*> scatter(sums);
  auto kernel = KOKKOS_LAMBDA(Index i) { scatter.access()(targets(i)) += 0.5; };
  int runs = 0;
  const double micros = fenced([&] {
    ++runs;
    scatter.reset_except(sums);
    Kokkos::parallel_for(targets.size(), kernel);
    Kokkos::Experimental::contribute(sums, scatter);
  });
  double total = 0;
  Kokkos::parallel_reduce(cells, KOKKOS_LAMBDA(Index i, double& sum) { sum += sums(i); }, total);
  require(total == 0.5 * targets.size() * runs, "scatter-add");
  return micros;
}

// A state serves many numbers, which a GPU's neighbouring threads store side by side. For uniform
// numbers the time is that of `fill_random`, if that is faster.
double random_numbers(bool is_normal) {
  constexpr Index COUNT = count_of(1 << 28), DRAWS = 256, STATES = COUNT / DRAWS;
  const Kokkos::View<double*> numbers("numbers", COUNT);
  const Kokkos::Random_XorShift64_Pool<> pool(12345);
  auto kernel = KOKKOS_LAMBDA(Index state) {
    auto random = pool.get_state();
    for (Index draw = 0; draw < DRAWS; ++draw)
      numbers(ON_GPU ? draw * STATES + state : state * DRAWS + draw) =
          is_normal ? random.normal() : random.drand();
    pool.free_state(random);
  };
  const double micros = fenced([&] { Kokkos::parallel_for(STATES, kernel); });
  double squares = 0;
  Kokkos::parallel_reduce(
      COUNT, KOKKOS_LAMBDA(Index i, double& sum) { sum += numbers(i) * numbers(i); }, squares);
  require(is_near(squares / COUNT, is_normal ? 1 : 1.0 / 3, 3e-3), "random");
  return is_normal ? micros
                   : std::min(micros, fenced([&] { Kokkos::fill_random(numbers, pool, 1.0); }));
}
