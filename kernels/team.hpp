// Teams, and the loops that they share out.
//
// Every thread runs a team's own code, and holds its own copy of each variable. The copies stay
// equal, since only closures see which member they run on, and closures cannot write them. So all
// threads take the same branches and reach the same barriers. A side effect of the team's own code
// goes through `single`. The same goes for a warp within a closure of `Warps`.
#pragma once
#include "group.hpp"
#include "reduce.hpp"

namespace sokko {
namespace team {

// For the collectives, two buffers and a workspace for the team and one for each warp. Then
// scratch.
extern __shared__ u128 dynamic_shared[];

SOKKO_FUNCTION u8* buffers() { return reinterpret_cast<u8*>(dynamic_shared); }
SOKKO_FUNCTION u8* workspace() { return buffers() + 2 * SOKKO_TEAM_BUFFER; }
SOKKO_FUNCTION u8* warp_workspace(u32 warp) {
  return workspace() + SOKKO_TEAM_WORKSPACE + warp * SOKKO_WARP_WORKSPACE;
}
SOKKO_FUNCTION u8* shared_scratch() { return warp_workspace(BLOCK_WARPS); }

template <int RANK>
struct Box {
  Array<usize, RANK> start, extents;

  SOKKO_FUNCTION usize count() const {
    usize count = 1;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) count *= extents[axis];
    return count;
  }

