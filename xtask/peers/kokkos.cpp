// Kokkos's side of the benchmark: its default space, layouts and policies.
#include <Kokkos_Core.hpp>
#include <Kokkos_DualView.hpp>
#include <Kokkos_Graph.hpp>
#include <cmath>
#include <map>
#include <string>

#include "kokkos_rows.hpp"

using Box = Kokkos::MDRangePolicy<Kokkos::Rank<3>>;

constexpr Index LARGE = ON_GPU ? 1 << 28 : 1 << 26, SMALL = 1 << 14;
constexpr Index CUBE_SIDE = ON_GPU ? 512 : 384, SQUARE_SIDE = 8192;
constexpr int LAUNCHES = 200;

template <class View>
View randomised(View view, Index seed) {
  double* data = view.data();
  Kokkos::parallel_for(
      Range(0, view.span()), KOKKOS_LAMBDA(Index i) { data[i] = random_real(i + (seed << 32)); });
  return view;
}

Kokkos::View<double*> vector(Index length, Index seed) {
  return randomised(Kokkos::View<double*>("vector", length), seed);
}

Kokkos::View<double***> cube() {
  return randomised(Kokkos::View<double***>("cube", CUBE_SIDE, CUBE_SIDE, CUBE_SIDE), 0);
}

template <class View, class... Indices>
auto element(View view, Indices... indices) {
  typename View::non_const_value_type value;
  Kokkos::deep_copy(value, Kokkos::subview(view, indices...));
  return value;
}

double triad() {
  auto a = vector(LARGE, 0), b = vector(LARGE, 1), c = vector(LARGE, 2);
  auto kernel = KOKKOS_LAMBDA(Index i) { a(i) = b(i) + 0.4 * c(i); };
  const double micros = fenced([&] { Kokkos::parallel_for(Range(0, LARGE), kernel); });
  require(
      is_near(element(a, LARGE - 1), element(b, LARGE - 1) + 0.4 * element(c, LARGE - 1), 1e-12),
      "triad");
  return micros;
}

template <Index LENGTH>
double dot() {
  auto x = vector(LENGTH, 0), y = vector(LENGTH, 1);
  auto kernel = KOKKOS_LAMBDA(Index i, double& sum) { sum += x(i) * y(i); };
  double total = 0;
  // A reduction to the host has waited already, so a fence would only add to Kokkos's time.
  const double micros =
      median_micros([&] { Kokkos::parallel_reduce(Range(0, LENGTH), kernel, total); });
  require(is_near(total, LENGTH / 4.0, 0.05), "dot");
  return micros;
}

double launch() {
  auto x = vector(SMALL, 0);
  Kokkos::View<double*> y("y", SMALL);
  auto kernel = KOKKOS_LAMBDA(Index i) { y(i) += 0.5 * x(i); };
  int launches = 0;
  const double micros = fenced([&] {
    for (int launch = 0; launch < LAUNCHES; ++launch, ++launches)
      Kokkos::parallel_for(Range(0, SMALL), kernel);
  });
  require(is_near(element(y, 7), launches * 0.5 * element(x, 7), 1e-9), "launch");
  return micros / LAUNCHES;
}

template <Index LENGTH>
double graph() {
  auto x = vector(LENGTH, 0);
  Kokkos::View<double*> y("y", LENGTH);
  auto kernel = KOKKOS_LAMBDA(Index i) { y(i) += 0.5 * x(i); };
  auto graph = Kokkos::Experimental::create_graph([&](const auto& root) {
    Kokkos::Experimental::GraphNodeRef<Kokkos::DefaultExecutionSpace> last = root;
    for (int node = 0; node < LAUNCHES; ++node)
      last = last.then_parallel_for(Range(0, LENGTH), kernel);
  });
  int nodes = 0;
  const double micros = fenced([&] {
    nodes += LAUNCHES;
    graph.submit();
  });
  require(is_near(element(y, 7), nodes * 0.5 * element(x, 7), 1e-9), "graph");
  return micros / LAUNCHES;
}

