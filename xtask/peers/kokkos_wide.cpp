// Kokkos's side of xtask/benches/src/wide.rs. A graph and a dual view are timed beside plain calls.
#include <map>

#include "kokkos_rows.hpp"

struct Triple {
  std::uint32_t first, second, third;
};

template <class Item>
struct Numbers {
  using Sum = std::conditional_t<std::is_same_v<Item, double>, double, std::uint32_t>;
  static KOKKOS_FUNCTION Sum widened(Item item) { return item; }
  static KOKKOS_FUNCTION Item narrowed(Sum sum) { return sum; }
};

template <>
struct Numbers<Triple> {
  using Sum = std::uint32_t;
  static KOKKOS_FUNCTION Sum widened(Triple item) { return item.first ^ item.second ^ item.third; }
  static KOKKOS_FUNCTION Triple narrowed(Sum sum) { return {sum, sum, sum}; }
};

PEER_FUNCTION std::uint32_t number_at(Index position) { return random_bits(position) % 4; }
PEER_FUNCTION std::uint64_t weight(Index position) { return position % 1021 + 1; }

void report(double micros, std::uint64_t checksum) {
  std::printf("%f %llu\n", micros, static_cast<unsigned long long>(checksum));
}

template <class Item>
Kokkos::View<Item*> numbers(Index length) {
  Kokkos::View<Item*> items("items", length);
  Kokkos::parallel_for(
      Range(0, length),
      KOKKOS_LAMBDA(Index i) { items(i) = Numbers<Item>::narrowed(number_at(i)); });
  return items;
}

template <class View>
void line(const std::string& operation, View x, View y) {
  using Item = Numbers<typename View::value_type>;
  using Sum = typename Item::Sum;
  const Range all(0, x.size());
  auto map = KOKKOS_LAMBDA(Index i) { y(i) = Item::narrowed(Item::widened(x(i)) + 1); };
  auto add = KOKKOS_LAMBDA(Index i, Sum & sum) { sum += Item::widened(x(i)); };
  auto scan = KOKKOS_LAMBDA(Index i, Sum & sum, bool is_final) {
    sum += Item::widened(x(i));
    if (is_final) y(i) = Item::narrowed(sum);
  };

  double micros = 0;
  Sum total = 0;
  // Given a space, `deep_copy` leaves out its own two fences.
  const Kokkos::DefaultExecutionSpace space;
  if (operation == "map") micros = fenced([&] { Kokkos::parallel_for(all, map); });
  if (operation == "sum") micros = median_micros([&] { Kokkos::parallel_reduce(all, add, total); });
  if (operation == "scan") micros = fenced([&] { Kokkos::parallel_scan(all, scan); });
  if (operation == "copy") micros = fenced([&] { Kokkos::deep_copy(space, y, x); });
  if (operation == "fill") micros = fenced([&] { Kokkos::deep_copy(space, y, Item::narrowed(3)); });

  std::uint64_t weighed = 0;
  Kokkos::parallel_reduce(
      all,
      KOKKOS_LAMBDA(Index i, std::uint64_t& sum) {
        sum += std::uint64_t(Item::widened(y(i))) * weight(i);
      },
      weighed);
  report(micros, weighed + std::uint64_t(total));
}

template <class Item>
void line(const std::string& operation, Index length, Index from = 0, Index to = 0) {
  using View = Kokkos::View<Item*>;
  const View x = numbers<Item>(from + length), y("y", to + length);
  line(operation, View(x.data() + from, length), View(y.data() + to, length));
}

void strided(const std::string& operation, Index length) {
  using View = Kokkos::View<double*, Kokkos::LayoutStride>;
  const Kokkos::View<double*> x = numbers<double>(3 * length), y("y", 3 * length);
  const Kokkos::LayoutStride layout(length, 3);
  line(operation, View(x.data(), layout), View(y.data(), layout));
}

template <class From, class To>
void matrix(const std::string& operation, Index height, Index width) {
  const Kokkos::MDRangePolicy<Kokkos::Rank<2>> all({0, 0}, {height, width});
  const Kokkos::View<double**, From> x("x", height, width);
  const Kokkos::View<double**, To> y("y", height, width);
  Kokkos::parallel_for(
      Range(0, x.size()), KOKKOS_LAMBDA(Index i) { x(i / width, i % width) = number_at(i); });
  auto map = KOKKOS_LAMBDA(Index i, Index j) { y(i, j) = x(i, j) + (int(i + j) & 3); };
  auto add = KOKKOS_LAMBDA(Index i, Index j, double& sum) { sum += x(i, j); };

  double micros = 0, total = 0;
  const Kokkos::DefaultExecutionSpace space;
  if (operation == "map") micros = fenced([&] { Kokkos::parallel_for(all, map); });
  if (operation == "sum") micros = median_micros([&] { Kokkos::parallel_reduce(all, add, total); });
  if (operation == "copy") micros = fenced([&] { Kokkos::deep_copy(space, y, x); });

  std::uint64_t weighed = 0;
  Kokkos::parallel_reduce(
      Range(0, y.size()),
      KOKKOS_LAMBDA(Index i, std::uint64_t& sum) {
        sum += std::uint64_t(y(i / width, i % width)) * weight(i);
      },
      weighed);
  report(micros, weighed + std::uint64_t(total));
}

void matrix(const std::string& operation, Index height, Index width) {
  using Default = Kokkos::DefaultExecutionSpace::array_layout;
  if (operation == "copy")
    matrix<Kokkos::LayoutRight, Kokkos::LayoutLeft>(operation, height, width);
  else
    matrix<Default, Default>(operation, height, width);
}

void time_wide(const std::string& id) {
  const std::map<int, Index> lengths = {
      {0, 1}, {10, 1021}, {20, 1'048'573}, {25, 33'554'393}, {30, 1'073'741'789}};
  char operation[16], name[16];
  int log;
  if (std::sscanf(id.c_str(), "wide/%15[^-]-%15[^/]/%d", operation, name, &log) != 3) return;

  const std::string kind = name;
  const Index length = lengths.at(log), third = (length + 2) / 3;
  if (kind == "f64" || kind == "graph" || kind == "dual") line<double>(operation, length);
  if (kind == "strided") strided(operation, length);
  if (kind == "misaligned") line<std::uint32_t>(operation, length, 1, 3);
  if (kind == "u8") line<std::uint8_t>(operation, length);
  if (kind == "struct") line<Triple>(operation, length);
  if (kind == "thin") matrix(operation, third, 3);
  if (kind == "flat") matrix(operation, 3, third);
}
