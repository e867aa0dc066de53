// Shrinking a node's data: its bitmaps become rows, equal rows merge, and the rows become shorter bitmaps.

constexpr u32 WORTH_SHRINKING = 5;
constexpr float CORRELATION = 0.3f;
constexpr u32 NO_ROW = ~0u;

// Work is counted in quads intersected.
DEVICE u64 shrinking_cost(const Node& node) { return 4000 + (u64)node.n_rows * (10 + node.n_items / 2); }

// Rows that differ only in excluded items are kept or lost together, and a closure needs all of them.
DEVICE u32 first_telling(const Plan& plan, const Node& node) {
    return plan.target == CLOSED ? node.n_excluded : 0;
}

// The intersections in the subtree, if its items were all like the median one and nearly independent.
DEVICE float expected_pairs(const Plan& plan, const Node& node, const Item* items) {
    u32 n_allowed = node.n_items - node.n_excluded;
    float keeps = (float)items[node.n_excluded + n_allowed / 2].support / node.support;
    keeps += (1 - keeps) * CORRELATION;
    u32 deepest = lesser(lesser(n_allowed, plan.max_length - node.n_fixed), 12u);
    float support = node.support * keeps, sets = n_allowed, pairs = 0;
    for (u32 length = 1; length < deepest && (length == 1 || support >= plan.min_count); length++) {
        float longer = (float)(n_allowed - length) / (length + 1);
        pairs += sets * (node.n_excluded + longer);
        sets *= longer, support *= keeps;
    }
    return pairs;
}

// The width to set aside for shorter bitmaps, or 0 if making them would not pay.
DEVICE u32 quads_worth_shrinking_to(const Plan& plan, const Node& node, const Item* items) {
    if (node.quads < 2 || node.n_items - node.n_excluded < WORTH_SHRINKING) return 0;
    if (shrinking_cost(node) > plan.longest_task) return 0;
    float share = lesser((float)(node.n_items - first_telling(plan, node)) / node.matrix_items, 1.0f);
    float left = 1 + node.n_rows * share * share / QUAD_ROWS;
    float saved = 2 * left > node.quads ? 0 : expected_pairs(plan, node, items) * (node.quads - left);
    if (100 * saved < (float)plan.shrink_percent * shrinking_cost(node)) return 0;
    return lesser(node.quads * 3 / 4, node.n_rows / QUAD_ROWS + 4);
}

struct Shrinking {
    // A row has a bit per item. The allowed items begin on a word, so merging never writes what it compares.
    u32 n_rows, excluded_words, row_words, n_slots;
    u32 *bits, *weights, *merged_weights, *sources, *slots;

    DEVICE Shrinking(const Node& node)
        : n_rows(node.n_rows),
          excluded_words(parts_of(node.n_excluded, 32)),
          row_words(excluded_words + parts_of(node.n_items - node.n_excluded, 32)),
          n_slots(2 * n_rows + 32 * (PLANES + QUAD_WORDS)) {}

    DEVICE u64 scratch_words() const { return (u64)n_rows * (row_words + 3) + n_slots; }

    DEVICE void run(const Plan& plan, Node& node, u32* scratch) {
        SHARED(Planes, planes);
        weights = scratch, merged_weights = weights + n_rows, sources = merged_weights + n_rows;
        slots = sources + n_rows, bits = slots + n_slots;
        planes.clear();
        find_rows(plan, node);
        read_rows(plan, node);
        merge_rows(plan.target == CLOSED ? excluded_words : 0);
        FOR_EACH(Block, row, n_rows) planes.count(merged_weights[row]);
        u32 quads = planes.lay_out();
        if (quads > node.room_quads) return;
        planes.begin_matrix(plan, node, node.room, quads);
        node.matrix_items = node.n_items - first_telling(plan, node);
        write_bitmaps(plan, node, planes);
    }

    DEVICE u32& word_of(u32 row, u32 word) { return bits[(u64)word * n_rows + row]; }

