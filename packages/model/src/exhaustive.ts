/**
 * Ends a switch over every kind, so that a new kind is a type error there. At run time it does nothing: what a later
 * release stored may hold kinds that this one has never heard of.
 */
export function ignoreLaterKind(_unhandled: never): undefined {
  return undefined;
}
