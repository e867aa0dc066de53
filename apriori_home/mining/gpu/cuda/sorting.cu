// Sorting and merging by a team.

// The order of the branches, as on the CPU.
DEVICE bool operator<(const Item& a, const Item& b) {
    return a.support != b.support ? a.support < b.support : a.id < b.id;
}

// The team need not be in step before, and is afterwards.
template <class Team, class T>
DEVICE void sort(T* values, u32 length) {
    if constexpr (Team::SIZE == 1) {
        for (u32 next = 1; next < length; next++) {
            T value = values[next];
            u32 place = next;
            for (; place && value < values[place - 1]; place--) values[place] = values[place - 1];
            values[place] = value;
        }
    } else {
        // A bitonic network whose comparisons all point one way, so that the length may be any.
        Team::sync();
        for (u32 run = 1; run < length; run *= 2) {
            for (u32 gap = run; gap; gap /= 2) {
                for (u32 pair = Team::rank();; pair += Team::SIZE) {
                    u32 low = pair + (pair & ~(gap - 1)), high = gap == run ? low ^ (2 * run - 1) : low + gap;
                    if (low >= length) break;
                    if (high >= length) continue;
                    T a = values[low], b = values[high];
                    if (b < a) values[low] = b, values[high] = a;
                }
                Team::sync();
            }
        }
    }
}

DEVICE u32 count_below(const u32* ascending, u32 length, u32 value) {
    u32 low = 0;
    while (low < length) {
        u32 middle = (low + length) / 2;
        if (ascending[middle] < value) low = middle + 1;
        else length = middle;
    }
    return low;
}

// Both lists ascend, and share no value.
template <class Team>
DEVICE void merge(u32* merged, const u32* a, u32 n_a, const u32* b, u32 n_b) {
    FOR_EACH(Team, index, n_a) merged[index + count_below(b, n_b, a[index])] = a[index];
    FOR_EACH(Team, index, n_b) merged[index + count_below(a, n_a, b[index])] = b[index];
}
