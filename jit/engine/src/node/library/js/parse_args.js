// `util.parseArgs`.
function load({ JSON, Object }, require, native) {
  const refusal = (code, message) => native.typeError(`ERR_PARSE_ARGS_${code}`, message);

  function tokenize(args, options) {
    const tokens = [];
    const takesValue = (name) => Object.hasOwn(options, name) && options[name].type === 'string';
    for (let next = 0, isTerminated = false; next < args.length;) {
      const index = next++,
        word = args[index];
      const option = (name, rawName, inline) => {
        const value = inline ?? (takesValue(name) && next < args.length ? args[next++] : undefined);
        tokens.push({
          kind: 'option',
          name,
          rawName,
          index,
          value,
          inlineValue: value === undefined ? undefined : inline !== undefined,
        });
      };
      if (isTerminated || word[0] !== '-' || word === '-') {
        tokens.push({ kind: 'positional', index, value: word });
      } else if (word === '--') {
        isTerminated = true;
        tokens.push({ kind: 'option-terminator', index });
      } else if (word[1] === '-') {
        const equals = word.indexOf('=', 3),
          rawName = equals < 0 ? word : word.slice(0, equals);
        option(rawName.slice(2), rawName, equals < 0 ? undefined : word.slice(equals + 1));
      } else {
        for (let at = 1; at < word.length; at++) {
          const name = Object.keys(options).find((long) => options[long].short === word[at]) ?? word[at];
          option(name, `-${word[at]}`, (takesValue(name) && word.slice(at + 1)) || undefined);
          if (takesValue(name)) break;
        }
      }
    }
    return tokens;
  }

  function check({ name, rawName, value, inlineValue }, option, allowPositionals) {
    if (!option) {
      const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
      throw refusal('UNKNOWN_OPTION', `Unknown option '${rawName}'${allowPositionals ? advice : ''}`);
    }
    const spellings = `${option.short ? `-${option.short}, ` : ''}--${name}`;
    if (option.type === 'string' && value === undefined)
      throw refusal('INVALID_OPTION_VALUE', `Option '${spellings} <value>' argument missing`);
    if (option.type === 'boolean' && value !== undefined)
      throw refusal('INVALID_OPTION_VALUE', `Option '${spellings}' does not take an argument`);
    if (inlineValue === false && /^-./.test(value)) {
      const example = `'--${name}=-XYZ'${rawName[1] === '-' ? '' : ` or '${rawName}-XYZ'`}`;
      throw refusal(
        'INVALID_OPTION_VALUE',
        `Option '${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for '${rawName}'?\n` +
          `To specify an option argument starting with a dash use ${example}.`,
      );
    }
  }

  function parseArgs(config = {}) {
    const {
      args = require('process').argv.slice(2),
      options = {},
      strict = true,
      allowPositionals = !strict,
      allowNegative,
    } = config;
    for (const [name, { type }] of Object.entries(options)) {
      if (type !== 'string' && type !== 'boolean')
        throw native.invalidType(`options.${name}.type`, "('string|boolean')", type);
    }
    const tokens = tokenize(args, options),
      values = Object.create(null),
      positionals = [];
    const optionNamed = (name) => (Object.hasOwn(options, name) ? options[name] : undefined);
    for (const token of tokens) {
      if (token.kind === 'positional') {
        if (!allowPositionals)
          throw refusal(
            'UNEXPECTED_POSITIONAL',
            `Unexpected argument '${token.value}'. This command does not take positional arguments`,
          );
        positionals.push(token.value);
      } else if (token.kind === 'option') {
        const isNegated =
          allowNegative &&
          token.name.startsWith('no-') &&
          token.value === undefined &&
          optionNamed(token.name.slice(3))?.type !== 'string';
        if (isNegated) token.name = token.name.slice(3);
        const option = optionNamed(token.name),
          value = token.value ?? !isNegated;
        if (strict) check(token, option, allowPositionals);
        if (option?.multiple) (values[token.name] ??= []).push(value);
        else values[token.name] = value;
      }
    }
    for (const [name, option] of Object.entries(options))
      if (option.default !== undefined) values[name] ??= option.default;
    return config.tokens ? { values, positionals, tokens } : { values, positionals };
  }

  return { parseArgs };
}
