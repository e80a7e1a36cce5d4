function (items, map, receiver) {
  return (async () => {
    if (map !== void 0) $expectFunction(map);
    const asyncMethod = $iteratorMethod(items, true);
    const method = asyncMethod === void 0 ? $iteratorMethod(items, false) : asyncMethod;
    let result, count = 0;
    if (method === void 0) {
      const object = $toObject(items, 'fromAsync'), length = $toLength(object.length);
      result = $constructArray(this, length);
      for (; count < length; count++) {
        const item = await object[count];
        $defineElement(result, count, map === void 0 ? item : await $call(map, receiver, item, count));
      }
    } else {
      result = $constructArray(this);
      // The loop must not read the method a second time.
      for await (const item of $iterableOf(items, method, method === asyncMethod)) {
        $defineElement(result, count, map === void 0 ? item : await $call(map, receiver, item, count));
        count++;
      }
    }
    result.length = count;
    return result;
  })();
}