double stencil() {
  auto u = cube(), out = cube();
  auto kernel = KOKKOS_LAMBDA(Index i, Index j, Index k) {
    out(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                   u(i, j, k - 1) + u(i, j, k + 1) - 6.0 * u(i, j, k);
  };
  constexpr Index END = CUBE_SIDE - 1;
  const double micros =
      fenced([&] { Kokkos::parallel_for(Box({1, 1, 1}, {END, END, END}), kernel); });
  double expected = -6.0 * element(u, 5, 5, 5);
  for (int side : {4, 6})
    expected += element(u, side, 5, 5) + element(u, 5, side, 5) + element(u, 5, 5, side);
  require(is_near(element(out, 5, 5, 5), expected, 1e-9), "stencil");
  return micros;
}

double reduce_3d() {
  auto u = cube();
  auto kernel = KOKKOS_LAMBDA(Index i, Index j, Index k, double& sum) { sum += u(i, j, k); };
  double total = 0;
  const double micros = median_micros([&] {
    Kokkos::parallel_reduce(Box({0, 0, 0}, {CUBE_SIDE, CUBE_SIDE, CUBE_SIDE}), kernel, total);
  });
  require(is_near(total, u.size() / 2.0, 0.01), "reduce-3d");
  return micros;
}

double transpose() {
  auto rows =
      randomised(Kokkos::View<double**, Kokkos::LayoutRight>("rows", SQUARE_SIDE, SQUARE_SIDE), 0);
  Kokkos::View<double**, Kokkos::LayoutLeft> columns("columns", SQUARE_SIDE, SQUARE_SIDE);
  const double micros = fenced([&] { Kokkos::deep_copy(columns, rows); });
  require(element(columns, 3, 8000) == element(rows, 3, 8000), "transpose");
  return micros;
}

double scan() {
  Kokkos::View<std::uint32_t*> input("input", LARGE), output("output", LARGE);
  std::uint32_t total = 0;
  Kokkos::parallel_reduce(
      Range(0, LARGE),
      KOKKOS_LAMBDA(Index i, std::uint32_t& sum) { sum += input(i) = random_count(i); }, total);
  auto kernel = KOKKOS_LAMBDA(Index i, std::uint32_t& sum, bool is_final) {
    sum += input(i);
    if (is_final) output(i) = sum;
  };
  const double micros = fenced([&] { Kokkos::parallel_scan(Range(0, LARGE), kernel); });
  require(element(output, LARGE - 1) == total, "scan");
  return micros;
}

// Syncs 256 MiB after the host has written one part in `PARTS`.
template <Index PARTS>
double dual() {
  constexpr Index LENGTH = 1 << 25;
  Kokkos::DualView<double*> dual("dual", LENGTH);
  double value = 0;
  auto write = [&] {
    std::fill_n(dual.view_host().data(), LENGTH / PARTS, ++value);
    dual.modify_host();
  };
  const double micros = median_micros(write, [&] {
    dual.sync_device();
    Kokkos::fence();
  });
  require(element(dual.view_device(), 0) == value, "dual");
  return micros;
}

using Teams = Kokkos::TeamPolicy<>;
using Matrix = Kokkos::View<double**, Kokkos::LayoutRight>;

double team_matvec() {
  auto a = randomised(Matrix("a", SQUARE_SIDE, SQUARE_SIDE), 0);
  auto x = vector(SQUARE_SIDE, 1), y = vector(SQUARE_SIDE, 2);
  auto kernel = KOKKOS_LAMBDA(const Teams::member_type& team) {
    const int i = team.league_rank();
    double total;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, int(SQUARE_SIDE)),
        [&](int j, double& sum) { sum += a(i, j) * x(j); }, total);
    Kokkos::single(Kokkos::PerTeam(team), [&] { y(i) = total; });
  };
  const double micros =
      fenced([&] { Kokkos::parallel_for(Teams(SQUARE_SIDE, Kokkos::AUTO), kernel); });
  require(is_near(element(y, 7), SQUARE_SIDE / 4.0, 0.1), "team-matvec");
  return micros;
}

