// What depends on a locale, in en-US.
const numbers = [0, -0.004, 1.005, 1234.5678, -999999.9, 1e21, NaN, 12345678901234567890n];
for (const options of [
  undefined, { minimumFractionDigits: 2 }, { maximumFractionDigits: 2, useGrouping: false }, { style: 'percent' },
  { style: 'currency', currency: 'USD' }, { style: 'currency', currency: 'jpy' }, { notation: 'compact' },
  { style: 'currency', currency: 'CHF', maximumFractionDigits: 0 }, { maximumSignificantDigits: 3, signDisplay: 'exceptZero' },
  { minimumIntegerDigits: 2, minimumSignificantDigits: 2 },
]) console.log(numbers.map(n => n.toLocaleString('en-US', options)).join(' | '));
console.log([1234.5, null, 0.5].toLocaleString('en-US', { style: 'percent' }));

const date = new Date(Date.UTC(2024, 2, 5, 0, 7, 9, 45));
for (const options of [
  {}, { hour12: false }, { weekday: 'long', year: 'numeric', month: 'long', day: 'numeric' }, { month: 'short', year: '2-digit' },
  { month: '2-digit', day: '2-digit' }, { hour: '2-digit', minute: '2-digit' }, { weekday: 'short' }, { hour: 'numeric' },
  { timeZoneName: 'short' }, { month: 'short', day: 'numeric', second: 'numeric', minute: 'numeric', fractionalSecondDigits: 2 },
]) {
  const methods = ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'];
  console.log(methods.map(method => date[method]('en-US', { timeZone: 'UTC', ...options })).join(' | '));
}
for (const style of ['full', 'long', 'medium', 'short']) {
  console.log(date.toLocaleString('en-US', { timeZone: 'UTC', dateStyle: style, timeStyle: style }));
}

const words = ['b', 'A', 'a', 'é', 'E', 'f', 'a10', 'a2', 'a02', 'a b', '_x', 'Zoo', 'straße', 'strasse', 'øl', 'om', ''];
for (const options of [undefined, { numeric: true }, { sensitivity: 'base' }, { sensitivity: 'accent' }, { caseFirst: 'upper' }]) {
  console.log(words.toSorted((left, right) => left.localeCompare(right, 'en-US', options)).join());
}