  // In row-major order.
  SOKKO_FUNCTION Array<usize, RANK> operator[](usize position) const {
    Array<usize, RANK> index;
#pragma unroll
    for (int axis = RANK - 1; axis >= 0; --axis) {
      const usize offset = axis == 0 ? position : position % extents[axis];
      // Lets the bounds checks on scratch of fixed extents fold away.
      __builtin_assume(offset < extents[axis]);
      index[axis] = start[axis] + offset;
      if (axis != 0) position /= extents[axis];
    }
    return index;
  }
};

SOKKO_FUNCTION usize length(usize start, usize end) { return end > start ? end - start : 0; }

template <int RANK>
SOKKO_FUNCTION Box<RANK> whole(const Shape<RANK>& shape) {
  return {{}, shape.extents};
}

// As `Group::check_corners` in src/team/group.rs.
template <class Group, int RANK, class Check>
SOKKO_FUNCTION Unit check_corners(Box<RANK> box, Check check) {
  Array<usize, RANK> last;
#pragma unroll
  for (int axis = 0; axis < RANK; ++axis) {
    if (box.extents[axis] == 0) return {};
    last[axis] = box.start[axis] + integer::min(box.extents[axis] - 1, usize(1) << 62);
  }
  check(box.start);
  return check(last);
}

template <class Group, int RANK, class Check>
SOKKO_FUNCTION Unit check_corners(const Shape<RANK>& shape, Check check) {
  return check_corners<Group>(whole(shape), check);
}

// Ends a call in which a member may have failed, so that all leave or none does.
template <class Group>
SOKKO_FUNCTION bool any_failed(Context& context) {
  return context.failed = Group::any(context.failed);
}

// Called by a whole team that has failed. Where no one waits for its result it stops on the spot,
// and the code that follows a check then need not allow for the other outcome.
SOKKO_FUNCTION Failed leave(Failed) {
  if (!SOKKO_TEAMS_REDUCE) end_thread();
  return {};
}

// Runs `effect` on one thread, after all that came before and before all that follows.
template <class Group, class Effect>
SOKKO_FUNCTION auto single(Effect effect) {
  using Runner = If<IS_SAME<Group, Warps>, Threads, Group>;
  decltype(effect()) result{};
  Group::barrier();
  if (Runner::member() == 0) result = effect();
  if constexpr (!IS_SAME<decltype(result), Unit>) result = Group::broadcast(result);
  Group::barrier();
  return result;
}

// Lets all threads of a group change their own copies of an element, then stores one of those.
template <class Group, class T, class Change>
SOKKO_FUNCTION auto with_copy(T* element, Change change) {
  T copy = *element;
  const auto result = change(&copy);
  single<Group>([&] { return *element = copy, Unit{}; });
  return result;
}

template <class Group, int RANK, class Body>
SOKKO_FUNCTION void share_out(Box<RANK> box, Body body, usize first_round = 0) {
  const usize count = box.count();
  if constexpr (IS_SAME<Group, Warps>) {
    // The shuffle shows the compiler that the lanes stay together.
    const u32 warp = read_lane(Warps::member(), 0);
#pragma unroll 1
    for (usize position = warp; position < count; position += Warps::MEMBERS) body(box[position]);
  } else {
    const usize full_rounds = count / Group::MEMBERS;
    __builtin_assume(Group::member() < Group::MEMBERS);
#pragma unroll 4
    for (usize round = first_round; round < full_rounds; ++round)
      body(box[round * Group::MEMBERS + Group::member()]);
    const usize last = full_rounds * Group::MEMBERS + Group::member();
    if (count % Group::MEMBERS != 0 && last < count) body(box[last]);
  }
}

template <class Group, int RANK, class Body>
SOKKO_FUNCTION Unit for_each(Box<RANK> box, Body body) {
  share_out<Group>(box, body);
  Group::barrier();
  return {};
}

template <class Group, class T, int RANK, class Body>
SOKKO_FUNCTION Unit update(const View<T, RANK>& view, Body body) {
  // A member changes a few small elements in registers. With no store between those calls, their
  // loads overlap, and what they all read is read once.
  constexpr int BATCH = 4;
  const Box<RANK> box = whole(view);
  usize done = 0;
  Group::barrier();
  if constexpr (!IS_SAME<Group, Warps> && sizeof(T) <= 16) {
    __builtin_assume(Group::member() < Group::MEMBERS);
    for (; box.count() - done >= BATCH * Group::MEMBERS; done += BATCH * Group::MEMBERS) {
      const auto index = [&](int item) {
        return box[done + item * Group::MEMBERS + Group::member()];
      };
      T copies[BATCH];
#pragma unroll
      for (int item = 0; item < BATCH; ++item) {
        copies[item] = view[index(item)];
        body(index(item), &copies[item]);
      }
#pragma unroll
      for (int item = 0; item < BATCH; ++item) view[index(item)] = copies[item];
    }
  }
  share_out<Group>(
      box,
      [&](Array<usize, RANK> index) SOKKO_INLINED {
        if constexpr (IS_SAME<Group, Warps>) {
          with_copy<Lanes>(&view[index], [&](T* copy) SOKKO_INLINED { return body(index, copy); });
        } else {
          body(index, &view[index]);
        }
      },
      done / Group::MEMBERS);
  Group::barrier();
  return {};
}

template <class Group, class T, class Body>
SOKKO_FUNCTION Unit update_rows(const View<T, 2>& view, Body body) {
  Group::barrier();
  return for_each<Group>(Box<1>{{}, {{view.extents[0]}}}, [&](Array<usize, 1> index) SOKKO_INLINED {
    body(index, access::row(view, index));
  });
}

template <class Group, class T, class Body>
SOKKO_FUNCTION Unit update_chunks(const View<T, 1>& view, usize length, Body body) {
  Group::barrier();
  const Box<1> chunks{{}, {{integer::div_ceil(view.extents[0], length)}}};
  return for_each<Group>(chunks, [&](Array<usize, 1> index) SOKKO_INLINED {
    body(index, access::tile(view, Array<usize, 1>{{length}}, index));
  });
}

template <class Group, int RANK, class T, class Single, class Combine, class Body>
SOKKO_FUNCTION T reduce(Box<RANK> box, T total, Single single, Combine combine, Body body) {
  share_out<Group>(box, [&](Array<usize, RANK> index)
                            SOKKO_INLINED { total = combine(total, single(body(index))); });
  total = Group::fold(total, combine);
  Group::barrier();
  return total;
}

template <class Group, class T, class Single, class Combine, class Body, class Consume>
SOKKO_FUNCTION T scan(Box<1> box, const T identity, Single single, Combine combine, Body body,
                      Consume consume) {
  T running = identity;
  for (usize first = 0; first < box.count(); first += Group::MEMBERS) {
    const usize position = first + Group::member();
    const bool is_inside = position < box.count();
    const T value = is_inside ? combine(identity, single(body(box[position]))) : identity;

    T total;
    const T exclusive = combine(running, Group::scan(value, identity, total, combine));
    if (is_inside) consume(box[position], Pair<T, T>{exclusive, combine(exclusive, value)});
    running = combine(running, total);
    Group::barrier();
  }
  return running;
}

template <class Group, class Element, class T, class Single, class Combine, class Body,
          class Consume>
SOKKO_FUNCTION T scan_into(const View<Element, 1>& view, T identity, Single single, Combine combine,
                           Body body, Consume consume) {
  Group::barrier();
  return scan<Group>(
      whole(view), identity, single, combine,
      [&](Array<usize, 1> index) SOKKO_INLINED { return body(index, &view[index]); },
      [&](Array<usize, 1> index, Pair<T, T> prefix)
          SOKKO_INLINED { consume(index, &view[index], prefix); });
}

// Mirrors `Packer::scratch` in src/parallel/device/parameters.rs.
template <int RANK>
struct ScratchPlace {
  Array<usize, RANK> extents;
  usize offset;
};

// Zeroes a team's scratch. It is read only after a barrier.
template <class T, int RANK>
SOKKO_FUNCTION View<T, RANK> scratch(void* memory, ScratchPlace<RANK> place) {
  View<T, RANK> view{{place.extents, {}, 0},
                     reinterpret_cast<T*>(static_cast<u8*>(memory) + place.offset)};
  usize length = 1;
#pragma unroll
  for (int axis = RANK - 1; axis >= 0; --axis) {
    view.strides[axis] = length;
    length *= place.extents[axis];
  }
  for (usize first = 0; first < length; first += BLOCK_THREADS) {
    if (first + threadIdx.x < length) view.data[first + threadIdx.x] = T{};
  }
  return view;
}

template <int RANK>
struct League {
  Box<RANK> box;
  u8* large_scratch;
  usize large_scratch_bytes;

  SOKKO_FUNCTION u8* own_scratch() const {
    return large_scratch + blockIdx.x * large_scratch_bytes;
  }
};

// Runs `body` for each team that falls to this block.
template <int RANK, class Body>
SOKKO_FUNCTION void run(const Context& context, const League<RANK>& league, Body body) {
  if (!SOKKO_TEAM_ROUNDS) return void(body(league.box[blockIdx.x]));
#pragma unroll 1
  for (usize team = blockIdx.x; team < league.box.count() && !context.failed; team += gridDim.x) {
    if (team != blockIdx.x) __syncthreads();
    body(league.box[team]);
  }
}

}  // namespace team
}  // namespace sokko
