// Occurrence delivery, for many items that are rarely together: a block reads only the rows of its branch,
// and gives the child bitmaps over just those. A row is item positions, and then minus its weight.

struct Occurrences {
    const int* rows;
    const u32* starts;
    u32 count;

    DEVICE Occurrences(const Plan& plan, const Node& node, u32 branch) : rows(at<int>(plan, node.rows)) {
        const u32* bounds = at<u32>(plan, at<Item>(plan, node.items)[branch].column);
        starts = at<u32>(plan, bounds[0]), count = bounds[1] - bounds[0];
    }

    DEVICE const int* row(u32 index) const { return rows + starts[index]; }

    DEVICE u32 weight(u32 index) const {
        const int* cell = row(index);
        while (*cell >= 0) cell++;
        return -*cell;
    }
};

struct ListSupports {
    const Item* items;
    const u32 *sums, *candidates;

    // Until the child has bitmaps, an item's column is its position in the parent.
    DEVICE Item item(const Plan&, u32 start, u32 end) const {
        if (start + Block::rank() >= end) return {};
        u32 position = candidates[start + Block::rank()];
        return {sums[position], items[position].id, position};
    }
};

struct ExpandLists : Expansion {
    Scratch<Block> scratch;
    u32* sums;  // one per item, and zero between tasks

    DEVICE u64 cost(const Plan& plan, const Node& parent, u32 position) {
        return 1000 + 100ull * Occurrences(plan, parent, branch_at(plan, parent, position)).count;
    }

    DEVICE bool run(const Plan& plan, const Node& parent, Task task, bool wanted) {
        SHARED(Planes, planes);
        u32 most = plan.most_list_items;
        bool first_task = !scratch.address;
        if (!wanted || !scratch.reserve(plan, (u64)most * (ITEM_WORDS + 3))) return false;
        sums = at<u32>(plan, scratch.address);
        if (first_task) FOR_EACH(Block, position, most) sums[position] = 0;
        planes.clear();

        Child<Block> child((Item*)(sums + 3 * most), sums + 2 * most);
        if (!child.begin_branch(plan, parent, task)) return true;
        u32 branch = branch_at(plan, parent, task.position);
        Occurrences rows(plan, parent, branch);
        if (child.needs_items(plan, parent, branch) && !find_items(plan, parent, branch, rows, child, planes))
            return true;
        child.settle(plan);

        Node& node = child.node;
        node.quads = planes.lay_out();
        for (u32 plane = 0; plane < PLANES; plane++) node.n_rows += planes.sizes[plane];
        // These rows have never been merged, and sparse ones seldom merge to less than a quarter.
        node.matrix_items = 2 * node.n_items;
        if (child.has_branches() && (u64)node.n_items * node.quads > plan.longest_task) return false;
        if (!child.publish(plan, parent, matrix_words(node.n_items, node.quads), *this)) return false;
        if (child.has_branches()) write_bitmaps(plan, rows, child, planes);
        if (child.address) child.store(plan);
        return true;
    }

    // An item becomes a candidate when its sum reaches the threshold: excluded from the front, allowed from
    // the back.
    DEVICE bool find_items(const Plan& plan, const Node& parent, u32 branch, const Occurrences& rows,
                           Child<Block>& child, Planes& planes) {
        struct Found {
            u32 n_excluded, n_allowed;
        };
        SHARED(Found, found);
        u32 most = plan.most_list_items, *candidates = sums + most;
        if (Block::rank() == 0) found = {0, 0};
        Block::sync();
        FOR_EACH(Block, index, rows.count) {
            u32 weight = rows.weight(index);
            planes.count(weight);
            for (const int* cell = rows.row(index); *cell >= 0; cell++) {
                u32 position = *cell;
                if (position == branch) continue;
                u32 before = atomicAdd(&sums[position], weight);
                if (before >= plan.min_count || before + weight < plan.min_count) continue;
                if (position < branch) candidates[atomicAdd(&found.n_excluded, 1u)] = position;
                else candidates[most - 1 - atomicAdd(&found.n_allowed, 1u)] = position;
            }
        }
        Block::sync();
        ListSupports supports = {at<Item>(plan, parent.items), sums, candidates};
        bool alive = child.sort_out(plan, supports, found.n_excluded, most - found.n_allowed, most);
        FOR_EACH(Block, index, rows.count) {
            for (const int* cell = rows.row(index); *cell >= 0; cell++) sums[*cell] = 0;
        }
        Block::sync();
        return alive;
    }

    DEVICE void write_bitmaps(const Plan& plan, const Occurrences& rows, Child<Block>& child,
                              Planes& planes) {
        Node& node = child.node;
        u32* columns = sums;
        planes.begin_matrix(plan, node, node.tids, node.quads);
        FOR_EACH(Block, quad, node.n_items * node.quads) at<Quad>(plan, own_column(node, 0))[quad] = {};
        FOR_EACH(Block, item, node.n_items) columns[child.items[item].column] = own_column(node, item);
        Block::sync();
        FOR_EACH(Block, index, rows.count) {
            for (u32 weight = rows.weight(index); weight; weight &= weight - 1) {
                u32 place = planes.place(weight);
                for (const int* cell = rows.row(index); *cell >= 0; cell++) {
                    if (columns[*cell])
                        atomicOr(at<u32>(plan, columns[*cell] + place / 32), 1u << place % 32);
                }
            }
        }
        Block::sync();
        FOR_EACH(Block, item, node.n_items) {
            columns[child.items[item].column] = 0;
            child.items[item].column = own_column(node, item);
        }
    }
};

KERNEL(expand_lists) {
    ExpandLists job;
    expand<Block>(plan, job);
}
