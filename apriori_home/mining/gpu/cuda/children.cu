// Making the child of a node, whatever form its rows have: sorting out its items, reporting and storing it.

constexpr u32 NODE_COST = 30;

// What a team keeps from one child to the next.
struct Expansion {
    Tally* tally;
    u64 n_tasks = 0;
};

template <class Team, class Job>
DEVICE void expand(const Plan& plan, Job& job) {
    SHARED(Tally, tally);
    tally.clear();
    job.tally = &tally;
    serve<Team>(plan, job);
    Team::claim(&counters(plan).n_tasks, job.n_tasks);
    tally.flush(plan);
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
        bool stored = has_branches() || node.n_free;
        Sizes sizes = stored ? sizes_for(plan, row_words) : Sizes{};
        Counters& all = counters(plan);
        Claim memory =
            claim_record<Team>(stored, sizes.head + sizes.rows + sizes.room + sizes.pairs, &all.nodes_claimed,
                               &all.nodes_refused, plan.most_nodes, plan.node_words);

        Family family(plan, node.n_fixed, node.n_perfect + n_tail);
        u32 length = plan.target == ALL ? family.n_fixed : family.n_perfect;
        bool sent = reported && !memory.refused &&
                    (plan.listing ? plan.min_length <= length && length <= plan.max_length
                                  : family.cell(plan) >= TALLY_CELLS);
        Claim output = claim_record<Team>(sent, plan.listing ? length : 0, &all.output_claimed,
                                          &all.output_refused, plan.most_outputs, plan.most_listed_items);
        if (memory.refused) return false;
        if (stored && !output.refused) address = plan.nodes + memory.word;
        if (stored && Team::rank() == 0) at<u32>(plan, plan.fresh)[memory.record] = address;
        if (output.refused) return false;

        if (stored) {
            node.items = address + sizeof(Node) / 4, node.prefix = node.items + sizes.items;
            node.tids = address + sizes.head;
            node.room = sizes.room ? node.tids + sizes.rows : 0;
            node.pairs = sizes.pairs ? node.tids + sizes.rows + sizes.room : 0;
            expansion.n_tasks += node.n_free + node.end - node.first;
            if (plan.listing) write_prefix(plan, parent);
        }
        if (sent && plan.listing) list(plan, parent, output.word);
        if (Team::rank() != 0) return true;
        if (sent) {
            Output* record = at<Output>(plan, plan.outputs) + output.record;
            *record = plan.listing ? Output{output.word + length, reported}
                                   : Output{family.n_fixed, family.n_perfect};
        } else if (reported && !plan.listing) {
            atomicAdd(&expansion.tally->cells[family.cell(plan)], 1u);
        }
        return true;
    }

    // In words. The head is the node, its items and its prefix.
    struct Sizes {
        u64 items, head, rows, room, pairs;
    };

    DEVICE Sizes sizes_for(const Plan& plan, u64 row_words) {
        Sizes sizes = {};
        if (has_branches()) {
            sizes.items = (u64)node.n_items * ITEM_WORDS, sizes.rows = row_words;
            node.room_quads = quads_worth_shrinking_to(plan, node, items);
            sizes.room = matrix_words(node.n_items, node.room_quads);
            if (node.end - node.first >= plan.wide_branches && node.quads >= plan.wide_quads)
                sizes.pairs = whole_quads(pair_words(node));
            if (sizes.room > plan.most_extra) sizes.room = 0;
            if (sizes.pairs > plan.most_extra) sizes.pairs = 0;
        }
        sizes.head =
            whole_quads(sizeof(Node) / 4 + sizes.items + (plan.listing ? node.n_fixed + node.n_perfect : 0));
        return sizes;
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

    DEVICE void list(const Plan& plan, const Node& parent, u32 start) {
        FOR_EACH(Team, index, n_tail) added[n_added + index] = items[node.n_items - n_tail + index].id;
        write_itemset(plan, parent, at<u32>(plan, plan.listed_items + start),
                      plan.target == ALL ? 1 : n_added + n_tail);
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
