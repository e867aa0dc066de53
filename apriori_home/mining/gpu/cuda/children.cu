// Making the child of a node, whatever form its rows have: sorting out its items, reporting and storing it.

constexpr u32 NODE_COST = 30;
constexpr u32 NEAR_FIXED = 32;
constexpr u32 NEAR_PERFECT = 64;

// Nearly all families fall into one corner of the tally, which each block sums up by itself.
struct NearTally {
    u32 cells[NEAR_FIXED * NEAR_PERFECT];

    DEVICE static void add_far(const Plan& plan, u32 n_fixed, u32 n_perfect, u64 families) {
        atomicAdd(at<u64>(plan, plan.tally) + (n_fixed * plan.tally_width + n_perfect), families);
    }

    DEVICE void add(const Plan& plan, u32 n_fixed, u32 n_perfect) {
        if (plan.target != ALL) n_perfect += n_fixed, n_fixed = 0;
        if (n_fixed < NEAR_FIXED && n_perfect < NEAR_PERFECT)
            atomicAdd(&cells[n_fixed * NEAR_PERFECT + n_perfect], 1u);
        else add_far(plan, n_fixed, n_perfect, 1);
    }
};

// What a team keeps from one child to the next.
struct Expansion {
    NearTally* tally;
    u64 n_tasks = 0;
};

template <class Team, class Job>
DEVICE void expand(const Plan& plan, Job& job) {
    SHARED(NearTally, tally);
    FOR_EACH(Block, cell, NEAR_FIXED * NEAR_PERFECT) tally.cells[cell] = 0;
    Block::sync();
    job.tally = &tally;
    serve<Team>(plan, job);
    Team::claim(&counters(plan).n_tasks, job.n_tasks);
    Block::sync();
    FOR_EACH(Block, cell, NEAR_FIXED * NEAR_PERFECT) {
        if (tally.cells[cell])
            NearTally::add_far(plan, cell / NEAR_PERFECT, cell % NEAR_PERFECT, tally.cells[cell]);
    }
}

// Each thread of the team holds the same copy of this. Only `items` and `added` point to what they share.
template <class Team>
struct Child {
    Node node = {};
    Item* items;  // room for the parent's number of items
    u32* added;   // as much room, for the ids that join the prefix: the branch's, then the newly perfect
    u32 n_added = 0;
    u32 n_inherited = 0;  // of the parent's perfect items
    u32 n_tail = 0;       // the last items, which are frequent together and are reported as if perfect
    u32 reported = 0;     // the support of the family to report, or 0
    u32 address = 0;

    DEVICE Child(Item* items, u32* added) : items(items), added(added) {}

    DEVICE void begin(const Node& parent, Task task, u32 id, u32 support, u32 n_perfect) {
        node.parent = task.node, node.position = task.position, node.support = support;
        node.n_fixed = parent.n_fixed + 1, node.n_perfect = n_inherited = n_perfect;
        if (Team::rank() == 0) added[0] = id;
        n_added = 1;
    }

    // False if the search may not go so deep.
    DEVICE bool begin_branch(const Plan& plan, const Node& parent, Task task) {
        Item item = at<Item>(plan, parent.items)[branch_at(plan, parent, task.position)];
        begin(parent, task, item.id, item.support, parent.n_perfect);
        if (parent.n_fixed >= MAX_DEPTH) atomicAdd(&counters(plan).too_deep, 1ull);
        return parent.n_fixed < MAX_DEPTH;
    }

    DEVICE bool needs_items(const Plan& plan, const Node& parent, u32 branch) const {
        return plan.target != ALL || (branch + 1 < parent.n_items && node.n_fixed < plan.max_length);
    }

    // `supports.item(start, end)` gives each thread candidate start + rank, with its support in the child,
    // or with support 0 past the end. False if an excluded item is in all rows: then the branch holds
    // nothing.
    template <class Supports>
    DEVICE bool sort_out(const Plan& plan, Supports& supports, u32 n_excluded, u32 first_allowed, u32 end) {
        for (u32 start = 0; start < n_excluded; start += Team::SIZE) {
            Item item = supports.item(plan, start, n_excluded);
            if (Team::any(item.support == node.support)) return false;
            keep(item, item.support >= plan.min_count);
        }
        node.n_excluded = node.n_items;
        for (u32 start = first_allowed; start < end; start += Team::SIZE) {
            Item item = supports.item(plan, start, end);
            bool perfect = item.support == node.support;
            keep(item, item.support >= plan.min_count && !perfect);
            u32 place = Team::append(perfect, n_added);
            if (perfect) added[place] = item.id;
        }
        node.n_perfect += n_added - 1;
        sort<Team>(items + node.n_excluded, node.n_items - node.n_excluded);
        return true;
    }

    DEVICE void keep(Item item, bool kept) {
        u32 place = Team::append(kept, node.n_items);
        if (kept) items[place] = item;
    }

