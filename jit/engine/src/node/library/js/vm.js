// `vm`, for the one realm that there is.
function load({ Function }, require, native) {
  const { checkString, unsupported } = require('internal/checks');
  const nameIn = (options) =>
    typeof options === 'string' ? options : (options?.filename ?? 'evalmachine.<anonymous>');

  class Script {
    #code;
    #name;

    constructor(code, options) {
      [this.#code, this.#name] = [`${code}`, nameIn(options)];
      native.checkSyntax(this.#code, this.#name);
    }

    runInThisContext() {
      return native.evaluate(this.#code, this.#name);
    }
  }
  Script.prototype.runInContext = unsupported('vm.Script.runInContext');
  Script.prototype.runInNewContext = unsupported('vm.Script.runInNewContext');

  return {
    Script,
    runInThisContext: (code, options) => native.evaluate(`${code}`, nameIn(options)),
    createScript: (code, options) => new Script(code, options),
    compileFunction: (code, parameters = []) => Function(...parameters, checkString(code, 'code')),
    isContext: () => false,
    createContext: unsupported('vm.createContext'),
    runInContext: unsupported('vm.runInContext'),
    runInNewContext: unsupported('vm.runInNewContext'),
  };
}
