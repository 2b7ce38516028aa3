// NAS CG of class A in Kokkos, with the kernels of examples/npb_cg.
#include <map>

#include "kokkos_rows.hpp"

namespace {

constexpr int ROWS = 14000, ENTRIES = 11, ITERATIONS = 15, STEPS = 25, ROWS_PER_TEAM = 8;
constexpr double SHIFT = 20;

using Vector = Kokkos::View<double*>;
using Teams = Kokkos::TeamPolicy<>;

template <class T>
Kokkos::View<T*> uploaded(std::vector<T> values) {
  Kokkos::View<T*> view("matrix", values.size());
  Kokkos::deep_copy(view, Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

struct Matrix {
  Kokkos::View<int*> starts, columns;
  Vector values;
};

Matrix random_matrix() {
  std::uint64_t state = 314159265;
  auto draw = [&] { return (state = state * 1220703125 % (1ull << 46)) * 0x1p-46; };
  draw();

  std::vector<std::map<int, double>> rows(ROWS);
  for (int i = 0; i < ROWS; ++i) {
    std::map<int, double> vector;
    while (vector.size() < ENTRIES) {
      const double value = draw();
      if (const int position = draw() * 16384; position < ROWS) vector.emplace(position, value);
    }
    vector[i] = 0.5;
    const double weight = std::pow(0.1, double(i) / ROWS);
    for (auto [row, left] : vector)
      for (auto [column, right] : vector) rows[row][column] += weight * left * right;
    rows[i][i] += 0.1 - SHIFT;
  }

  std::vector<int> starts = {0}, columns;
  std::vector<double> values;
  for (const auto& row : rows) {
    for (auto [column, value] : row) {
      columns.push_back(column);
      values.push_back(value);
    }
    starts.push_back(values.size());
  }
  return {uploaded(starts), uploaded(columns), uploaded(values)};
}

void multiply(Matrix a, Vector p, Vector q) {
  const auto teams = Teams(ROWS / ROWS_PER_TEAM, ON_GPU ? ROWS_PER_TEAM : 1, ON_GPU ? 32 : 1);
  Kokkos::parallel_for(
      teams, KOKKOS_LAMBDA(const Teams::member_type& team) {
        const int first = team.league_rank() * ROWS_PER_TEAM;
        Kokkos::parallel_for(
            Kokkos::TeamThreadRange(team, first, first + ROWS_PER_TEAM), [&](int row) {
              double total;
              Kokkos::parallel_reduce(
                  Kokkos::ThreadVectorRange(team, a.starts(row), a.starts(row + 1)),
                  [&](int k, double& sum) { sum += a.values(k) * p(a.columns(k)); }, total);
              Kokkos::single(Kokkos::PerThread(team), [&] { q(row) = total; });
            });
      });
}

// A reduction's result is a number on the host, or a view that stays on the device.
KOKKOS_INLINE_FUNCTION double read(double scalar) { return scalar; }
KOKKOS_INLINE_FUNCTION double read(const Kokkos::View<double>& scalar) { return scalar(); }

template <class Scalar>
double solve(Matrix a, Vector x, Vector z, Vector r, Vector p, Vector q, Scalar rho, Scalar old_rho,
             Scalar p_dot_q) {
  Kokkos::deep_copy(x, 1.0);
  double x_dot_z = 0, z_dot_z = 0;
  for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
    Kokkos::parallel_reduce(
        ROWS,
        KOKKOS_LAMBDA(int i, double& sum) {
          z(i) = 0;
          r(i) = p(i) = x(i);
          sum += x(i) * x(i);
        },
        rho);
    for (int step = 0; step < STEPS; ++step) {
      multiply(a, p, q);
      Kokkos::parallel_reduce(
          ROWS, KOKKOS_LAMBDA(int i, double& sum) { sum += p(i) * q(i); }, p_dot_q);
      std::swap(rho, old_rho);
      Kokkos::parallel_reduce(
          ROWS,
          KOKKOS_LAMBDA(int i, double& sum) {
            const double alpha = read(old_rho) / read(p_dot_q);
            z(i) += alpha * p(i);
            r(i) -= alpha * q(i);
            sum += r(i) * r(i);
          },
          rho);
      Kokkos::parallel_for(
          ROWS, KOKKOS_LAMBDA(int i) { p(i) = r(i) + read(rho) / read(old_rho) * p(i); });
    }
    Kokkos::parallel_reduce(
        ROWS,
        KOKKOS_LAMBDA(int i, double& across, double& own) {
          across += x(i) * z(i);
          own += z(i) * z(i);
        },
        x_dot_z, z_dot_z);
    Kokkos::parallel_for(ROWS, KOKKOS_LAMBDA(int i) { x(i) = z(i) / sqrt(z_dot_z); });
  }
  Kokkos::fence();
  return SHIFT + 1 / x_dot_z;
}

}  // namespace

// The faster of the two places for scalars.
double cg() {
  const Matrix a = random_matrix();
  const Vector x("x", ROWS), z("z", ROWS), r("r", ROWS), p("p", ROWS), q("q", ROWS);
  auto time = [&](auto... scalars) {
    double zeta = 0;
    const double micros = median_micros([&] { zeta = solve(a, x, z, r, p, q, scalars...); });
    require(std::abs(zeta / 17.130235054029 - 1) < 1e-10, "cg");
    std::printf("%f\n", micros);
    return micros;
  };
  using Scalar = Kokkos::View<double>;
  return std::min(time(0.0, 0.0, 0.0), time(Scalar("rho"), Scalar("old rho"), Scalar("p . q")));
}
