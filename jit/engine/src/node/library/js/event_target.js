// `Event`, `EventTarget`, `AbortController` and `DOMException`. There is no tree, so an event has only its target's phase.
function load({ Error, Map, Object, Symbol }, require, native) {
  const { custom, showAs, webClass } = require('internal/checks');

  // In the order of their legacy codes, from 1.
  const NAMES = (
    'IndexSize DOMStringSize HierarchyRequest WrongDocument InvalidCharacter NoDataAllowed NoModificationAllowed NotFound ' +
    'NotSupported InUseAttribute InvalidState Syntax InvalidModification Namespace InvalidAccess Validation TypeMismatch Security ' +
    'Network Abort URLMismatch QuotaExceeded Timeout InvalidNodeType DataClone'
  )
    .split(' ')
    .map((name) => `${name}Error`);

  class DOMException extends Error {
    #name;
    #message;

    constructor(message = '', options = 'Error') {
      const hasOptions = typeof options === 'object' && options !== null;
      super(undefined, hasOptions ? options : undefined);
      [this.#name, this.#message] = [`${hasOptions ? (options.name ?? 'Error') : options}`, `${message}`];
      this.stack = `${this.stack}`.replace(/.*/, () => `${this}`);
    }

    get name() {
      return #name in this ? this.#name : 'Error';
    }
    get message() {
      return #message in this ? this.#message : '';
    }
    get code() {
      return NAMES.indexOf(this.name) + 1;
    }
  }

  let dispatch;

  class Event {
    static NONE = 0;
    static CAPTURING_PHASE = 1;
    static AT_TARGET = 2;
    static BUBBLING_PHASE = 3;
    #type;
    #options;
    #time = native.elapsed();
    #target = null;
    #isDispatching = false;
    #isPrevented = false;
    #isStopped = false;
    #isHalted = false;

    constructor(type, options) {
      if (arguments.length === 0) throw native.typeError('ERR_MISSING_ARGS', 'The "type" argument must be specified');
      [this.#type, this.#options] = [`${type}`, { ...options }];
    }

    get type() {
      return this.#type;
    }
    get target() {
      return this.#target;
    }
    get srcElement() {
      return this.#target;
    }
    get currentTarget() {
      return this.#isDispatching ? this.#target : null;
    }
    get eventPhase() {
      return this.#isDispatching ? Event.AT_TARGET : Event.NONE;
    }
    get bubbles() {
      return !!this.#options.bubbles;
    }
    get cancelable() {
      return !!this.#options.cancelable;
    }
    get composed() {
      return !!this.#options.composed;
    }
    get defaultPrevented() {
      return this.#isPrevented;
    }
    get returnValue() {
      return !this.#isPrevented;
    }
    get cancelBubble() {
      return this.#isStopped;
    }
    get timeStamp() {
      return this.#time;
    }
    get isTrusted() {
      return false;
    }
    composedPath() {
      return this.#isDispatching ? [this.#target] : [];
    }
    preventDefault() {
      this.#isPrevented = this.cancelable;
    }
    stopPropagation() {
      this.#isStopped = true;
    }
    stopImmediatePropagation() {
      this.#isStopped = this.#isHalted = true;
    }

    [custom](depth, options) {
      const { type, defaultPrevented, cancelable, timeStamp } = this;
      return showAs(this.constructor.name, { type, defaultPrevented, cancelable, timeStamp }, depth, options);
    }

    static {
      dispatch = (event, target, listeners) => {
        if (event.#isDispatching)
          throw native.error('ERR_EVENT_RECURSION', `The event "${event.type}" is already being dispatched`);
        [event.#target, event.#isDispatching] = [target, true];
        for (const { listener, once, capture, isRemoved } of listeners) {
          if (isRemoved || event.#isHalted) continue;
          if (once) target.removeEventListener(event.type, listener, capture);
          try {
            if (typeof listener === 'function') $call(listener, target, event);
            else listener.handleEvent?.(event);
          } catch (error) {
            native.nextTick(() => {
              throw error;
            });
          }
        }
        event.#isDispatching = event.#isHalted = false;
      };
    }
  }

  class CustomEvent extends Event {
    #detail;

    constructor(type, options) {
      super(type, options);
      this.#detail = options?.detail ?? null;
    }

    get detail() {
      return this.#detail;
    }
  }

  const captures = (options) => !!(typeof options === 'object' ? options?.capture : options);

  class EventTarget {
    #listeners = new Map();

    #find(type, listener, options) {
      return (
        this.#listeners
          .get(`${type}`)
          ?.findIndex((entry) => entry.listener === listener && entry.capture === captures(options)) ?? -1
      );
    }

    addEventListener(type, listener, options) {
      if (listener == null || options?.signal?.aborted || this.#find(type, listener, options) >= 0) return;
      if (Object(listener) !== listener) throw native.invalidType('listener', 'an instance of EventListener', listener);
      if (!this.#listeners.has(`${type}`)) this.#listeners.set(`${type}`, []);
      this.#listeners
        .get(`${type}`)
        .push({ listener, once: !!options?.once, capture: captures(options), isRemoved: false });
      options?.signal?.addEventListener('abort', () => this.removeEventListener(type, listener, options));
    }

    removeEventListener(type, listener, options) {
      const index = this.#find(type, listener, options);
      if (index >= 0) this.#listeners.get(`${type}`).splice(index, 1)[0].isRemoved = true;
    }

    dispatchEvent(event) {
      if (!(event instanceof Event)) throw native.invalidType('event', 'an instance of Event', event);
      dispatch(event, this, this.#listeners.get(event.type)?.slice() ?? []);
      return !event.defaultPrevented;
    }

    [custom](depth, options) {
      return showAs(this.constructor.name, {}, depth, options);
    }
  }

  const permit = Symbol();
  let abort;

  class AbortSignal extends EventTarget {
    #aborted = false;
    #reason;
    #onabort;

    constructor(key) {
      if (key !== permit) throw native.typeError('ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
      super();
    }

    get aborted() {
      return this.#aborted;
    }
    get reason() {
      return this.#reason;
    }
    get onabort() {
      return this.#onabort ?? null;
    }

    set onabort(handler) {
      if (this.#onabort === undefined) this.addEventListener('abort', (event) => this.#onabort?.(event));
      this.#onabort = typeof handler === 'function' ? handler : null;
    }

    throwIfAborted() {
      if (this.#aborted) throw this.#reason;
    }
    [custom](depth, options) {
      return showAs('AbortSignal', { aborted: this.#aborted }, depth, options);
    }

    static abort(reason) {
      return abort(new AbortSignal(permit), reason);
    }

    static timeout(delay) {
      const signal = new AbortSignal(permit);
      $timers
        .setTimeout(
          () => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
          delay,
        )
        .unref();
      return signal;
    }

    static any(signals) {
      const signal = new AbortSignal(permit);
      for (const source of signals) {
        if (source.aborted) return abort(signal, source.reason);
        source.addEventListener('abort', () => abort(signal, source.reason));
      }
      return signal;
    }

    static {
      abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')) => {
        if (!signal.#aborted) {
          [signal.#aborted, signal.#reason] = [true, reason];
          signal.dispatchEvent(new Event('abort'));
        }
        return signal;
      };
    }
  }

  class AbortController {
    #signal = new AbortSignal(permit);

    get signal() {
      return this.#signal;
    }
    abort(reason) {
      abort(this.#signal, reason);
    }
    [custom](depth, options) {
      return showAs('AbortController', { signal: this.#signal }, depth, options);
    }
  }

  const classes = { DOMException, Event, CustomEvent, EventTarget, AbortSignal, AbortController };
  Object.values(classes).forEach(webClass);
  return classes;
}
