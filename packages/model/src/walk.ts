/** Whether a walk of this name creates, updates and deletes, and so has a vertex for each instance. */
export const changesResources = (walk: string | undefined): boolean => walk === "apply" || walk === "destroy";
