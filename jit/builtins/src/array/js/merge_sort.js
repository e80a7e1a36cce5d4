function (items, count, compare) {
  // Stable. Short runs are sorted by binary insertion, then merged bottom up between two lists.
  // Up to 63 items are one run, which makes the same comparisons as V8 does.
  let width = count < 64 ? 64 : 16;
  for (let start = 0; start + 1 < count; start += width) {
    const end = start + width < count ? start + width : count;

    // A prefix that is in order is kept, and one that strictly descends is reversed.
    const descends = compare(items[start + 1], items[start]) < 0;
    let next = start + 2;
    while (next < end && compare(items[next], items[next - 1]) < 0 === descends) next++;
    for (let low = start, high = next - 1; descends && low < high; low++, high--) {
      const item = items[low];
      items[low] = items[high];
      items[high] = item;
    }

    for (; next < end; next++) {
      const item = items[next];
      let low = start, high = next;
      while (low < high) {
        const middle = low + ((high - low) >> 1);
        if (compare(item, items[middle]) < 0) high = middle;
        else low = middle + 1;
      }
      for (let index = next; index > low; index--) items[index] = items[index - 1];
      items[low] = item;
    }
  }
  if (count <= width) return items;

  let from = items, to = $newList(count);
  for (; width < count; width *= 2) {
    for (let start = 0; start < count; start += 2 * width) {
      const middle = start + width < count ? start + width : count;
      const end = middle + width < count ? middle + width : count;
      let left = start, right = middle, out = start;
      if (middle < end && compare(from[middle], from[middle - 1]) < 0) {
        while (left < middle && right < end) {
          to[out++] = compare(from[right], from[left]) < 0 ? from[right++] : from[left++];
        }
      }
      while (left < middle) to[out++] = from[left++];
      while (right < end) to[out++] = from[right++];
    }
    const merged = to;
    to = from;
    from = merged;
  }
  return from;
}
