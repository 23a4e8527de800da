/** Works a thing out once for each run, schedule or the like, which must not change afterwards. Callers share the result. */
export function once<Key extends object, Result>(work: (key: Key) => Result): (key: Key) => Result {
  const known = new WeakMap<Key, Result>();
  return (key) => (known.has(key) ? known : known.set(key, work(key))).get(key) as Result;
}

/** Works a thing out when it is first asked for. */
export function lazily<Result extends object>(work: () => Result): () => Result {
  let known: Result | undefined;
  return () => (known ??= work());
}