    // Decides what to report, and which branches can hold a set of a wanted length.
    DEVICE void settle(const Plan& plan) {
        u32 length = node.n_fixed + node.n_perfect;
        u32 missing = plan.min_length - lesser(plan.min_length, length + 1);
        bool longest = (plan.target == ALL ? node.n_fixed : length) >= plan.max_length;
        node.first = node.n_excluded;
        node.end = longest ? node.first : node.n_items - lesser(missing, node.n_items - node.first);
        reported = plan.target == MAXIMAL && node.n_items ? 0 : node.support;
        if (plan.target == ALL && plan.listing && !longest && length >= plan.min_length) {
            node.n_free = lesser(node.n_perfect, length + 1 - plan.min_length);
            if (lesser(node.n_perfect, plan.max_length - node.n_fixed) > MAX_DEPTH)
                atomicAdd(&counters(plan).too_deep, 1ull);
        }
    }

    DEVICE bool has_branches() const { return node.first < node.end; }

    // Claims all the memory that the child needs, with `row_words` at `node.tids`, and then reports it.
    // False if some was refused, and then nothing was reported. The whole crew must come here.
    DEVICE bool publish(const Plan& plan, const Node& parent, u64 row_words, Expansion& expansion) {
        if (!has_branches()) row_words = 0;
        bool stored = has_branches() || node.n_free;
        u64 item_words = has_branches() ? (u64)node.n_items * ITEM_WORDS : 0;
        u64 prefix_words = plan.listing ? node.n_fixed + node.n_perfect : 0;
        u64 head_words = whole_quads(sizeof(Node) / 4 + item_words + prefix_words), room_words = 0,
            table_words = 0;
        if (has_branches()) {
            node.room_quads = quads_worth_shrinking_to(plan, node, items);
            room_words = matrix_words(node.n_items, node.room_quads);
            if (node.end - node.first >= plan.wide_branches && node.quads >= plan.wide_quads)
                table_words = whole_quads(pair_words(node));
            if (room_words > plan.most_extra) room_words = 0;
            if (table_words > plan.most_extra) table_words = 0;
        }
        Counters& all = counters(plan);
        Claim memory =
            claim_record<Team>(stored, head_words + row_words + room_words + table_words, &all.nodes_claimed,
                               &all.nodes_refused, plan.most_nodes, plan.node_words);

        u32 length = node.n_fixed + (plan.target == ALL ? 0 : node.n_perfect + n_tail);
        bool listed = plan.listing && reported && !memory.refused && plan.min_length <= length &&
                      length <= plan.max_length;
        Claim set = claim_record<Team>(listed, length, &all.sets_claimed, &all.sets_refused,
                                       plan.most_listed_sets, plan.most_listed_items);
        if (memory.refused) return false;
        if (stored && !set.refused) address = plan.nodes + memory.word;
        if (stored && Team::rank() == 0) at<u32>(plan, plan.fresh)[memory.record] = address;
        if (set.refused) return false;

        if (stored) {
            node.items = address + sizeof(Node) / 4, node.prefix = node.items + item_words;
            node.tids = address + head_words;
            node.room = room_words ? node.tids + row_words : 0;
            node.pairs = table_words ? node.tids + row_words + room_words : 0;
            expansion.n_tasks += node.n_free + node.end - node.first;
            if (plan.listing) write_prefix(plan, parent);
        }
        if (listed) list(plan, parent, set, length);
        if (!plan.listing && reported && Team::rank() == 0)
            expansion.tally->add(plan, node.n_fixed, node.n_perfect + n_tail);
        return true;
    }

    // Writes the parent's sorted items and the first `count` added ones as one sorted list.
    DEVICE void write_itemset(const Plan& plan, const Node& parent, u32* itemset, u32 count) {
        u32 n_old = parent.n_fixed + (plan.target == ALL ? 0 : parent.n_perfect);
        sort<Team>(added, count);
        merge<Team>(itemset, at<u32>(plan, parent.prefix), n_old, added, count);
        Team::sync();
    }

    DEVICE void write_prefix(const Plan& plan, const Node& parent) {
        u32* prefix = at<u32>(plan, node.prefix);
        write_itemset(plan, parent, prefix, plan.target == ALL ? 1 : n_added);
        if (plan.target != ALL) return;
        sort<Team>(added + 1, n_added - 1);
        merge<Team>(prefix + node.n_fixed, at<u32>(plan, parent.prefix) + parent.n_fixed, n_inherited,
                    added + 1, n_added - 1);
    }

    DEVICE void list(const Plan& plan, const Node& parent, Claim set, u32 length) {
        FOR_EACH(Team, index, n_tail) added[n_added + index] = items[node.n_items - n_tail + index].id;
        write_itemset(plan, parent, at<u32>(plan, plan.listed_items + set.word),
                      plan.target == ALL ? 1 : n_added + n_tail);
        if (Team::rank() != 0) return;
        at<u32>(plan, plan.listed_ends)[set.record] = set.word + length;
        at<u32>(plan, plan.listed_counts)[set.record] = reported;
    }

    // After `publish` has given it an address.
    DEVICE void store(const Plan& plan) {
        if (has_branches())
            FOR_EACH(Team, index, node.n_items) at<Item>(plan, node.items)[index] = items[index];
        if (Team::rank() != 0) return;
        *at<Node>(plan, address) = node;
        if (node.room || node.pairs)
            at<Task>(plan, plan.chores)[atomicAdd(&counters(plan).n_chores, 1ull)] = {address, 0};
    }
};
