import { changesResources } from "@tfwalk/model";
import { REFRESH } from "@tfwalk/model/expected";

export { REFRESH };
/** A walk that changes resources also visits those that it leaves alone, and an old log tells no action at all. */
export const UNTOLD = "apply";

/** What was done to a resource. Only the same activity is expected to take the same time. */
export const activityOf = (walk: string | undefined, action: string | undefined): string =>
  changesResources(walk) ? (action ?? UNTOLD) : REFRESH;
