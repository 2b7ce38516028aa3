// CUB's side of xtask/benches/src/collectives.rs. Where CUB has several algorithms for a row, each
// is timed, all must give the same results, and the fastest counts.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cub/block/block_shuffle.cuh>
#include <cub/cub.cuh>
#include <map>
#include <string>

#include "timing.hpp"

using namespace cub;
using Key = std::uint32_t;

constexpr int THREADS = 256, WARPS = THREADS / 32, TEAMS = 132 * 48, ROUNDS = 128;
constexpr int COPIED = 1 << 28;

#define UNROLLED _Pragma("unroll") for (int i = 0; i < ITEMS; ++i)
#define ROUND static __device__ __forceinline__ void round(Key(&keys)[ITEMS], Digit digit)

struct Digit {
  int start, width;
};

__device__ Key mix(Key key, Key result) { return key * 0x9e3779b1 + result; }

struct Less {
  __device__ bool operator()(Key left, Key right) const { return left < right; }
};

// The storage of a block's collective, free to be used again.
template <class Collective>
__device__ __forceinline__ auto& of_block() {
  __shared__ typename Collective::TempStorage storage;
  __syncthreads();
  return storage;
}

template <class Collective>
__device__ __forceinline__ auto& of_warp() {
  __shared__ typename Collective::TempStorage storage[WARPS];
  __syncwarp();
  return storage[threadIdx.x / 32];
}

template <int ITEM_COUNT, int ROUND_COUNT = ROUNDS>
struct Blocked {
  static constexpr int ITEMS = ITEM_COUNT, LENGTH = TEAMS * THREADS * ITEMS, REPEATS = ROUND_COUNT;

  static __device__ void load(Key* tile, Key (&keys)[ITEMS]) {
    LoadDirectBlockedVectorized(threadIdx.x, tile, keys);
  }
  static __device__ void store(Key* tile, Key (&keys)[ITEMS]) {
    StoreDirectBlockedVectorized(threadIdx.x, tile, keys);
  }
};

template <int ITEMS>
using OfWarps = Blocked<ITEMS, 32 * ROUNDS / (ITEMS * ITEMS)>;

struct WarpStriped : Blocked<16> {
  static __device__ void load(Key* tile, Key (&keys)[ITEMS]) {
    LoadDirectWarpStriped(threadIdx.x, tile, keys);
  }
  static __device__ void store(Key* tile, Key (&keys)[ITEMS]) {
    StoreDirectWarpStriped(threadIdx.x, tile, keys);
  }
};

template <class Ranker, class Arrangement>
struct Rank : Arrangement {
  using Arrangement::ITEMS;
  ROUND {
    int ranks[ITEMS];
    Ranker(of_block<Ranker>())
        .RankKeys(keys, ranks, ShiftDigitExtractor<Key>(digit.start, digit.width));
    UNROLLED keys[i] = mix(keys[i], ranks[i]);
  }
};

template <int BITS, bool MEMOIZES>
using Basic = Rank<BlockRadixRank<THREADS, BITS, false, MEMOIZES>, Blocked<16>>;
template <int BITS>
using Match = Rank<BlockRadixRankMatch<THREADS, BITS, false>, WarpStriped>;
template <int BITS, WarpMatchAlgorithm MATCH>
using Early =
    Rank<BlockRadixRankMatchEarlyCounts<THREADS, BITS, false, BLOCK_SCAN_WARP_SCANS, MATCH>,
         WarpStriped>;

template <class Exchanger, bool IS_OF_WARP, class Shape>
struct Exchange : Shape {
  using Shape::ITEMS;
  static __device__ __forceinline__ Exchanger exchanger() {
    if constexpr (IS_OF_WARP)
      return Exchanger(of_warp<Exchanger>());
    else
      return Exchanger(of_block<Exchanger>());
  }
  ROUND {
    exchanger().BlockedToStriped(keys, keys);
    UNROLLED keys[i] = mix(keys[i], 1);
    exchanger().StripedToBlocked(keys, keys);
  }
};

template <BlockReduceAlgorithm ALGORITHM>
struct Reduce : Blocked<8> {
  ROUND {
    using Reducer = BlockReduce<Key, THREADS, ALGORITHM>;
    const Key total = Reducer(of_block<Reducer>()).Sum(keys);
    UNROLLED keys[i] = mix(keys[i], threadIdx.x == 0 && i == 0 ? total : 1);
  }
};