double team_matmul() {
  constexpr int TILE = 32, SIDE = ON_GPU ? 2048 : 512, TILES = SIDE / TILE;
  using Tile =
      Kokkos::View<double[TILE][TILE], Kokkos::LayoutRight,
                   Kokkos::DefaultExecutionSpace::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  auto a = randomised(Matrix("a", SIDE, SIDE), 0), b = randomised(Matrix("b", SIDE, SIDE), 1),
       c = randomised(Matrix("c", SIDE, SIDE), 2);

  auto kernel = KOKKOS_LAMBDA(const Teams::member_type& team) {
    const int down = team.league_rank() / TILES * TILE, across = team.league_rank() % TILES * TILE;
    Tile left(team.team_scratch(0)), right(team.team_scratch(0)), sums(team.team_scratch(0));
    const auto cells = Kokkos::TeamVectorRange(team, TILE * TILE);
    Kokkos::parallel_for(cells, [&](unsigned cell) { sums(cell / TILE, cell % TILE) = 0; });
    for (int start = 0; start < SIDE; start += TILE) {
      Kokkos::parallel_for(cells, [&](unsigned cell) {
        const int i = cell / TILE, j = cell % TILE;
        left(i, j) = a(down + i, start + j);
        right(i, j) = b(start + i, across + j);
      });
      team.team_barrier();
      Kokkos::parallel_for(cells, [&](unsigned cell) {
        const int i = cell / TILE, j = cell % TILE;
        double sum = sums(i, j);
        for (int k = 0; k < TILE; ++k) sum += left(i, k) * right(k, j);
        sums(i, j) = sum;
      });
      team.team_barrier();
    }
    Kokkos::parallel_for(cells, [&](unsigned cell) {
      c(down + cell / TILE, across + cell % TILE) = sums(cell / TILE, cell % TILE);
    });
  };
  const auto policy = Teams(TILES * TILES, Kokkos::AUTO)
                          .set_scratch_size(0, Kokkos::PerTeam(3 * Tile::shmem_size()));
  const double micros = fenced([&] { Kokkos::parallel_for(policy, kernel); });
  require(is_near(element(c, 7, 100), SIDE / 4.0, 0.2), "team-matmul");
  return micros;
}

int main(int count, char** arguments) {
  Kokkos::ScopeGuard kokkos;
  const std::map<std::string, double (*)()> rows = {
      {"triad", triad},
      {"dot", dot<LARGE>},
      {"dot-small", dot<SMALL>},
      {"launch", launch},
      {"graph-chain", graph<SMALL>},
      {"graph-fused", graph<1 << 20>},
      {"cg", cg},
      {"md", md},
      {"hash-insert", hash_insert},
      {"hash-find", hash_find},
      {"scatter-add-1k", [] { return scatter_add(1 << 10); }},
      {"scatter-add-4m", [] { return scatter_add(1 << 22); }},
      {"random-uniform", [] { return random_numbers(false); }},
      {"random-normal", [] { return random_numbers(true); }},
      {"stencil", stencil},
      {"reduce-3d", reduce_3d},
      {"transpose", transpose},
      {"scan", scan},
      {"dual-sync", dual<1>},
      {"dual-patch", dual<100>},
      {"team-matvec", team_matvec},
      {"team-matmul", team_matmul}};
  for (const std::string& id : std::vector<std::string>(arguments + 1, arguments + count)) {
    if (id == "version")
      print_version("Kokkos", KOKKOS_VERSION_MAJOR, KOKKOS_VERSION_MINOR, KOKKOS_VERSION_PATCH);
    if (rows.count(id)) std::printf("%f\n", rows.at(id)());
    time_wide(id);
  }
}
