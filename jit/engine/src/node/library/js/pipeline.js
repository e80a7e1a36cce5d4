// `stream.pipeline`, and `stream/consumers`.
function load({ Array, JSON, Promise, Symbol }, require, native) {
  const { abortError, checkFunction } = require('internal/checks');
  const { finished } = require('internal/stream_base');
  const Readable = require('internal/readable');
  const { Buffer } = require('buffer');

  const isStream = (value) => typeof value?.on === 'function';
  const isIterable = (value) => !!(value?.[Symbol.asyncIterator] ?? value?.[Symbol.iterator]);

  // A stage is a stream, an iterable at the start, or a function from the previous stage to an iterable or, at the end, a promise.
  function pipeline(...stages) {
    const callback = checkFunction(stages.pop(), 'streams[stream.length - 1]');
    const hasOptions = typeof stages.at(-1) === 'object' && !isStream(stages.at(-1)) && !isIterable(stages.at(-1));
    const { signal, end = true } = hasOptions ? stages.pop() : {};
    if (stages.length === 1 && Array.isArray(stages[0])) [stages] = stages;
    if (stages.length < 2) throw native.typeError('ERR_MISSING_ARGS', 'The "streams" argument must be specified');

    const streams = [];
    let pending = 0,
      failure,
      result,
      previous;
    function abandon(error) {
      // A stream that closes early does so because of another's error, which says more.
      if (!failure || failure.code === 'ERR_STREAM_PREMATURE_CLOSE') failure = error;
      for (const stream of streams) stream.destroy?.(error);
    }
    function settle(error) {
      if (error) abandon(error);
      if (--pending === 0) native.nextTick(callback, failure, result);
    }

    stages.forEach((stage, index) => {
      const isLast = index === stages.length - 1,
        isPiped = index > 0 && isStream(stage);
      if (typeof stage === 'function') stage = index === 0 ? stage({ signal }) : stage(previous, { signal });
      if (isLast && !isStream(stage) && !isIterable(stage)) {
        pending++;
        return Promise.resolve(stage).then((value) => ((result = value), settle()), settle);
      }
      const stream = isStream(stage) ? stage : Readable.from(stage);
      if (isPiped) previous.pipe(stream, { end: end || !isLast });
      else if (isLast) stream.resume();
      previous = stream;
      if (stream._isStdio || (isLast && !end)) return;
      pending++;
      streams.push(stream);
      finished(stream, { readable: !isLast || !isPiped, writable: isPiped }, settle);
    });
    if (signal?.aborted) abandon(abortError(signal));
    else signal?.addEventListener('abort', () => abandon(abortError(signal)));
    return previous;
  }

  async function buffer(source) {
    const chunks = [];
    for await (const chunk of source) chunks.push(Buffer.from(chunk));
    return Buffer.concat(chunks);
  }
  const text = async (source) => (await buffer(source)).toString();
  const consumers = {
    buffer,
    text,
    json: async (source) => JSON.parse(await text(source)),
    arrayBuffer: async (source) => (await buffer(source)).buffer,
  };

  return { pipeline, consumers };
}
