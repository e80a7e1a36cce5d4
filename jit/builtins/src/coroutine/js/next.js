function (sent) {
  const finished = 0, delegates = 2, frame = $enterGenerator(this, sent);
  let value, why = finished;
  if (frame !== void 0) {
    try {
      value = $resume(frame);
    } finally {
      why = $leaveGenerator(this, frame);
    }
  }
  if (why === delegates) return value;
  return { value: value, done: why === finished };
}
