// The supports of all pairs of a wide class, as a product of its bitmap matrix with itself.
// A block takes 64 branches by 64 items through shared memory, and each thread keeps 4 by 4 sums.

constexpr u32 TILE = 64;
constexpr u32 SUMS = 4;
constexpr u32 STRIDE = TILE / SUMS;
constexpr u32 STEP_QUADS = BLOCK_THREADS / TILE;
static_assert(STRIDE * STRIDE == BLOCK_THREADS, "");

DEVICE u64 pair_words(const Node& node) { return (u64)(node.end - node.first) * node.n_items; }
DEVICE u32 tiles_in_slice(const Node& node) {
    return parts_of(node.end - node.first, TILE) * parts_of(node.n_items, TILE);
}

DEVICE u32* pairs_of(const Plan& plan, const Node& node, u32 branch) {
    return at<u32>(plan, node.pairs + (branch - node.first) * node.n_items);
}

struct CountPairs {
    DEVICE u64 cost(const Plan&, const Node& node, u32) {
        return (u64)TILE * TILE * parts_of(node.quads, node.slices);
    }

    DEVICE bool run(const Plan& plan, const Node& node, Task task, bool wanted) {
        if (!wanted) return false;
        u32 across = parts_of(node.n_items, TILE), tile = task.position % tiles_in_slice(node);
        u32 first_branch = node.first + tile / across * TILE, first_item = tile % across * TILE;
        if (plan.target == ALL && first_item + TILE <= first_branch + 1) return true;
        u32 length = parts_of(node.quads, node.slices),
            first_quad = task.position / tiles_in_slice(node) * length;
        count(plan, node, first_branch, first_item, first_quad, lesser(first_quad + length, node.quads));
        return true;
    }

    DEVICE void count(const Plan& plan, const Node& node, u32 first_branch, u32 first_item, u32 first_quad,
                      u32 end_quad) {
        // Two spare quads a line keep the stores of neighbouring threads in different banks.
        struct Step {
            Quad branches[STEP_QUADS][TILE + 2], items[STEP_QUADS][TILE + 2], weights[STEP_QUADS];
        };
        SHARED(Step, step);
        const Item* items = at<Item>(plan, node.items);
        u32 line = Block::rank() % STEP_QUADS, loaded = Block::rank() / STEP_QUADS;
        u32 down = Block::rank() / STRIDE, across = Block::rank() % STRIDE;
        // Past the edge of the matrix the last bitmap is counted again, and the sums are dropped.
        const Quad* branch_bitmap = at<Quad>(plan, items[lesser(first_branch + loaded, node.end - 1)].column);
        const Quad* item_bitmap = at<Quad>(plan, items[lesser(first_item + loaded, node.n_items - 1)].column);
        u32 sums[SUMS][SUMS] = {};
        for (u32 start = first_quad; start < end_quad; start += STEP_QUADS) {
            u32 quad = lesser(start + line, end_quad - 1);
            step.branches[line][loaded] = branch_bitmap[quad] & at<Quad>(plan, node.tids)[quad];
            step.items[line][loaded] = item_bitmap[quad];
            if (loaded == 0) step.weights[line] = at<Quad>(plan, node.weights)[quad];
            Block::sync();
            for (u32 k = 0; k < lesser(STEP_QUADS, end_quad - start); k++) {
#pragma unroll
                for (u32 i = 0; i < SUMS; i++) {
#pragma unroll
                    for (u32 j = 0; j < SUMS; j++) {
                        Quad rows = step.branches[k][down + STRIDE * i] & step.items[k][across + STRIDE * j];
                        sums[i][j] += baskets_in(rows, step.weights[k]);
                    }
                }
            }
            Block::sync();
        }
#pragma unroll
        for (u32 i = 0; i < SUMS; i++) {
#pragma unroll
            for (u32 j = 0; j < SUMS; j++) {
                u32 branch = first_branch + down + STRIDE * i, item = first_item + across + STRIDE * j;
                if (branch < node.end && item < node.n_items && sums[i][j])
                    atomicAdd(pairs_of(plan, node, branch) + item, sums[i][j]);
            }
        }
    }
};

KERNEL(count_pairs) {
    CountPairs job;
    serve<Block>(plan, job);
}
