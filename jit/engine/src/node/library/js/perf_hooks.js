// `performance`, with its marks and measures, and their observers.
function load({ Date, Set }, require, native) {
  const { custom, showAs, unsupported, webClass } = require('internal/checks');
  const { elapsed } = native;
  const observers = new Set();
  let entries = [],
    timeOrigin;

  class PerformanceEntry {
    constructor(name, entryType, startTime, duration, detail = null) {
      [this.name, this.entryType, this.startTime, this.duration, this.detail] = [
        `${name}`,
        entryType,
        startTime,
        duration,
        detail,
      ];
    }

    toJSON() {
      return { ...this };
    }
  }
  class PerformanceMark extends PerformanceEntry {}
  class PerformanceMeasure extends PerformanceEntry {}

  const queriesOf = (all) => {
    const matching = (test) =>
      all()
        .filter(test)
        .sort((a, b) => a.startTime - b.startTime);
    return {
      getEntries: () => matching(() => true),
      getEntriesByName: (name, type) =>
        matching((entry) => entry.name === name && (type === undefined || entry.entryType === type)),
      getEntriesByType: (type) => matching((entry) => entry.entryType === type),
    };
  };
  const queries = queriesOf(() => entries);
  let announce;

  class PerformanceObserver {
    static supportedEntryTypes = ['mark', 'measure'];
    #callback;
    #types = [];
    #records = [];

    constructor(callback) {
      this.#callback = callback;
    }

    observe({ entryTypes, type, buffered }) {
      this.#types = entryTypes ?? [...this.#types, type];
      observers.add(this);
      if (buffered) for (const entry of entries) this.#take(entry);
    }

    disconnect() {
      (observers.delete(this), this.takeRecords());
    }
    takeRecords() {
      return this.#records.splice(0);
    }

    #take(entry) {
      if (!this.#types.includes(entry.entryType) || this.#records.push(entry) > 1) return;
      $timers.setImmediate(() => {
        const records = this.takeRecords();
        if (records.length > 0)
          this.#callback(
            queriesOf(() => records),
            this,
          );
      });
    }

    static {
      announce = (entry) => observers.forEach((observer) => observer.#take(entry));
    }
  }

  function record(entry) {
    entries.push(entry);
    announce(entry);
    return entry;
  }

  function timeOf(mark) {
    if (mark === undefined || typeof mark === 'number') return mark;
    const found = entries.findLast((entry) => entry.entryType === 'mark' && entry.name === `${mark}`);
    if (found) return found.startTime;
    throw new (require('internal/event_target').DOMException)(
      `The "${mark}" performance mark has not been set`,
      'SyntaxError',
    );
  }

  function clear(type, name) {
    entries = entries.filter((entry) => entry.entryType !== type || (name !== undefined && entry.name !== name));
  }

  class Performance {
    now() {
      return elapsed();
    }
    get timeOrigin() {
      return (timeOrigin ??= Date.now() - elapsed());
    }

    mark(name, options) {
      return record(new PerformanceMark(name, 'mark', options?.startTime ?? elapsed(), 0, options?.detail));
    }

    measure(name, first, last) {
      const options = typeof first === 'object' && first !== null ? first : { start: first, end: last },
        { duration, detail } = options;
      let start = timeOf(options.start);
      const end =
        timeOf(options.end ?? last) ?? (start !== undefined && duration !== undefined ? start + duration : elapsed());
      start ??= duration === undefined ? 0 : end - duration;
      return record(new PerformanceMeasure(name, 'measure', start, end - start, detail));
    }

    clearMarks(name) {
      clear('mark', name);
    }
    clearMeasures(name) {
      clear('measure', name);
    }
    getEntries() {
      return queries.getEntries();
    }
    getEntriesByName(name, type) {
      return queries.getEntriesByName(name, type);
    }
    getEntriesByType(type) {
      return queries.getEntriesByType(type);
    }
    toJSON() {
      return { timeOrigin: this.timeOrigin };
    }
    [custom](depth, options) {
      return showAs('Performance', this.toJSON(), depth, options);
    }
  }
  webClass(Performance);

  return {
    performance: new Performance(),
    Performance,
    PerformanceEntry,
    PerformanceMark,
    PerformanceMeasure,
    PerformanceObserver,
    monitorEventLoopDelay: unsupported('perf_hooks.monitorEventLoopDelay'),
    createHistogram: unsupported('perf_hooks.createHistogram'),
  };
}
