// Eclat on bitmaps: one task builds one child. Small nodes take a thread for each, and large ones a warp.

template <class Team>
DEVICE u32 shared_support(const Quad* tids, const Quad* bitmap, const Quad* weights, u32 quads) {
    u32 sum = 0;
    FOR_EACH(Team, quad, quads) sum += baskets_in(tids[quad] & bitmap[quad], weights[quad]);
    return Team::sum(sum);
}

template <class Team>
struct BitmapSupports {
    const Item* items;
    const Quad *tids, *weights;
    u32 quads;
    const u32* counted;  // the supports, if the tiles have found them already

    DEVICE Item item(const Plan& plan, u32 start, u32 end) const {
        u32 own = start + Team::rank();
        Item item = own < end ? items[own] : Item{};
        if (Team::SIZE > 1 && !counted && quads >= Team::SIZE) {
            for (u32 other = start; other < lesser(start + Team::SIZE, end); other++) {
                u32 support = shared_support<Team>(tids, at<Quad>(plan, items[other].column), weights, quads);
                if (other == own) item.support = support;
            }
        } else if (own < end) {
            item.support = counted
                               ? counted[own]
                               : shared_support<Thread>(tids, at<Quad>(plan, item.column), weights, quads);
        }
        return item;
    }
};

// When the last items are frequent together, so is every subset of them, and only all of them can be maximal.
// They then count as perfect, and their branches need no search.
template <class Team>
DEVICE void look_ahead(const Plan& plan, Child<Team>& child, const Quad* tids, Quad* tail) {
    Node& node = child.node;
    const Quad* weights = at<Quad>(plan, node.weights);
    u32 start = node.n_items - 1, support = child.items[start].support;
    for (const Quad* rows = tids;; rows = tail) {
        const Quad* joining = at<Quad>(plan, child.items[start].column);
        FOR_EACH(Team, quad, node.quads) tail[quad] = rows[quad] & joining[quad];
        if (start == node.n_excluded) break;
        u32 longer =
            shared_support<Team>(tail, at<Quad>(plan, child.items[start - 1].column), weights, node.quads);
        if (longer < plan.min_count) break;
        start--, support = longer;
    }
    if (plan.target == MAXIMAL) {
        Team::sync();
        BitmapSupports<Team> supports = {child.items, tail, weights, node.quads, nullptr};
        // The later items are the likelier to join the tail.
        for (u32 end = start; end && support; end -= lesser(end, Team::SIZE)) {
            if (Team::any(supports.item(plan, end - lesser(end, Team::SIZE), end).support >= plan.min_count))
                support = 0;
        }
    }
    node.end = lesser(node.end, start);
    child.n_tail = node.n_items - start, child.reported = support;
}

template <class Team>
struct ExpandBitmaps : Expansion {
    DEVICE u64 cost(const Plan& plan, const Node& parent, u32 position) {
        u64 own = NODE_COST + (plan.listing ? parent.n_fixed + parent.n_perfect : 0);
        if (position < free_positions(plan, parent)) return own;
        u64 others = parent.n_items - (plan.target == ALL ? branch_at(plan, parent, position) : 0);
        return own + 4 * others + ((parent.pairs && plan.target != MAXIMAL ? 0 : others) + 4) * parent.quads;
    }

    // `bitmaps` has room for two.
    DEVICE bool build(const Plan& plan, const Node& parent, Task task, bool wanted, Child<Team> child,
                      Quad* bitmaps) {
        if (wanted && task.position < free_positions(plan, parent)) {
            u32 n_left = parent.n_perfect - 1 - task.position;
            child.begin(parent, task, at<u32>(plan, parent.prefix)[parent.n_fixed + n_left], parent.support,
                        n_left);
            child.settle(plan);
        } else if (wanted && child.begin_branch(plan, parent, task)) {
            descend(plan, parent, branch_at(plan, parent, task.position), child, bitmaps);
        }
        if (!child.publish(plan, parent, parent.quads * QUAD_WORDS, *this)) return false;
        if (child.address) {
            if (child.has_branches())
                FOR_EACH(Team, quad, parent.quads) at<Quad>(plan, child.node.tids)[quad] = bitmaps[quad];
            child.store(plan);
        }
        return wanted;
    }

    DEVICE void descend(const Plan& plan, const Node& parent, u32 branch, Child<Team>& child, Quad* tids) {
        Node& node = child.node;
        if (child.needs_items(plan, parent, branch)) {
            const Item* items = at<Item>(plan, parent.items);
            const Quad *old_tids = at<Quad>(plan, parent.tids),
                       *bitmap = at<Quad>(plan, items[branch].column);
            u32 n_rows = 0;
            FOR_EACH(Team, quad, parent.quads) n_rows += rows_in(tids[quad] = old_tids[quad] & bitmap[quad]);
            Team::sync();
            node.n_rows = Team::sum(n_rows);
            node.quads = parent.quads, node.weights = parent.weights, node.matrix_items = parent.matrix_items;
            const u32* counted = parent.pairs ? pairs_of(plan, parent, branch) : nullptr;
            BitmapSupports<Team> supports = {items, tids, at<Quad>(plan, node.weights), node.quads, counted};
            if (!child.sort_out(plan, supports, plan.target == ALL ? 0 : branch, branch + 1, parent.n_items))
                return;
        }
        child.settle(plan);
        bool tail_is_one_family = plan.target == MAXIMAL || (plan.target == ALL && !plan.listing);
        if (tail_is_one_family && child.has_branches()) look_ahead(plan, child, tids, tids + node.quads);
    }
};

struct ExpandLight : ExpandBitmaps<Thread> {
    DEVICE bool run(const Plan& plan, const Node& parent, Task task, bool wanted) {
        Item items[LIGHT_ITEMS];
        u32 added[LIGHT_ITEMS];
        Quad bitmaps[2 * LIGHT_QUADS];
        return build(plan, parent, task, wanted, {items, added}, bitmaps);
    }
};

struct ExpandHeavy : ExpandBitmaps<Warp> {
    Scratch<Warp> scratch;

    DEVICE bool run(const Plan& plan, const Node& parent, Task task, bool wanted) {
        u32 bitmap_words = 2 * parent.quads * QUAD_WORDS;
        if (!wanted || !scratch.reserve(plan, bitmap_words + (u64)parent.n_items * (ITEM_WORDS + 1)))
            return false;
        Item* items = at<Item>(plan, scratch.address + bitmap_words);
        return build(plan, parent, task, true, {items, (u32*)(items + parent.n_items)},
                     at<Quad>(plan, scratch.address));
    }
};

KERNEL(expand_light) {
    ExpandLight job;
    expand<Thread>(plan, job);
}

KERNEL(expand_heavy) {
    ExpandHeavy job;
    expand<Warp>(plan, job);
}
