let value, done = true;
while (entries !== void 0) {
  if (position < entries.length) {
    const key = entries[position];
    position += width;
    if (key === entries) continue;
    value = yields === 2 ? key : yields === 1 ? entries[position - 1] : [key, entries[position - 1]];
    done = false;
    break;
  }
  // A list that its table has left is empty.
  if (entries.length === 0) {
    position = $movedPosition(entries, position);
    entries = $movedEntries(entries);
  } else {
    entries = void 0;
  }
}
