// `readline`: lines from a stream. A terminal's own line editing stands in for node's.
function load({ Promise, Symbol }, require, native) {
  const { abortError, inherit } = require('internal/checks');
  const EventEmitter = require('events');
  const { StringDecoder } = require('string_decoder');

  function Interface(input, output) {
    if (!(this instanceof Interface)) return new Interface(input, output);
    EventEmitter.call(this);
    const options = input?.input ? input : { input, output };
    [this.input, this.output, this.terminal, this.line] = [options.input, options.output, false, ''];
    this._prompt = options.prompt ?? '> ';

    const decoder = new StringDecoder();
    let rest = '',
      endedInReturn = false;
    const take = (line) => {
      const answer = this._answer;
      this._answer = undefined;
      if (answer) answer(line);
      else this.emit('line', line);
    };
    this._receive = (chunk) => {
      let text = decoder.write(chunk);
      if (endedInReturn && text[0] === '\n') text = text.slice(1);
      endedInReturn = text.endsWith('\r');
      const lines = text.includes('\r') ? text.split(/\r\n?|\n/) : text.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop();
      for (let i = 0; i < lines.length; i++) take(lines[i]);
    };
    const listeners = {
      data: this._receive,
      error: (error) => this.emit('error', error),
      end: () => {
        if ((rest += decoder.end()) !== '') this.emit('line', rest);
        this.close();
      },
    };
    for (const type in listeners) this.input.on(type, listeners[type]);
    this.once('close', () => {
      for (const type in listeners) this.input.removeListener(type, listeners[type]);
    });
    options.signal?.addEventListener('abort', () => this.close());
    this.input.resume();
  }

  inherit(Interface, EventEmitter, {
    setPrompt(prompt) {
      this._prompt = prompt;
    },
    getPrompt() {
      return this._prompt;
    },
    prompt() {
      this.resume().output?.write(this._prompt);
    },
    write(text) {
      this._receive(text);
    },

    question(query, ...rest) {
      if (this.closed) throw native.error('ERR_USE_AFTER_CLOSE', 'readline was closed');
      this._answer = rest.pop();
      rest[0]?.signal?.addEventListener('abort', () => (this._answer = undefined));
      this.resume().output?.write(query);
    },

    pause() {
      if (!this.paused) ((this.paused = true), this.input.pause(), this.emit('pause'));
      return this;
    },

    resume() {
      if (this.paused) ((this.paused = false), this.input.resume(), this.emit('resume'));
      return this;
    },

    close() {
      if (this.closed) return;
      this.pause().closed = true;
      this.emit('close');
    },

    [Symbol.dispose]() {
      this.close();
    },

    [Symbol.asyncIterator]() {
      const events = EventEmitter.on(this, 'line', { close: ['close'] });
      if (this.closed) events.return();
      const line = ({ value, done }) => ({ value: value?.[0], done });
      return { __proto__: events, next: () => events.next().then(line) };
    },
  });

  class PromisesInterface extends Interface {
    question(query, { signal } = {}) {
      return new Promise((resolve, reject) => {
        if (signal?.aborted) throw abortError(signal);
        signal?.addEventListener('abort', () => reject(abortError(signal)));
        super.question(query, { signal }, resolve);
      });
    }
  }

  const control =
    (sequence) =>
    (stream, ...args) => {
      const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
      return stream?.write(sequence(...args), callback) ?? true;
    };
  const move = (distance, back, forward) =>
    distance < 0 ? `\x1b[${-distance}${back}` : distance > 0 ? `\x1b[${distance}${forward}` : '';

  return {
    Interface,
    createInterface: (input, output) => new Interface(input, output),
    cursorTo: control((x, y) => (typeof y === 'number' ? `\x1b[${y + 1};${x + 1}H` : `\x1b[${x + 1}G`)),
    moveCursor: control((x, y) => move(x, 'D', 'C') + move(y, 'A', 'B')),
    clearLine: control((side) => `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`),
    clearScreenDown: control(() => '\x1b[0J'),
    emitKeypressEvents: require('internal/checks').unsupported('readline.emitKeypressEvents'),
    promises: {
      Interface: PromisesInterface,
      createInterface: (input, output) => new PromisesInterface(input, output),
    },
  };
}