template <BlockScanAlgorithm ALGORITHM>
struct Scan : Blocked<8> {
  ROUND {
    using Scanner = BlockScan<Key, THREADS, ALGORITHM>;
    Key before[ITEMS];
    Scanner(of_block<Scanner>()).ExclusiveSum(keys, before);
    UNROLLED keys[i] = mix(keys[i], before[i]);
  }
};

template <int BITS>
struct RadixSort : Blocked<16> {
  ROUND {
    using Sorter = BlockRadixSort<Key, THREADS, ITEMS, NullType, BITS>;
    Sorter(of_block<Sorter>()).Sort(keys);
    UNROLLED keys[i] = mix(keys[i], 1);
  }
};

template <int BITS>
struct RadixSortPairs : Blocked<8> {
  ROUND {
    using Sorter = BlockRadixSort<Key, THREADS, ITEMS, Key, BITS>;
    Key values[ITEMS];
    UNROLLED values[i] = threadIdx.x * ITEMS + i;
    Sorter(of_block<Sorter>()).Sort(keys, values);
    UNROLLED keys[i] = mix(keys[i], values[i]);
  }
};

struct MergeSort : Blocked<8> {
  ROUND {
    using Sorter = BlockMergeSort<Key, THREADS, ITEMS>;
    Sorter(of_block<Sorter>()).StableSort(keys, Less{});
    UNROLLED keys[i] = mix(keys[i], 1);
  }
};

struct Discontinuity : Blocked<8> {
  ROUND {
    using Flagger = BlockDiscontinuity<Key, THREADS>;
    Key tops[ITEMS], heads[ITEMS];
    UNROLLED tops[i] = keys[i] >> 30;
    Flagger(of_block<Flagger>()).FlagHeads(heads, tops, cuda::std::not_equal_to<>{});
    UNROLLED keys[i] = mix(keys[i], heads[i]);
  }
};

struct Difference : Blocked<8> {
  ROUND {
    using Subtracter = BlockAdjacentDifference<Key, THREADS>;
    Key differences[ITEMS];
    Subtracter(of_block<Subtracter>()).SubtractLeft(keys, differences, cuda::std::minus<>{});
    UNROLLED keys[i] = mix(differences[i], 1);
  }
};

struct Shuffle : Blocked<8> {
  ROUND {
    using Shuffler = BlockShuffle<Key, THREADS>;
    Key previous[ITEMS] = {};
    Shuffler(of_block<Shuffler>()).Up(keys, previous);
    UNROLLED keys[i] = mix(keys[i], previous[i]);
  }
};

struct RunLength : Blocked<8> {
  ROUND {
    using Decoder = BlockRunLengthDecode<Key, THREADS, ITEMS, ITEMS>;
    Key lengths[ITEMS], decoded[ITEMS], total;
    UNROLLED lengths[i] = 1 + (keys[i] >> 30);
    Decoder(of_block<Decoder>(), keys, lengths, total).RunLengthDecode(decoded);
    UNROLLED keys[i] = mix(keys[i], decoded[i]);
  }
};

template <BlockHistogramAlgorithm ALGORITHM>
struct Histogram : Blocked<8> {
  using Counter = BlockHistogram<Key, THREADS, ITEMS, 256, ALGORITHM>;

  static __device__ __forceinline__ Key* bins() {
    __shared__ Key bins[256];
    return bins;
  }
  static __device__ void load(Key* tile, Key (&keys)[ITEMS]) {
    Blocked::load(tile, keys);
    bins()[threadIdx.x] = 0;
  }
  ROUND {
    Key tops[ITEMS];
    UNROLLED tops[i] = keys[i] >> 24, keys[i] = mix(keys[i], 1);
    Counter(of_block<Counter>()).Composite(tops, bins());
  }
  static __device__ void store(Key* tile, Key (&keys)[ITEMS]) {
    __syncthreads();
    UNROLLED keys[i] = mix(keys[i], bins()[(threadIdx.x * ITEMS + i) % 256]);
    Blocked::store(tile, keys);
  }
};

struct ReduceInWarp : OfWarps<1> {
  ROUND {
    const Key total = WarpReduce<Key>(of_warp<WarpReduce<Key>>()).Sum(keys[0]);
    keys[0] = mix(keys[0], threadIdx.x % 32 == 0 ? total : 1);
  }
};

struct ScanInWarp : OfWarps<1> {
  ROUND {
    Key before;
    WarpScan<Key>(of_warp<WarpScan<Key>>()).ExclusiveSum(keys[0], before);
    keys[0] = mix(keys[0], before);
  }
};

