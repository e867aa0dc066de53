// The threads that do one task together: one, a warp or a block. The search is written once, for any team.
//
// A crew is the threads that take tasks in step: the warp, or for a Block the block. All threads of a team
// must reach its functions together, and all threads of a crew must reach `claim` and `any_in_crew` together.

#define DEVICE __device__ __forceinline__
#define KERNEL(name) \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS) name(Plan plan)
#ifndef SHARED
#define SHARED(Type, name) __shared__ Type name
#endif

constexpr u32 LANES = 32;
constexpr u32 EVERY_LANE = 0xffffffffu;

template <class T>
DEVICE T lesser(T a, T b) {
    return b < a ? b : a;
}
template <class T>
DEVICE T greater(T a, T b) {
    return a < b ? b : a;
}
DEVICE u32 parts_of(u32 whole, u32 part) { return (whole + part - 1) / part; }
DEVICE u32 lane() { return threadIdx.x % LANES; }
DEVICE u32 flags_before(u32 ballot) { return __popc(ballot & ((1u << lane()) - 1)); }

struct Thread {
    static constexpr u32 SIZE = 1;
    DEVICE static u32 rank() { return 0; }
    DEVICE static void sync() {}
    DEVICE static u32 sum(u32 value) { return value; }
    DEVICE static bool any(bool flag) { return flag; }
    DEVICE static bool any_in_crew(bool flag) { return __any_sync(EVERY_LANE, flag); }

    // Gives each flagged thread of the team the next place in a list of `length` entries.
    DEVICE static u32 append(bool flag, u32& length) {
        length += flag;
        return length - flag;
    }

    // Adds the team's amount to the counter, and returns what stood there before.
    DEVICE static u64 claim(u64* counter, u64 amount) {
        if (!any_in_crew(amount != 0)) return 0;
        u64 through = amount, before = 0;
        for (u32 step = 1; step < LANES; step *= 2) {
            u64 earlier = __shfl_up_sync(EVERY_LANE, through, step);
            if (lane() >= step) through += earlier;
        }
        if (lane() == LANES - 1) before = atomicAdd(counter, through);
        return __shfl_sync(EVERY_LANE, before, LANES - 1) + through - amount;
    }
};

struct Warp {
    static constexpr u32 SIZE = LANES;
    DEVICE static u32 rank() { return lane(); }
    DEVICE static void sync() { __syncwarp(); }
    DEVICE static bool any(bool flag) { return __any_sync(EVERY_LANE, flag); }
    DEVICE static bool any_in_crew(bool flag) { return any(flag); }

    DEVICE static u32 sum(u32 value) {
        for (u32 step = LANES / 2; step; step /= 2) value += __shfl_xor_sync(EVERY_LANE, value, step);
        return value;
    }

    DEVICE static u32 append(bool flag, u32& length) {
        u32 ballot = __ballot_sync(EVERY_LANE, flag), place = length + flags_before(ballot);
        length += __popc(ballot);
        return place;
    }

    DEVICE static u64 claim(u64* counter, u64 amount) {
        u64 before = lane() == 0 && amount ? atomicAdd(counter, amount) : 0;
        return __shfl_sync(EVERY_LANE, before, 0);
    }
};

struct Block {
    static constexpr u32 SIZE = BLOCK_THREADS;
    DEVICE static u32 rank() { return threadIdx.x; }
    DEVICE static void sync() { __syncthreads(); }
    DEVICE static bool any(bool flag) { return __syncthreads_or(flag); }
    DEVICE static bool any_in_crew(bool flag) { return any(flag); }

    DEVICE static u32 append(bool flag, u32& length) {
        struct Counts {
            u32 of_warp[SIZE / LANES];
        };
        SHARED(Counts, counts);
        u32 ballot = __ballot_sync(EVERY_LANE, flag), place = length + flags_before(ballot);
        if (lane() == 0) counts.of_warp[rank() / LANES] = __popc(ballot);
        sync();
        for (u32 warp = 0; warp < SIZE / LANES; warp++) {
            if (warp < rank() / LANES) place += counts.of_warp[warp];
            length += counts.of_warp[warp];
        }
        sync();
        return place;
    }

    DEVICE static u64 claim(u64* counter, u64 amount) {
        SHARED(u64, claimed);
        if (rank() == 0) claimed = amount ? atomicAdd(counter, amount) : 0;
        sync();
        u64 before = claimed;
        sync();
        return before;
    }
};

#define FOR_EACH(Team, index, count) for (u32 index = Team::rank(); index < (count); index += Team::SIZE)
