// Just enough of CUDA to run the kernels on a CPU. Every thread of every block is a fiber, and a seeded
// scheduler picks among them at each barrier, vote, shuffle and atomic, so that a missing barrier shows.
// Threads that meet at different calls, or never meet, end the launch with an error.

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __builtin_assume(fact)
#define SHARED(Type, name) Type& name = *(Type*)shim::shared<__COUNTER__, sizeof(Type)>()

struct Index {
    unsigned x;
};
static Index threadIdx, blockIdx, gridDim;

namespace shim {

constexpr int MOST_BLOCKS = 4, THREADS = 256, WARP = 32, STACK_BYTES = 1 << 16;
enum Outcome { FINE, DEADLOCK, DIVERGED, PARTIAL_MASK };

struct Fiber {
    jmp_buf place;
    bool started;
};

// Values alternate between two rows, because a thread may reach the next meeting before the others have read.
struct Meeting {
    int arrived, round, site;
    uint64_t values[2][THREADS], flags[2];
};

static Fiber fibers[MOST_BLOCKS * THREADS];
static Meeting warps[MOST_BLOCKS * THREADS / WARP], blocks[MOST_BLOCKS];
static int ready[MOST_BLOCKS * THREADS], n_ready, n_alive, current, launch_number;
static jmp_buf host;
static uint64_t random_state;
static void (*body)();

static unsigned below(unsigned bound) {
    random_state = random_state * 6364136223846793005ull + 1442695040888963407ull;
    return (random_state >> 32) * bound >> 32;
}

[[noreturn]] static void end_launch(Outcome outcome) { _longjmp(host, 1 + outcome); }

static void enter();

[[noreturn]] static void run_another() {
    if (!n_ready) end_launch(n_alive ? DEADLOCK : FINE);
    // Mostly a recent one, so that some warps run far ahead of the others.
    int chosen = n_ready - 1 - below(n_ready > WARP && below(64) ? WARP : n_ready);
    current = ready[chosen];
    ready[chosen] = ready[--n_ready];
    threadIdx.x = current % THREADS, blockIdx.x = current / THREADS;
    if (fibers[current].started) _longjmp(fibers[current].place, 1);
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {malloc(STACK_BYTES), 0, STACK_BYTES};
    makecontext(&context, enter, 0);
    setcontext(&context);
    abort();
}

__attribute__((noinline)) static void pause() {
    if (!_setjmp(fibers[current].place)) run_another();
}

static void enter() {
    fibers[current].started = true;
    for (;;) {
        body();
        n_alive--;
        pause();
    }
}

static void maybe_pause() {
    if (below(4)) return;
    ready[n_ready++] = current;
    pause();
}

struct Met {
    const uint64_t* values;
    uint64_t flags;
};

static Met meet(Meeting& meeting, int size, int site, uint64_t value) {
    int row = meeting.round & 1, rank = current % size, first = current - rank;
    if (!meeting.arrived) meeting.site = site, meeting.flags[row] = 0;
    if (meeting.site != site) end_launch(DIVERGED);
    meeting.values[row][rank] = value;
    meeting.flags[row] |= uint64_t(value != 0) << rank % WARP;
    if (++meeting.arrived == size) {
        meeting.arrived = 0, meeting.round++;
        for (int fiber = first; fiber < first + size; fiber++) ready[n_ready++] = fiber;
    }
    pause();
    return {meeting.values[row], meeting.flags[row]};
}

static Met meet_warp(unsigned mask, int site, uint64_t value) {
    if (mask != ~0u) end_launch(PARTIAL_MASK);
    return meet(warps[current / WARP], WARP, site, value);
}

// A block's shared memory starts as rubbish in each launch.
template <int, size_t SIZE>
void* shared() {
    alignas(16) static char memory[MOST_BLOCKS][(SIZE + 15) / 16 * 16];
    static int filled[MOST_BLOCKS];
    if (filled[blockIdx.x] != launch_number) memset(memory[blockIdx.x], 0xa5, SIZE);
    filled[blockIdx.x] = launch_number;
    return memory[blockIdx.x];
}

template <class T>
T exchange(T* address, T value) {
    T old = *address;
    *address = value;
    maybe_pause();
    return old;
}

static int launch(void (*kernel)(), int n_blocks, uint64_t seed) {
    body = kernel, gridDim.x = n_blocks, random_state = seed, launch_number++;
    n_ready = n_alive = n_blocks * THREADS;
    int turn = below(n_ready / WARP) * WARP;
    for (int fiber = 0; fiber < n_ready; fiber++) ready[fiber] = (fiber + turn) % n_ready;
    int ended = _setjmp(host);
    if (!ended) run_another();
    if (ended != 1 + FINE) {
        for (Fiber& fiber : fibers) fiber.started = false;
        memset(warps, 0, sizeof warps), memset(blocks, 0, sizeof blocks);
    }
    return ended - 1;
}

}  // namespace shim

#define SITE int site = __builtin_LINE()
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline void __syncthreads(SITE) { shim::meet(shim::blocks[blockIdx.x], shim::THREADS, site, 0); }
inline int __syncthreads_or(int flag, SITE) {
    return shim::meet(shim::blocks[blockIdx.x], shim::THREADS, site, flag).flags != 0;
}
inline void __syncwarp(SITE) { shim::meet_warp(~0u, site, 0); }
inline unsigned __ballot_sync(unsigned mask, int flag, SITE) {
    return shim::meet_warp(mask, site, flag).flags;
}
inline int __any_sync(unsigned mask, int flag, SITE) { return __ballot_sync(mask, flag, site) != 0; }

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned lane, SITE) {
    return shim::meet_warp(mask, site, value).values[lane];
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned bits, SITE) {
    return __shfl_sync(mask, value, threadIdx.x % shim::WARP ^ bits, site);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned step, SITE) {
    unsigned lane = threadIdx.x % shim::WARP;
    return __shfl_sync(mask, value, lane < step ? lane : lane - step, site);
}

template <class T>
T atomicAdd(T* address, T value) {
    return shim::exchange<T>(address, *address + value);
}
template <class T>
T atomicAnd(T* address, T value) {
    return shim::exchange<T>(address, *address & value);
}
template <class T>
T atomicOr(T* address, T value) {
    return shim::exchange<T>(address, *address | value);
}
template <class T>
T atomicMin(T* address, T value) {
    return shim::exchange<T>(address, value < *address ? value : *address);
}
template <class T>
T atomicCAS(T* address, T expected, T value) {
    return shim::exchange<T>(address, *address == expected ? value : *address);
}

template <class Argument>
int launch_with(void (*kernel)(Argument), const void* argument, int n_blocks, uint64_t seed) {
    static void (*chosen)(Argument);
    static Argument copy;
    chosen = kernel, copy = *(const Argument*)argument;
    return shim::launch([] { chosen(copy); }, n_blocks, seed);
}
