function () {
  return (async () => {
    const resources = $takeResources(this);
    let error, hasFailed = false, mustAwait = false, hasAwaited = false;
    for (let end = resources.length; end > 0; end -= 3) {
      if (resources[end - 3] === void 0) {
        mustAwait = true;
        continue;
      }
      try {
        const result = $release(resources[end - 3], resources[end - 2], resources[end - 1]);
        hasAwaited = true;
        await result;
      } catch (thrown) {
        error = hasFailed ? $suppress(thrown, error) : thrown;
        hasFailed = true;
      }
    }
    if (mustAwait && !hasAwaited) await void 0;
    if (hasFailed) throw error;
  })();
}
