// Immutable state: object and array spread, rest, defaults, optional chains and composed functions.
const compose = (...functions) => (value) => functions.reduceRight((result, f) => f(result), value);
const curry = (f) => (...first) => (...second) => f(...first, ...second);
const clamp = curry((low, high, value) => Math.max(low, Math.min(high, value)));
const score = compose(clamp(0, 100), (n) => n * 3, (n) => n % 47);
function reducer(state, { type, ...payload }) {
  switch (type) {
    case 'add': return { ...state, next: state.next + 1, todos: [...state.todos.slice(-15), { id: state.next, done: false, ...payload }] };
    case 'toggle': return { ...state, todos: state.todos.map((todo) => (todo.id % 4 === payload.id ? { ...todo, done: !todo.done } : todo)) };
    default: return { ...state, user: { ...state.user, score: score(payload.points) } };
  }
}
const summary = ({ todos, user: { name = 'nobody', score = 0, address } = {} }) => todos.filter(({ done }) => done).length + name.length + score + (address?.zip ?? 1);
const largest = (first, ...others) => (others.length ? Math.max(first, largest(...others)) : first);
let state = { next: 0, todos: [], user: { name: 'Ada' } }, check = 0;
for (let n = 0; n < 600000; n++) {
  state = reducer(state, n % 3 === 0 ? { type: 'add', text: 'write' } : n % 3 === 1 ? { type: 'toggle', id: n % 4 } : { type: 'score', points: n });
  check += summary(state) + largest(n % 5, n % 7, n % 3);
}
console.log(check);
