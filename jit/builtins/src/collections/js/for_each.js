if (typeof callback !== 'function') $expectFunction(callback);
let position = 0;
for (;;) {
  for (; position < entries.length; position += width) {
    const key = entries[position];
    if (key !== entries) $call(callback, receiver, entries[position + width - 1], key, this);
  }
  // A list that its table has left is empty.
  if (entries.length > 0) return;
  position = $movedPosition(entries, position);
  entries = $movedEntries(entries);
  if (entries === void 0) return;
}