    DEVICE void find_rows(const Plan& plan, const Node& node) {
        SHARED(u32, n_found);
        if (Block::rank() == 0) n_found = 0;
        Block::sync();
        FOR_EACH(Block, word, node.quads * QUAD_WORDS) {
            u32 rows = at<u32>(plan, node.tids)[word];
            u32 row = rows ? atomicAdd(&n_found, (u32)__popc(rows)) : 0;
            for (; rows; rows &= rows - 1) sources[row++] = 32 * word + __ffs(rows) - 1;
        }
        FOR_EACH(Block, slot, n_slots) slots[slot] = NO_ROW;
        Block::sync();
    }

    DEVICE void read_rows(const Plan& plan, const Node& node) {
        const Item* items = at<Item>(plan, node.items);
        FOR_EACH(Block, row, n_rows) {
            u32 source = sources[row] / 32, bit = sources[row] % 32;
            for (u32 word = 0; word < row_words; word++) {
                bool excluded = word < excluded_words;
                u32 first = excluded ? 32 * word : node.n_excluded + 32 * (word - excluded_words);
                u32 count = lesser((excluded ? node.n_excluded : node.n_items) - first, 32u), held = 0;
                for (u32 item = 0; item < count; item++)
                    held |= (at<u32>(plan, items[first + item].column)[source] >> bit & 1) << item;
                word_of(row, word) = held;
            }
            weights[row] = at<u32>(plan, node.weights)[source], merged_weights[row] = 0;
        }
        Block::sync();
    }

    // The first of equal rows to reach the hash table takes the weight of all. Rows without an allowed item
    // go.
    DEVICE void merge_rows(u32 first_compared) {
        FOR_EACH(Block, row, n_rows) {
            u32 digest = 0, allowed = 0;
            for (u32 word = first_compared; word < row_words; word++) {
                digest = (digest ^ digest >> 15 ^ word_of(row, word)) * 0x9e3779b1u;
                if (word >= excluded_words) allowed |= word_of(row, word);
            }
            if (!allowed) continue;
            u32 slot = (u64)digest * n_slots >> 32, twin;
            for (;; slot = slot + 1 == n_slots ? 0 : slot + 1) {
                twin = atomicCAS(&slots[slot], NO_ROW, row);
                if (twin == NO_ROW) twin = row;
                u32 word = first_compared;
                while (word < row_words && word_of(twin, word) == word_of(row, word)) word++;
                if (word == row_words) break;
            }
            atomicAdd(&merged_weights[twin], weights[row]);
            if (twin == row) continue;
            for (u32 word = 0; word < first_compared; word++)
                atomicAnd(&word_of(twin, word), word_of(row, word));
        }
        Block::sync();
    }

    DEVICE void write_bitmaps(const Plan& plan, const Node& node, Planes& planes) {
        u32 *row_at = slots, words = node.quads * QUAD_WORDS;
        FOR_EACH(Block, place, 32 * words) row_at[place] = NO_ROW;
        Block::sync();
        FOR_EACH(Block, row, n_rows) {
            for (u32 weight = merged_weights[row]; weight; weight &= weight - 1)
                row_at[planes.place(weight)] = row;
        }
        Block::sync();
        FOR_EACH(Block, cell, node.n_items * words) {
            u32 item = cell % node.n_items, word = cell / node.n_items, held = 0;
            u32 bit = item < node.n_excluded ? item : 32 * excluded_words + item - node.n_excluded;
            for (u32 place = 0; place < 32; place++) {
                u32 row = row_at[32 * word + place];
                if (row != NO_ROW) held |= (word_of(row, bit / 32) >> bit % 32 & 1) << place;
            }
            at<u32>(plan, own_column(node, item))[word] = held;
        }
        FOR_EACH(Block, item, node.n_items) at<Item>(plan, node.items)[item].column = own_column(node, item);
    }
};