// CUB leaves a total in a segment's first lane and sokko in its last, so the lanes are reversed.
struct SegmentedReduce : OfWarps<1> {
  static __device__ void load(Key* tile, Key (&keys)[ITEMS]) { keys[0] = tile[threadIdx.x ^ 31]; }
  static __device__ void store(Key* tile, Key (&keys)[ITEMS]) { tile[threadIdx.x ^ 31] = keys[0]; }
  ROUND {
    const bool is_tail = keys[0] >> 29 == 0;
    const Key total =
        WarpReduce<Key>(of_warp<WarpReduce<Key>>()).TailSegmentedSum(keys[0], is_tail);
    const bool is_head = (2 * __ballot_sync(~0u, is_tail) + 1) >> threadIdx.x % 32 & 1;
    keys[0] = mix(keys[0], is_head ? total : 1);
  }
};

// CUB has no such call, so this is its scan with its own operator for segments.
struct SegmentedScan : OfWarps<1> {
  ROUND {
    using Pair = KeyValuePair<int, Key>;
    Pair sum;
    WarpScan<Pair>(of_warp<WarpScan<Pair>>())
        .InclusiveScan(Pair(keys[0] >> 29 == 0, keys[0]), sum,
                       ReduceBySegmentOp<cuda::std::plus<>>{});
    keys[0] = mix(keys[0], sum.value);
  }
};

struct ShuffleInWarp : OfWarps<1> {
  ROUND { keys[0] = mix(keys[0], ShuffleIndex<32>(keys[0], keys[0] >> 27, ~0u)); }
};

struct Ballot : OfWarps<1> {
  ROUND { keys[0] = mix(keys[0], __ballot_sync(~0u, keys[0] >> 31)); }
};

struct MergeSortInWarp : OfWarps<8> {
  ROUND {
    using Sorter = WarpMergeSort<Key, ITEMS>;
    Sorter(of_warp<Sorter>()).StableSort(keys, Less{});
    UNROLLED keys[i] = mix(keys[i], 1);
  }
};

template <class Row>
__global__ __launch_bounds__(THREADS) void in_rounds(Key* input, Key* output, int rounds,
                                                     Digit digit) {
  Key keys[Row::ITEMS];
  Row::load(input + blockIdx.x * THREADS * Row::ITEMS, keys);
  for (int round = 0; round < rounds; ++round) Row::round(keys, digit);
  Row::store(output + blockIdx.x * THREADS * Row::ITEMS, keys);
}

template <int ITEMS, BlockLoadAlgorithm LOAD, BlockStoreAlgorithm STORE, bool IS_GUARDED>
__global__ __launch_bounds__(THREADS) void copy_in_blocks(Key* input, Key* output, int length,
                                                          Digit) {
  using Loader = BlockLoad<Key, THREADS, ITEMS, LOAD>;
  using Storer = BlockStore<Key, THREADS, ITEMS, STORE>;
  __shared__ typename Loader::TempStorage loading;
  __shared__ typename Storer::TempStorage storing;

  const int start = blockIdx.x * THREADS * ITEMS;
  Key keys[ITEMS];
  if (IS_GUARDED && length - start < THREADS * ITEMS) {
    Loader(loading).Load(input + start, keys, length - start);
    Storer(storing).Store(output + start, keys, length - start);
  } else {
    Loader(loading).Load(input + start, keys);
    Storer(storing).Store(output + start, keys);
  }
}

__global__ __launch_bounds__(THREADS) void copy_in_warps(Key* input, Key* output, int, Digit) {
  const int start = (blockIdx.x * WARPS + threadIdx.x / 32) * 32 * 4;
  Key keys[4];
  WarpLoad<Key, 4, WARP_LOAD_VECTORIZE>().Load(input + start, keys);
  WarpStore<Key, 4, WARP_STORE_VECTORIZE>().Store(output + start, keys);
}

struct Variant {
  void (*kernel)(Key*, Key*, int, Digit);
  // The last is the kernel's third argument.
  int length, items, count;
};

struct Row {
  std::vector<Variant> variants;
  Digit digit;
  bool has_checksum = true;
};

template <class... Rows>
std::vector<Variant> any_of() {
  return {{in_rounds<Rows>, Rows::LENGTH, Rows::ITEMS, Rows::REPEATS}...};
}

template <int ITEMS, BlockLoadAlgorithm LOAD, BlockStoreAlgorithm STORE, int LENGTH = COPIED>
Row copy() {
  constexpr bool IS_GUARDED = LENGTH != COPIED;
  return {{{copy_in_blocks<ITEMS, LOAD, STORE, IS_GUARDED>, LENGTH, ITEMS, LENGTH}}};
}

