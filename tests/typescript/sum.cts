import type { Shape } from './shapes.mts';
import type fs = require('fs');
module.exports = (...terms: number[]): number => terms.reduce((a, b) => a + b);
