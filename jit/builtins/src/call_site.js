// The class of what `Error.prepareStackTrace` is given for a frame. It reads the frame's line of the usual stack.
function () {
  return class CallSite {
    #text; #isConstructor; #type; #name; #file; #line; #column;

    constructor(text) {
      const [, construct, name, place = text] = /^(new )?(.*?) \((.*)\)$/s.exec(text) ?? [];
      const [, file, line, column] = /^(.*):(\d+):(\d+)$/s.exec(place) ?? [];
      const [, type, own] = /^(?:([^.]+)\.)?(.*)$/s.exec(name ?? '');
      [this.#text, this.#isConstructor, this.#type, this.#name] = [text, !!construct, type, own];
      [this.#file, this.#line, this.#column] = [file, +line, +column];
    }

    getFileName() { return this.#file ?? null; }
    getScriptNameOrSourceURL() { return this.getFileName(); }
    getLineNumber() { return this.#line || null; }
    getColumnNumber() { return this.#column || null; }
    getFunctionName() { return this.#name === '' || this.#name === '<anonymous>' ? null : this.#name; }
    getMethodName() { return this.#type ? this.getFunctionName() : null; }
    getTypeName() { return this.#type ?? null; }
    isToplevel() { return !this.#type && !this.#isConstructor; }
    isConstructor() { return this.#isConstructor; }
    isEval() { return this.#file === '<eval>'; }
    toString() { return this.#text; }

    // As V8 answers for a synchronous frame of strict code.
    getThis() {}
    getFunction() {}
    getEvalOrigin() {}
    getPromiseIndex() { return null; }
    isNative() { return false; }
    isAsync() { return false; }
    isPromiseAll() { return false; }
  };
}