std::map<std::string, Row> rows() {
  // The counters of the basic algorithm do not fit in a block's static memory for 8 bits.
  const auto eight = any_of<Match<8>, Early<8, WARP_MATCH_ANY>, Early<8, WARP_MATCH_ATOMIC_OR>>();
  const auto five = any_of<Basic<5, true>, Basic<5, false>, Match<5>, Early<5, WARP_MATCH_ANY>,
                           Early<5, WARP_MATCH_ATOMIC_OR>>();
  return {
      {"rank-8", {eight, {24, 8}}},
      {"rank-8-two-valued", {eight, {24, 1}}},
      {"rank-8-equal", {eight, {24, 0}}},
      {"rank-8-blocked", {eight, {24, 8}}},
      {"rank-5", {five, {27, 5}}},
      {"rank-5-two-valued", {five, {27, 1}}},
      {"rank-5-equal", {five, {27, 0}}},
      {"rank-8-unordered", {eight, {24, 8}, false}},
      {"rank-8-unordered-two-valued", {eight, {24, 1}, false}},
      {"rank-8-unordered-equal", {eight, {24, 0}, false}},
      {"block-copy", copy<4, BLOCK_LOAD_VECTORIZE, BLOCK_STORE_VECTORIZE>()},
      {"block-copy-transposed", copy<16, BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE>()},
      {"block-copy-guarded", copy<8, BLOCK_LOAD_STRIPED, BLOCK_STORE_STRIPED, COPIED - 7>()},
      {"block-exchange", {any_of<Exchange<BlockExchange<Key, THREADS, 16>, false, Blocked<16>>>()}},
      {"block-reduce",
       {any_of<Reduce<BLOCK_REDUCE_WARP_REDUCTIONS>, Reduce<BLOCK_REDUCE_RAKING>,
               Reduce<BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>>()}},
      {"block-scan",
       {any_of<Scan<BLOCK_SCAN_WARP_SCANS>, Scan<BLOCK_SCAN_RAKING>,
               Scan<BLOCK_SCAN_RAKING_MEMOIZE>>()}},
      {"block-radix-sort", {any_of<RadixSort<4>, RadixSort<5>, RadixSort<6>>()}},
      {"block-radix-sort-pairs",
       {any_of<RadixSortPairs<4>, RadixSortPairs<5>, RadixSortPairs<6>>()}},
      {"block-merge-sort", {any_of<MergeSort>()}},
      {"block-histogram", {any_of<Histogram<BLOCK_HISTO_ATOMIC>>()}},
      {"block-discontinuity", {any_of<Discontinuity>()}},
      {"block-difference", {any_of<Difference>()}},
      {"block-shuffle", {any_of<Shuffle>()}},
      {"block-run-length", {any_of<RunLength>()}},
      {"warp-copy", {{{copy_in_warps, COPIED, 4}}}},
      {"warp-exchange", {any_of<Exchange<WarpExchange<Key, 8>, true, OfWarps<8>>>()}},
      {"warp-reduce", {any_of<ReduceInWarp>()}},
      {"warp-scan", {any_of<ScanInWarp>()}},
      {"warp-segmented-reduce", {any_of<SegmentedReduce>()}},
      {"warp-segmented-scan", {any_of<SegmentedScan>()}},
      {"warp-shuffle", {any_of<ShuffleInWarp>()}},
      {"warp-ballot", {any_of<Ballot>()}},
      {"warp-merge-sort", {any_of<MergeSortInWarp>()}},
  };
}

void time_collective(const std::string& id) {
  const auto all = rows();
  if (all.count(id) == 0) return;
  const Row& row = all.at(id);

  thrust::host_vector<Key> keys(row.variants[0].length);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = random_bits(i);
  thrust::device_vector<Key> input = keys, output(keys.size());

  std::vector<double> times;
  std::vector<unsigned long long> checksums;
  for (const Variant& variant : row.variants) {
    times.push_back(median_micros([&] {
      variant.kernel<<<cuda::ceil_div(variant.length, THREADS * variant.items), THREADS>>>(
          input.data().get(), output.data().get(), variant.count, row.digit);
      require(cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess,
              "launch");
    }));
    keys = output;
    checksums.push_back(0);
    for (std::size_t i = 0; i < keys.size(); ++i) checksums.back() += keys[i] * (2 * i + 1);
    require(checksums.back() == checksums[0], "the variants differ");
  }
  std::printf(row.has_checksum ? "%f %llu\n" : "%f\n",
              *std::min_element(times.begin(), times.end()), checksums[0]);
}
