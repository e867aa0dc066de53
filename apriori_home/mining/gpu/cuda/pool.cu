// What lies in the pool, and how teams take memory and tasks from it. No team ever waits for another.

struct alignas(16) Quad {
    u32 x, y, z, w;
};

struct Item {
    u32 support, id, column;
};

// The branch at this position of a node, or this tile of its pairs. A finished task has no node.
struct alignas(8) Task {
    u32 node, position;
};

// A listed set: where its items end, and its support. When counting, a family: its fixed and perfect items.
struct alignas(8) Output {
    u32 first, second;
};

static_assert(sizeof(Quad) == 4 * QUAD_WORDS && sizeof(Item) == 4 * ITEM_WORDS, "");
static_assert(sizeof(Task) == 4 * TASK_WORDS && sizeof(Output) == 4 * OUTPUT_WORDS, "");
constexpr u32 QUAD_ROWS = 32 * QUAD_WORDS;

DEVICE Quad operator&(Quad a, Quad b) { return {a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w}; }
DEVICE u32 rows_in(Quad rows) { return __popc(rows.x) + __popc(rows.y) + __popc(rows.z) + __popc(rows.w); }

DEVICE u32 baskets_in(Quad rows, Quad weights) {
    return __popc(rows.x) * weights.x + __popc(rows.y) * weights.y + __popc(rows.z) * weights.z +
           __popc(rows.w) * weights.w;
}

DEVICE u64 whole_quads(u64 words) { return (words + QUAD_WORDS - 1) / QUAD_WORDS * QUAD_WORDS; }

template <class T>
DEVICE T* at(const Plan& plan, u32 address) {
    u32* pool = (u32*)plan.pool;
    __builtin_assume(__isGlobal(pool));
    return (T*)(pool + address);
}

DEVICE Counters& counters(const Plan& plan) { return *at<Counters>(plan, 0); }

// One record and some words, out of a stock that the host has set.
struct Claim {
    u32 record, word;
    bool refused;
};

template <class Team>
DEVICE Claim claim_record(bool wanted, u64 words, u64* claimed, u64* refused, u32 most_records,
                          u32 most_words) {
    // Every team may overdraw once, and that must not carry into the records.
    bool possible = words <= most_words;
    u64 before = Team::claim(claimed, wanted && possible ? (1ull << CLAIM_SHIFT) + words : 0);
    u64 record = before >> CLAIM_SHIFT, word = before - (record << CLAIM_SHIFT);
    bool overdrawn = wanted && possible && (record >= most_records || word + words > most_words);
    if (overdrawn && Team::rank() == 0) atomicMin(refused, before);
    return {(u32)record, (u32)word, overdrawn || (wanted && !possible)};
}

// A team's working memory for the length of a launch.
template <class Team>
struct Scratch {
    u32 address = 0, words = 0;

    DEVICE bool reserve(const Plan& plan, u64 wanted) {
        if (wanted <= words) return true;
        if (whole_quads(wanted) > plan.scratch_words) return false;
        wanted = whole_quads(lesser<u64>(greater<u64>(wanted, 2ull * words), plan.scratch_words));
        u64 start = Team::claim(&counters(plan).scratch, wanted);
        if (start + wanted > plan.scratch_words) return false;
        address = plan.scratch + start, words = wanted;
        return true;
    }
};

// Takes tasks until the queue or the launch's budget is used up, or until one cannot be done.
// `job.run` returns whether it did the task; if not, it must have left no trace. It is also called without
// one, because a thread with nothing to do must still join the claims of its crew.
template <class Team, class Job>
DEVICE void serve(const Plan& plan, Job& job) {
    Task* queue = at<Task>(plan, plan.queue);
    u32 finished = 0;
    for (;;) {
        u64 index = plan.first + Team::claim(&counters(plan).cursor, 1);
        if (!Team::any_in_crew(index < plan.end)) break;
        Task task = index < plan.end ? queue[index] : Task{0, 0};
        Node node = task.node ? *at<Node>(plan, task.node) : Node{};
        u64 spent = Team::claim(&counters(plan).spent, task.node ? job.cost(plan, node, task.position) : 0);
        Team::sync();
        bool done = job.run(plan, node, task, task.node && spent <= plan.budget);
        bool left = task.node && !done;
        if (Team::rank() == 0 && done) queue[index].node = 0;
        if (Team::rank() == 0 && left) atomicMin(&counters(plan).unfinished, index);
        finished += done;
        if (Team::any_in_crew(left)) break;
    }
    Team::claim(&counters(plan).finished, finished);
}
