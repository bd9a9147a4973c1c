/** A clock that moves only when told. */
export function manualClock() {
  let time = 0;
  const timers = new Set();
  return {
    timers,
    now: () => time,
    at(deadline, callback) {
      const timer = { deadline, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    /** Fires each timer on the way, `lateBy` after its deadline. */
    advance(milliseconds, lateBy = 0) {
      const until = time + milliseconds;
      for (;;) {
        const [next] = [...timers].sort((one, other) => one.deadline - other.deadline);
        if (!next || next.deadline > until) break;
        timers.delete(next);
        time = Math.max(time, next.deadline + lateBy);
        next.callback();
      }
      time = Math.max(time, until);
    },
  };
}
