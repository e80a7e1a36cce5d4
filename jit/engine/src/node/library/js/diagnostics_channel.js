// `diagnostics_channel`. Libraries open channels as they load, whether or not anything listens.
function load({ Map, Promise, Reflect }, require, native) {
  const { checkFunction, unsupported } = require('internal/checks');
  const PHASES = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];
  const channels = new Map();

  class Channel {
    #subscribers = [];

    constructor(name) {
      this.name = name;
    }

    get hasSubscribers() {
      return this.#subscribers.length > 0;
    }
    subscribe(subscriber) {
      this.#subscribers = [...this.#subscribers, checkFunction(subscriber, 'subscription')];
    }

    unsubscribe(subscriber) {
      const index = this.#subscribers.indexOf(subscriber);
      if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
      return index >= 0;
    }

    publish(message) {
      for (const subscriber of this.#subscribers) {
        try {
          subscriber(message, this.name);
        } catch (error) {
          native.nextTick(() => {
            throw error;
          });
        }
      }
    }

    runStores(message, action, receiver, ...args) {
      this.publish(message);
      return Reflect.apply(action, receiver, args);
    }
  }
  Channel.prototype.bindStore = unsupported('diagnostics_channel.Channel.bindStore');

  function channel(name) {
    if (!channels.has(name)) channels.set(name, new Channel(name));
    return channels.get(name);
  }

  class TracingChannel {
    constructor(source) {
      for (const phase of PHASES)
        this[phase] = typeof source === 'string' ? channel(`tracing:${source}:${phase}`) : source[phase];
    }

    get hasSubscribers() {
      return PHASES.some((phase) => this[phase].hasSubscribers);
    }
    subscribe(handlers) {
      for (const phase of PHASES) if (handlers[phase]) this[phase].subscribe(handlers[phase]);
    }
    unsubscribe(handlers) {
      return PHASES.map((phase) => !handlers[phase] || this[phase].unsubscribe(handlers[phase])).every((done) => done);
    }

    #fail(context, error) {
      context.error = error;
      this.error.publish(context);
      return error;
    }

    #between(start, end, context, action) {
      start.publish(context);
      try {
        return action();
      } catch (error) {
        throw this.#fail(context, error);
      } finally {
        end.publish(context);
      }
    }

    traceSync(action, context = {}, receiver, ...args) {
      if (!this.hasSubscribers) return Reflect.apply(action, receiver, args);
      return this.#between(
        this.start,
        this.end,
        context,
        () => (context.result = Reflect.apply(action, receiver, args)),
      );
    }

    tracePromise(action, context = {}, receiver, ...args) {
      if (!this.hasSubscribers) return Reflect.apply(action, receiver, args);
      const settled = () => this.#between(this.asyncStart, this.asyncEnd, context, () => context.result);
      return Promise.resolve(
        this.#between(this.start, this.end, context, () => Reflect.apply(action, receiver, args)),
      ).then(
        (result) => ((context.result = result), settled()),
        (error) => (this.#fail(context, error), settled(), Promise.reject(error)),
      );
    }

    traceCallback(action, position = -1, context = {}, receiver, ...args) {
      if (!this.hasSubscribers) return Reflect.apply(action, receiver, args);
      const callback = checkFunction(args.at(position), 'callback');
      args.splice(position, 1, (error, ...results) => {
        if (error) this.#fail(context, error);
        else context.result = results[0];
        return this.#between(this.asyncStart, this.asyncEnd, context, () => callback(error, ...results));
      });
      return this.#between(this.start, this.end, context, () => Reflect.apply(action, receiver, args));
    }
  }

  return {
    Channel,
    channel,
    hasSubscribers: (name) => channel(name).hasSubscribers,
    subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
    unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
    tracingChannel: (source) => new TracingChannel(source),
  };
}
