// From new nodes to queues of tasks: first the chores that they set memory aside for, then their branches.

struct Prepare {
    Scratch<Block> scratch;

    DEVICE u64 cost(const Plan&, const Node& node, u32) {
        return (node.room ? shrinking_cost(node) : 0) + (node.pairs ? pair_words(node) : 0);
    }

    DEVICE bool run(const Plan& plan, Node node, Task task, bool wanted) {
        if (!wanted) return false;
        Shrinking shrinking(node);
        if (node.room && whole_quads(shrinking.scratch_words()) <= plan.scratch_words) {
            if (!scratch.reserve(plan, shrinking.scratch_words())) return false;
            shrinking.run(plan, node, at<u32>(plan, scratch.address));
        }
        if (node.pairs) {
            FOR_EACH(Block, pair, pair_words(node)) at<u32>(plan, node.pairs)[pair] = 0;
            // No more tiles than pairs: the host counts on that when it makes room for the queues.
            node.slices =
                lesser<u64>(parts_of(node.quads, plan.slice_quads), pair_words(node) / tiles_in_slice(node));
            Block::claim(&counters(plan).n_tiles, node.slices * tiles_in_slice(node));
        }
        if (Block::rank() == 0) *at<Node>(plan, task.node) = node;
        return true;
    }
};

KERNEL(prepare) {
    Prepare job;
    serve<Block>(plan, job);
}

// When all sets are wanted, a node's first positions belong to its perfect items.
DEVICE u32 free_positions(const Plan& plan, const Node& node) {
    return plan.target == ALL ? node.n_perfect : 0;
}

DEVICE u32 branch_at(const Plan& plan, const Node& node, u32 position) {
    return position - free_positions(plan, node) + node.n_excluded;
}

DEVICE void write_tasks(Task* tasks, u32 count, u32 node, u32 first_position) {
    for (u32 index = 0; index < count; index++) tasks[index] = {node, first_position + index};
}

// Tasks for one thread fill the queue from the front, and tasks for a warp from the back.
KERNEL(enqueue) {
    Task* queue = at<Task>(plan, plan.queue);
    for (u32 start = blockIdx.x * BLOCK_THREADS; start < plan.end; start += gridDim.x * BLOCK_THREADS) {
        u32 address = start + threadIdx.x < plan.end ? at<u32>(plan, plan.fresh)[start + threadIdx.x] : 0;
        Node node = address ? *at<Node>(plan, address) : Node{};
        bool light = node.n_items <= plan.light_items && node.quads <= plan.light_quads;
        u32 n_branches = node.end - node.first, n_tiles = node.slices * tiles_in_slice(node);
        u32 front = Thread::claim(&counters(plan).light_queued, node.n_free + (light ? n_branches : 0));
        u32 back = Thread::claim(&counters(plan).heavy_queued, light ? 0 : n_branches);
        u32 tile = Thread::claim(&counters(plan).tiles_queued, n_tiles);
        u32 place = light ? front + node.n_free : plan.n_tasks - back - n_branches;
        write_tasks(queue + front, node.n_free, address, 0);
        write_tasks(queue + place, n_branches, address,
                    free_positions(plan, node) + node.first - node.n_excluded);
        write_tasks(at<Task>(plan, plan.tiles) + tile, n_tiles, address, 0);
    }
}
