// Weighted rows as bitmaps: a row enters one plane for each set bit of its weight. A plane begins on a word.

constexpr u32 PLANES = 31;

// Lies in shared memory. The block clears it, counts all rows, lays it out, and then places the rows.
struct Planes {
    u32 sizes[PLANES], cursors[PLANES], first_words[PLANES + 1];

    DEVICE void clear() {
        FOR_EACH(Block, plane, PLANES) sizes[plane] = 0;
        Block::sync();
    }

    DEVICE void count(u32 weight) {
        for (; weight; weight &= weight - 1) atomicAdd(&sizes[__ffs(weight) - 1], 1u);
    }

    // Returns the quads in a bitmap.
    DEVICE u32 lay_out() {
        Block::sync();
        if (Block::rank() == 0) {
            first_words[0] = 0;
            for (u32 plane = 0; plane < PLANES; plane++) {
                cursors[plane] = 32 * first_words[plane];
                first_words[plane + 1] = first_words[plane] + parts_of(sizes[plane], 32);
            }
        }
        Block::sync();
        return greater(parts_of(first_words[PLANES], QUAD_WORDS), 1u);
    }

    // The row's place in the plane of the lowest bit of `weight`.
    DEVICE u32 place(u32 weight) { return atomicAdd(&cursors[__ffs(weight) - 1], 1u); }

    // Gives the node a matrix at this address: its tids, its weights, and then room for the items' bitmaps.
    DEVICE void begin_matrix(const Plan& plan, Node& node, u32 address, u32 quads) {
        node.quads = quads, node.tids = address, node.weights = address + quads * QUAD_WORDS;
        FOR_EACH(Block, word, quads * QUAD_WORDS) {
            u32 plane = 0;
            while (plane + 1 < PLANES && first_words[plane + 1] <= word) plane++;
            u32 before = 32 * (word - first_words[plane]), left = sizes[plane] - lesser(sizes[plane], before);
            at<u32>(plan, node.tids)[word] = left >= 32 ? ~0u : (1u << left) - 1;
            at<u32>(plan, node.weights)[word] = 1u << plane;
        }
    }
};

DEVICE u64 matrix_words(u32 n_items, u32 quads) { return (n_items + 2ull) * quads * QUAD_WORDS; }
DEVICE u32 own_column(const Node& node, u32 item) { return node.tids + matrix_words(item, node.quads); }
