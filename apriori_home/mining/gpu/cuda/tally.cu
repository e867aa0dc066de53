// Counting families by their numbers of fixed and perfect items. Closed and maximal sets have only a length.
// Nearly all fall into a small window, which each block sums up by itself. The rest are sent out one by one.

struct Family {
    u32 n_fixed, n_perfect;

    DEVICE Family(const Plan& plan, u32 fixed, u32 perfect)
        : n_fixed(plan.target == ALL ? fixed : 0),
          n_perfect(plan.target == ALL ? perfect : fixed + perfect) {}

    // TALLY_CELLS or more outside the window.
    DEVICE u32 cell(const Plan& plan) const {
        u32 column = n_perfect - plan.least_perfect;
        return column < plan.tally_width ? (n_fixed - plan.least_fixed) * plan.tally_width + column
                                         : TALLY_CELLS;
    }
};

// Lies in shared memory.
struct Tally {
    u32 cells[TALLY_CELLS];

    DEVICE void clear() {
        FOR_EACH(Block, cell, TALLY_CELLS) cells[cell] = 0;
        Block::sync();
    }

    DEVICE void flush(const Plan& plan) {
        Block::sync();
        FOR_EACH(Block, cell, TALLY_CELLS) {
            if (cells[cell]) atomicAdd(at<u64>(plan, plan.tally) + cell, (u64)cells[cell]);
        }
    }
};
